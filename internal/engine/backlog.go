package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// backlog is how far the game may fall behind before ticks are dropped.
type backlog struct {
	length time.Duration // of real time
	ticks  int32         // the same at the present scale; Frame.TickCount may have only 32 bits
	stale  bool          // the speed has changed, or it was widened for one frame only
	grew   bool          // widened for ticks that were already owed
}

// usualBacklog is never less than a tick or a frame.
func (s *Stepper) usualBacklog() time.Duration {
	return max(s.maxBacklog, s.tickRate.floorInterval(), s.frameRate.floorInterval())
}

// backlogFor returns the limit for a frame that was waited for that long.
func (s *Stepper) backlogFor(waited time.Duration) backlog {
	usual := s.usualBacklog()
	b := backlog{length: max(usual, waited), ticks: math.MaxInt32, stale: waited > usual}
	if s.maxBacklog != NoBacklogLimit {
		b.ticks = int32(max(s.ticksIn(b.length), 1))
	}
	return b
}

// ticksIn returns the most ticks that can fall due in d of real time.
func (s *Stepper) ticksIn(d time.Duration) int64 {
	return min(wide.Ceil(int64(s.scale.Apply(d)), s.tickRate.ticks, s.tickRate.nanos), math.MaxInt32)
}

// limitBacklog keeps the limit in step with the speed, and makes room for the time that is
// not the game's fault: the wait that the loop chose, and whatever the filters have added.
func (s *Stepper) limitBacklog(c *Conditions, f *Frame, oldFrameRate Rate, measured time.Duration) {
	excused := c.Waited
	// Under such rules, lack of focus slows the frames and not their rate, and a late wake is in the stamp.
	if s.rules.OneRate && (c.Interval > s.interval || c.Interval >= s.maxBacklog) {
		excused = max(excused, c.Interval)
	}
	if added := measured - f.Delta; added > 0 {
		excused = wide.Add(max(excused, min(f.Delta, s.usualBacklog())), added)
	}
	if s.backlog.stale || excused >= s.backlog.length || c.Draining {
		s.updateBacklog(f, oldFrameRate, excused, c.Draining)
	}
}

// updateBacklog sets the limit after a change. The frame may have been waited for at
// the old rate, or for longer, and must drop nothing for that.
func (s *Stepper) updateBacklog(f *Frame, oldFrameRate Rate, waited time.Duration, draining bool) {
	old := s.backlog
	if waited >= s.maxBacklog { // the wait fills the limit, and the game needs some to spare
		waited = wide.Add(waited, s.maxBacklog)
	}
	s.backlog = s.backlogFor(max(oldFrameRate.floorInterval(), waited))

	var room int64
	if waited > 0 {
		room = s.ticksIn(waited) + 1 // a remainder of the scale can add one
	}
	if owed := s.due.whole; draining {
		// An overloaded game's debt must not grow on every frame. One that a control held up is not overloaded.
		if old.grew && f.Skipped == 0 {
			owed = min(owed, int64(s.backlog.ticks))
		}
		room = max(room+owed, int64(old.ticks))
	}
	if room > int64(s.backlog.ticks) {
		s.backlog.ticks, s.backlog.stale = int32(min(room, math.MaxInt32)), true
		s.backlog.grew = draining && !f.Paused && s.scale > 0
	}
}

// dropBeyond drops the whole ticks due beyond limit, and keeps the fraction.
func (s *Stepper) dropBeyond(f *Frame, limit int64) {
	if excess := s.due.whole - limit; excess > 0 {
		s.drop(f, excess, s.giveUp(excess))
	}
}

func (s *Stepper) drop(f *Frame, ticks int64, length time.Duration) {
	f.DroppedTicks += ticks
	s.books.droppedTicks = wide.Add(s.books.droppedTicks, ticks)
	s.books.dropped = wide.Add(s.books.dropped, length)
}
