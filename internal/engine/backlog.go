package engine

import (
	"math"
	"time"

	"github.com/takt/takt/internal/wide"
)

// backlog is how far the game may fall behind before ticks are dropped.
//
// The limit is usually Config.MaxBacklog. But ticks also pile up while the loop waits by choice, as at a very low
// frame rate, and a game that can keep up must drop nothing. So the limit is widened for a frame that follows such
// a wait.
type backlog struct {
	length time.Duration // of real time
	ticks  int32         // the same at the present scale; Frame.TickCount may have only 32 bits
	stale  bool          // to be worked out again: the speed has changed, or the limit was widened for one frame
	grew   bool          // widened for ticks that were already owed
}

// usualBacklog returns MaxBacklog, or one tick or one frame if that is longer.
func (s *Stepper) usualBacklog() time.Duration {
	return max(s.maxBacklog, s.tickRate.floorInterval(), s.frameRate.floorInterval())
}

// backlogFor returns the limit for a frame before which the loop chose to wait for that long.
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

// limitBacklog sets the limit for this frame. The limit must follow changes of speed, and must have room for any
// time that is not the game's fault: a wait that the loop chose, and time that a filter added to the frame.
func (s *Stepper) limitBacklog(c *Conditions, f *Frame, oldFrameRate Rate, measured time.Duration) {
	excused := c.Waited
	// With one rate for frames and ticks, losing the focus makes frames longer without changing that rate, and a
	// late wake is part of the stamp. So the whole planned interval counts as a chosen wait.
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

// updateBacklog works the limit out again. If the frame rate has just changed, the loop waited for this frame at
// the old rate, so the limit covers that wait too.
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
		// Make room for the ticks that are already owed. If that was done in the last frame too, the game is
		// overloaded, and the limit must not grow with every frame. A game that a control held up is not
		// overloaded.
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
		s.drop(f, excess, s.discard(excess))
	}
}

func (s *Stepper) drop(f *Frame, ticks int64, length time.Duration) {
	f.DroppedTicks += ticks
	s.totals.droppedTicks = wide.Add(s.totals.droppedTicks, ticks)
	s.totals.dropped = wide.Add(s.totals.dropped, length)
}
