package capture

import (
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// splicer makes one recording of the frames of several loops, as when a match is suspended and resumed.
//
// Each loop counts its frames and its UITime from zero, and may have another clock, while the rows of a
// recording must follow one another. So a later loop's frames are shifted to go on from the last that was
// recorded, and the time between the loops is left out. Ticks and game time are never shifted.
type splicer struct {
	// These describe the latest frame, before it was shifted.
	loop       int64 // see scribe.loops
	index      int64 // 0 if there has been no frame
	tick       int64
	uiTime     time.Duration
	stamp, end time.Duration

	// What is added to the frames of that loop.
	indexShift          int64
	uiShift, clockShift time.Duration

	timed      bool         // a frame has had timings; a Stepper's owner may take none, and they then stay zero
	firstIndex int64        // of that loop's first observed frame; 0 for the first loop
	shown      []takt.Shown // a buffer for shiftShown
}

// joint says how a frame follows the one that was observed before it.
type joint uint8

const (
	sameLoop  joint = iota // it is the next frame of that loop, or the first of all
	afterGap               // that loop ran frames in between
	laterLoop              // it is the first of another loop
)

// jointOf works out the joint from the frame's own numbers where it can. The count of Attach calls is not reliable: a
// Stepper's owner need not call Attach, and a fleet calls it for a loop that it may then refuse. Only a loop that can
// sleep skips ticks between two of its frames.
func (s *splicer) jointOf(f *takt.Frame, loop int64, canSleep bool) joint {
	skipped := f.LastTick - int64(f.TickCount) - s.tick
	ticksFollow := skipped == 0 || skipped > 0 && canSleep
	switch {
	case s.index == 0, f.Index == s.index+1 && f.UITime == wide.Add(s.uiTime, f.Delta) && ticksFollow:
		return sameLoop
	case f.Index > s.index+1 && loop == s.loop:
		return afterGap
	}
	return laterLoop
}

// breakAt returns why a replay could not pass from the latest frame to f, or nil.
func (s *splicer) breakAt(f *takt.Frame, joint joint) error {
	switch from := f.LastTick - int64(f.TickCount); {
	case joint == afterGap:
		return fmt.Errorf("%d frames after tick %d were not observed; want a new recorder after one has been removed from its loop", f.Index-s.index-1, s.tick)
	case joint == laterLoop && from != s.tick:
		return fmt.Errorf("one loop ended at tick %d, and the next went on from tick %d; want a new recorder for another game, or after a jump in ticks", s.tick, from)
	}
	return nil
}

// shift turns a record of a loop's own frame into the recording's.
func (s *splicer) shift(r *record, joint joint, loop int64) {
	f, t := &r.frame, &r.timing
	s.timed = s.timed || t.Start != 0 || t.End != 0
	if joint == laterLoop {
		s.indexShift += s.index + 1 - f.Index
		s.uiShift += s.uiTime + f.Delta - f.UITime
		move := s.stamp + f.Delta - f.Stamp
		if s.timed { // the last frame may have ended long after its stamp
			move = max(move, s.end-t.Start)
		}
		s.clockShift += move
		s.firstIndex = f.Index
		f.Reset = true // so that the time since the last frame is not judged
	}
	s.loop, s.index, s.tick, s.uiTime, s.stamp, s.end = loop, f.Index, f.LastTick, f.UITime, f.Stamp, t.End

	f.Index += s.indexShift
	f.UITime = wide.AddSigned(f.UITime, s.uiShift)
	f.Stamp += s.clockShift
	if s.timed {
		t.Ready, t.Deadline, t.Start, t.End = t.Ready+s.clockShift, t.Deadline+s.clockShift, t.Start+s.clockShift, t.End+s.clockShift
	}
}

// shiftShown gives show reports the recording's frame numbers. The result is valid until the next call.
func (s *splicer) shiftShown(reports []takt.Shown) []takt.Shown {
	if s.firstIndex == 0 {
		return reports
	}
	s.shown = slices.DeleteFunc(append(s.shown[:0], reports...), func(shown takt.Shown) bool { return shown.Frame < s.firstIndex })
	for i := range s.shown {
		s.shown[i].Frame += s.indexShift
	}
	return s.shown
}
