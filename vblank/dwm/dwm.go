// Package dwm follows the clock of Windows' compositor, the Desktop Window Manager,
// without cgo. It builds everywhere; on other systems [Open] returns an error.
//
// Give the [Source] to a loop as its display. While the compositor has no answer the source
// is stale and the loop paces by its timer. With several monitors, the compositor's clock
// need not be that of your window's monitor: vblank.Open, which most games should use in place
// of this package, checks the source against the game's own swaps.
//
// A Source knows nothing of the swaps, so a loop sees the swap queue only if the game calls [takt.Loop.Presented].
// The loop must be on the system clock or the TSC.
package dwm

import (
	"fmt"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/internal/estimate"
)

// pollInterval need not match the display: each answer carries its refresh's own time.
const pollInterval = 15 * time.Millisecond

// timing is the compositor's word on one refresh, on the system clock.
type timing struct{ at, period time.Duration }

// Source is a [takt.Display] fed by the compositor. It is safe for concurrent use.
type Source struct {
	estimator estimate.Estimator
	stop      func()

	mu  sync.Mutex
	err error
}

// Open follows the compositor until [Source.Close]. The source locks in a fraction of a
// second. On systems other than Windows the error wraps [errors.ErrUnsupported].
func Open() (*Source, error) { return open(newQuery()) }

func open(query func() (timing, error)) (*Source, error) {
	query = checked(query)
	first, err := query()
	if err != nil {
		return nil, err
	}
	s := new(Source)
	quit := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() { s.follow(query, first, quit) })
	s.stop = sync.OnceFunc(func() {
		close(quit)
		running.Wait()
	})
	return s, nil
}

func checked(query func() (timing, error)) func() (timing, error) {
	return func() (timing, error) {
		t, err := query()
		if err != nil {
			return t, fmt.Errorf("dwm: %w", err)
		}
		if t.at <= 0 || t.period <= 0 {
			return t, fmt.Errorf("dwm: the compositor gave a vblank at %v and a period of %v, want both above 0", t.at, t.period)
		}
		return t, nil
	}
}

// Refresh implements [takt.Display], on the system clock.
func (s *Source) Refresh(now time.Duration) (takt.Refresh, bool) { return s.estimator.Refresh(now) }

// Err returns the error of the latest query, or nil if it worked. The source keeps asking,
// so it recovers when the compositor does.
func (s *Source) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close stops the source and waits for its goroutine. It may be called more than once, and
// always returns nil.
func (s *Source) Close() error {
	s.stop()
	return nil
}

func (s *Source) follow(query func() (timing, error), previous timing, quit <-chan struct{}) {
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for count := uint64(1); ; {
		select {
		case <-quit:
			return
		case <-poll.C:
		}
		t, err := query()
		s.mu.Lock()
		s.err = err
		s.mu.Unlock()
		if err == nil {
			// The stated period is trusted only to count the refreshes between two polls.
			count += uint64((t.at - previous.at + t.period/2) / t.period)
			s.estimator.Add(count, t.at)
			previous = t
		}
	}
}
