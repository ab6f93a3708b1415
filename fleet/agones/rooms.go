package agones

import (
	"context"
	"slices"
	"time"

	"github.com/takt/takt/fleet"
)

// rooms keeps the GameServer's counter of rooms.
//
// An allocation raises the count before its match arrives, and the server is not told which match that will be. So each
// rise of the count is remembered as an awaited room, until any match is admitted or refused, or Config.Patience has passed.
// The count is changed only by differences, because setting it could undo an allocation that this server has not seen yet.
type rooms struct {
	fleet   *fleet.Fleet
	sidecar sidecar

	count    int64       // what the count would be with no new allocation
	awaited  []time.Time // when each was seen, oldest first
	arrivals int64       // matches admitted or refused so far
	// A match can arrive before the sidecar has heard of its allocation. These count such matches in the last two
	// syncs, so that the late rise of the count does not become an awaited room.
	unexpected [2]int64
	started    bool
}

// recount brings the awaited rooms up to date with the counter, and returns the count that it should have.
func (r *rooms) recount(count int64, stats *fleet.Stats) int64 {
	const most = 1 << 20
	now, arrivals := time.Now(), stats.Admitted+stats.Refused
	if !r.started {
		r.started, r.count, r.arrivals = true, int64(stats.Loops), arrivals
	}
	risen := min(max(count-r.count, 0), most)
	for i, early := range r.unexpected {
		r.unexpected[i], risen = max(early-risen, 0), max(risen-early, 0)
	}
	r.awaited = append(r.awaited, slices.Repeat([]time.Time{now}, int(risen))...)

	// An arrival fills the oldest awaited room. If that guess is wrong, a room is kept too long, which is safer than offering too many.
	expected := min(arrivals-r.arrivals, int64(len(r.awaited)))
	r.unexpected = [2]int64{r.unexpected[1], arrivals - r.arrivals - expected}
	r.awaited = slices.DeleteFunc(r.awaited[expected:], func(at time.Time) bool { return now.Sub(at) >= r.sidecar.cfg.Patience })
	r.count, r.arrivals = count, arrivals
	return int64(stats.Loops + len(r.awaited))
}

// room returns how many more matches fit. The running matches may cost more than Config.Cost, so their measured load limits the result too.
func (r *rooms) room(stats *fleet.Stats) int {
	cfg := &r.sidecar.cfg
	room := r.fleet.Room(cfg.TickRate, cfg.Cost)
	if room > 0 && stats.Loops > 0 && stats.Load > 0 {
		const rounding = 1e-6
		room = int(min(float64(room), (stats.MaxLoad-stats.Load)/(stats.Load/float64(stats.Loops))+rounding))
	}
	if cfg.MaxRooms > 0 {
		room = min(room, cfg.MaxRooms-stats.Loops)
	}
	return max(room, 0)
}

// change updates the counter. The sidecar refuses or cuts a count above the capacity, so a capacity is raised first and lowered last.
func (r *rooms) change(ctx context.Context, from, to counter) error {
	if to.Capacity > from.Capacity {
		if err := r.sidecar.patch(ctx, "capacity", to.Capacity); err != nil {
			return err
		}
	}
	if to.Count != from.Count {
		// If a lowering is lost, the rooms look newly allocated, and are freed later.
		r.count = to.Count
		if err := r.sidecar.patch(ctx, "countDiff", to.Count-from.Count); err != nil {
			return err
		}
	}
	if to.Capacity < from.Capacity {
		return r.sidecar.patch(ctx, "capacity", to.Capacity)
	}
	return nil
}
