package capture

import (
	"time"

	"github.com/takt/takt"
)

// Row is the part of a recorded frame that needs no other frame. Its fields mean what those of
// [takt.Frame] do.
type Row struct {
	Index        int64
	Stamp, Delta time.Duration
	TickCount    int
	DroppedTicks int64
	// LastTick is 0 in those rows of versions 1 and 2 that do not have it.
	LastTick int64

	TickRate, FrameRate   takt.Rate
	Scale                 float64
	Paused, Forced, Reset bool
	// Pacing is the one in force.
	Pacing takt.Pacing

	// Cause is why the frame was late, as a stats.Cause is spelt, or empty if it was on time.
	// It is always empty in version 1.
	Cause string
	// Timing is how the frame really went.
	Timing takt.Timing
}

// record is all that a recording holds of one frame, apart from its notes.
type record struct {
	frame  takt.Frame
	timing takt.Timing
	cause  string
	loss   error // why inputLost is set; a file does not keep it
	broken error // why a replay cannot pass from the frame before to this one; a file does not keep it

	panicked, inputLost, stackSkipped bool
	timed                             bool // the clock called for the frame's ticks
	slept                             bool // a sleeping match skipped ticks before this frame
}

func (r *record) row() Row {
	f := &r.frame
	return Row{
		Index: f.Index, Stamp: f.Stamp, Delta: f.Delta, TickCount: f.TickCount, LastTick: f.LastTick, DroppedTicks: f.DroppedTicks,
		TickRate: f.TickRate, FrameRate: f.FrameRate, Scale: f.Scale, Paused: f.Paused, Forced: f.Forced, Reset: f.Reset,
		Pacing: f.Pacing, Cause: r.cause, Timing: r.timing,
	}
}
