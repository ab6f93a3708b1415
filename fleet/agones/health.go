package agones

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/takt/takt/fleet"
)

// health tells the sidecar that the fleet is well, for as long as it gets work done. Overload
// and one hung match are no reason to kill the other matches.
type health struct {
	fleet   *fleet.Fleet
	sidecar sidecar

	work     int64 // ticks and calls so far
	workedAt time.Time
}

const stuckAfter = 10 * time.Second

func (h *health) ping(ctx context.Context) (done bool, err error) {
	stats := h.fleet.Stats()
	if work := stats.Ticks + stats.Calls; work != h.work || stats.Loops == 0 || h.workedAt.IsZero() {
		h.work, h.workedAt = work, time.Now()
	}
	idle := time.Since(h.workedAt)
	if idle > stuckAfter/2 {
		h.askForWork()
	}
	if idle >= stuckAfter {
		return false, fmt.Errorf("the fleet has run nothing for %v, so it is not healthy", stuckAfter)
	}
	return false, h.sidecar.post(ctx, "/health")
}

// askForWork posts empty functions. A fleet whose matches are all asleep runs no ticks, and would otherwise look stuck.
func (h *health) askForWork() {
	const tries = 8 // several, since a match may be hung
	loops := h.fleet.Loops()
	for _, i := range rand.Perm(len(loops))[:min(len(loops), tries)] {
		_ = loops[i].Post(func() {}) // a refused function counts as no work, which is right
	}
}
