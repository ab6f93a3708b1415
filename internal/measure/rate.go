package measure

import (
	"time"

	"github.com/takt/takt/internal/wide"
)

// RateTally adds up frames, to say whether they held their rate. The zero value has none.
type RateTally struct {
	Frames, Late  int64
	Took, Planned time.Duration
}

// Add counts a frame that took so long, and was meant to take target.
func (r *RateTally) Add(took, target time.Duration, late bool) {
	r.Frames, r.Took, r.Planned = r.Frames+1, wide.Add(r.Took, took), wide.Add(r.Planned, target)
	if late {
		r.Late++
	}
}

// Merge counts another tally's frames too.
func (r *RateTally) Merge(other RateTally) {
	r.Frames, r.Late = r.Frames+other.Frames, r.Late+other.Late
	r.Took, r.Planned = wide.Add(r.Took, other.Took), wide.Add(r.Planned, other.Planned)
}

// Holds reports whether there were frames, at most 1% of them were late, and they came at 95% of their rate or more.
func (r RateTally) Holds() bool {
	return r.Frames > 0 && 100*r.Late <= r.Frames && r.Planned >= r.Took-r.Took/20
}

// Average returns the frames a second.
func (r RateTally) Average() float64 { return float64(r.Frames) / r.Took.Seconds() }
