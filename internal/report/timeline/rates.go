package timeline

import (
	"cmp"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
)

// SameRate reports whether two targets are one to a reader, as a display's 59.94 and 60 are.
func SameRate(a, b float64) bool { return min(a, b) >= 0.95*max(a, b) }

// rateCounts counts the frames of each target, to find the usual one.
type rateCounts struct {
	frames map[float64]*int
	// The target of the latest frame, which the next one seldom changes.
	target time.Duration
	hz     float64
	count  *int
}

func (c *rateCounts) use(target time.Duration, frameRate takt.Rate) {
	c.target, c.hz = target, frameRate.Hz()
	if (target - frameRate.Interval()).Abs() > 1 { // it is a display's, or a host's
		c.hz = max(math.Round(100/target.Seconds())/100, 0.0001)
	}
	if c.frames == nil {
		c.frames = map[float64]*int{}
	}
	c.count = cmp.Or(c.frames[c.hz], new(int))
	c.frames[c.hz] = c.count
}

// noteTarget gives a frame time the target of the row that it is held to.
func (r *recording) noteTarget(parts *Parts, row *judgedRow) {
	if row.judged.Target != r.rates.target {
		r.rates.use(row.judged.Target, row.FrameRate)
	}
	chosen, lowered := true, row.FrameRate != r.origin.FrameRate && row.FrameRate.Hz() < r.origin.FrameRate.Hz()
	if row.Pacing == takt.PaceHost {
		chosen = row.Cap >= row.judged.Target
		lowered = chosen && row.Cap > r.origin.Cap+r.origin.Cap/20
	}
	parts.Hz, parts.States = float32(r.rates.hz), parts.States|Chosen.when(chosen)|Lowered.when(lowered)
	// However long the window was left in the background, that was not the game's target.
	if !lowered || !SameRate(r.rates.hz, cmp.Or(r.cfg.Unfocused.FrameRate, takt.Hz(10)).Hz()) {
		*r.rates.count++
	}
}

// markLowerRates finds the usual rate, and marks the frames that were on time at a lower one which the game chose.
func (r *recording) markLowerRates() {
	loop, most := r.stream.Loop, -1
	for hz, count := range r.rates.frames {
		if *count > most || *count == most && hz > loop.UsualHz {
			loop.UsualHz, most = hz, *count
		}
	}
	for i, p := range loop.Parts.All {
		hz := float64(p.Hz)
		if p.Mark != NoGap || !p.Has(Chosen) || hz > loop.UsualHz || SameRate(hz, loop.UsualHz) {
			continue
		}
		target := time.Duration(1e9 / hz)
		if p.Rare().Late == nil && (loop.Timed || r.stream.Time(i) <= target+measure.Tolerance(target, loop.Hosted)) {
			p.Mark = LowerRate
		}
	}
}
