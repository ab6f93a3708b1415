package capture

import (
	"slices"
	"time"

	"github.com/takt/takt/internal/wide"
)

// oldHostFilter gives the length that a game took each frame to have under PaceHost, in a recording of version 2.
// Such a game played smoothed time, and its rows hold only the raw deltas. Under Variable the smoothed time
// was the tick's Delta, so the game's checksums match only if this arithmetic is repeated to the nanosecond.
// It is therefore part of that format. No live game uses it, and nothing in it may be tuned.
type oldHostFilter struct {
	recent [16]time.Duration // the latest frames' lengths, newest first; not a ring.Window, so that nothing outside can change the result
	count  int               // of those

	// The latest length and three running means, each of the one before, in 256ths of a nanosecond.
	// The smoothest that has lately done about as well as any is chosen to predict the next frame.
	means, errors  [4]time.Duration
	chosen, scored int
	frames         time.Duration // how many the means have seen

	// A run of frames that are all long, or all short, shows a new frame rate if it stands out from the noise.
	run               oldRun
	noise, peak, seen time.Duration

	lag, meanLag time.Duration // real time less the sum of the steps
	lastStep     time.Duration
	lastUsual    bool
	grain        time.Duration // the step of a coarse clock
}

type oldRun struct {
	long                 bool
	frames, sum, largest time.Duration
}

const oldLongestPeriod, oldCoarsestClock = 100 * time.Millisecond, 125 * time.Millisecond

func (h *oldHostFilter) mean(i int) time.Duration { return (h.means[i] + 128) / 256 }

// settle returns delta and all of the lag.
func (h *oldHostFilter) settle(delta time.Duration) time.Duration {
	step := max(wide.AddSigned(delta, h.lag), 0)
	h.lag, h.meanLag = min(h.lag+min(delta, time.Hour), 0), 0
	return step
}

// step returns the smoothed length of a frame.
func (h *oldHostFilter) step(delta time.Duration) time.Duration {
	period := h.mean(3)
	clockStepped := h.frames > 0 && h.recent[0] <= period/8 && delta <= oldCoarsestClock
	h.grain -= (h.grain + 255) / 256
	if clockStepped {
		h.grain = max(h.grain, delta)
	}
	copy(h.recent[1:], h.recent[:])
	h.recent[0], h.count = min(delta, oldCoarsestClock), min(h.count+1, len(h.recent))
	sorted := h.recent
	slices.Sort(sorted[:h.count])
	shortest, second := min(sorted[0], oldLongestPeriod), oldLongestPeriod
	if h.count > 1 {
		second = min(sorted[1], second)
	}
	mostLag := min(min(period, second+period/16)*7/4, 50*time.Millisecond) + h.grain
	hitch := delta > period+mostLag && h.frames > 0 || delta > oldLongestPeriod+h.grain
	h.learn(h.recent[0], hitch, clockStepped)
	if hitch && delta >= 50*time.Millisecond {
		return delta
	}

	owed, predicted := h.lag+delta, h.mean(h.chosen)
	h.meanLag += (min(owed-predicted, mostLag) - h.meanLag) / 8
	step := predicted + h.meanLag/64
	if h.chosen == 3 {
		step = h.lastStep + (step-h.lastStep)/min(12, (h.frames+3)/4)
	}
	h.lastStep = step
	mostLag = max(mostLag*min(h.frames, 8)/8, h.lag.Abs()-delta/16)
	step = max(min(max(step, min(shortest, owed), owed-mostLag), owed+mostLag), 0)
	if (owed-step).Abs() < 2*time.Microsecond && owed >= 0 {
		step = owed
	}
	h.lag = owed - step
	return step
}

// learn updates the means, and leaves rare frames out of them.
func (h *oldHostFilter) learn(delta time.Duration, hitch, clockStepped bool) {
	period := h.mean(3)
	usual := delta-period < 4*h.noise
	if !hitch {
		h.score(delta)
		usual = (delta - period).Abs() <= 12*h.noise+period/8
	}
	h.lastUsual = usual || h.frames == 0 || clockStepped && h.lastUsual
	if newPeriod, frames := h.findChange(delta, period); frames > 0 {
		mean := min(newPeriod, oldLongestPeriod)
		h.means, h.frames, h.lastStep = [...]time.Duration{mean * 256, mean * 256, mean * 256, mean * 256}, frames, mean
	} else if h.lastUsual {
		h.frames = min(h.frames+1, 96)
		input := min(delta, oldLongestPeriod+h.grain) * 256
		for i, memory := range [...]time.Duration{1, 3, 12, 32} {
			h.means[i] += (input - h.means[i]) / min(memory, (h.frames+2)/3)
			input = h.means[i]
		}
	}
	if !hitch {
		h.means[0] = delta * 256
	}
}

// score charges each mean with its error for a frame, and chooses among them.
func (h *oldHostFilter) score(delta time.Duration) {
	if h.frames == 0 {
		return
	}
	h.scored++
	if h.scored == 24 {
		clear(h.errors[:])
	}
	for i, mean := range h.means {
		h.errors[i] += (delta - mean/256).Abs() - h.errors[i]/512
	}
	least := slices.Min(h.errors[:])
	for i, sum := range h.errors {
		if sum <= least+least/32+512*time.Microsecond {
			h.chosen = i
		}
	}
}

// findChange returns a new period and the number of frames that show it, or no frames.
func (h *oldHostFilter) findChange(delta, period time.Duration) (newPeriod, frames time.Duration) {
	run, long, size := &h.run, delta > period, (delta - period).Abs()
	if run.frames > 0 && (long != run.long || size < run.largest/8 || size > 4*run.largest || run.frames == 32) {
		h.seen = min(h.seen+run.frames, 64)
		h.noise += (run.sum - h.noise*run.frames) / h.seen
		h.peak = max(h.peak-h.peak*run.frames/128, min(run.largest, 2*period))
		*run = oldRun{}
	}
	*run = oldRun{long, run.frames + 1, run.sum + size, max(run.largest, size)}
	if run.frames != 2 {
		size = run.sum / run.frames
	}
	if !long {
		size = -size
	}
	if run.sum-run.largest <= max(8*h.noise, h.peak+h.peak/4, period/8) || period+size < 500*time.Microsecond {
		return 0, 0
	}
	frames, *run = run.frames, oldRun{}
	return period + size, frames
}
