package capture

import (
	"time"

	"github.com/takt/takt"
)

// Row is one recorded frame.
type Row struct {
	// Frame is whole from version 3 on. Older rows have its Index, Stamp, Delta, tick counts, rates and controls.
	takt.Frame
	// Timing is how the frame really went.
	Timing takt.Timing
	// Cause is why the frame was late, as a stats.Cause is spelt, or empty if it was on time.
	// It is always empty in version 1.
	Cause string
	// Target is the frame length that the game could expect of its host. It is zero
	// except under [takt.PaceHost], and before version 4.
	Target time.Duration
}

// record is all that a recording holds of one frame, apart from its notes.
type record struct {
	frame  takt.Frame
	timing takt.Timing
	cause  string
	target time.Duration
	loss   error // why inputLost is set; a file does not keep it
	broken error // why a replay cannot pass from the frame before to this one; a file does not keep it

	panicked, inputLost, stackSkipped bool
	timed                             bool // the clock called for the frame's ticks
	slept                             bool // a sleeping match skipped ticks before this frame
}

func (r *record) row() Row { return Row{r.frame, r.timing, r.cause, r.target} }
