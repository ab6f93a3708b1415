package engine

import "time"

// rhythm finds out, for LowLatency, whether stamps lie on a grid whose period is a simple fraction of a tick, to within 0.2%.
//
// One missed refresh moves a mean of frame lengths by more than that, so neither smoother nor periodEstimate can tell.
// rhythm takes a rough period from them, and fits a line to the stamps modulo that period. Missed
// refreshes, hitches and bunched stamps leave such a fit alone.
type rhythm struct {
	tick        time.Duration
	cycle       cycle
	share       time.Duration // a frame's game time
	otherFrames int           // frames in a row that have suggested another cycle

	finePeriod time.Duration // the fitted one, times fine
	off        time.Duration // how far the last stamp was from the line
	memory     time.Duration // stamps in the fit
	noise      time.Duration // the mean size of off
	outliers   int           // rises by two with a stamp that is far off the line, and falls by one with any other
	steadyFor  time.Duration
}

// cycle is so many ticks in so many frames, as 4 in 5 for 60 on 75. It is zero if there is no simple ratio.
type cycle struct{ ticks, frames time.Duration }

const (
	mostFramesInCycle = 64
	// In a cycle of several ticks, the phase can change the latency by a tick / frames. Less than this is left alone.
	leastGain = 2 * time.Millisecond
	// framesToSwitch outlasts a wrong guess at the frame's length after a hitch.
	framesToSwitch = 12
	fine           = 1 << 12
	longestMemory  = 384
	// mostOutliers is six far stamps in a row. A spike that a swap chain absorbs gives fewer.
	mostOutliers = 12
	steadyToFit  = time.Second
	// longestShare leaves out frames that are slow by choice, as without focus. Rounding to one would be a burst.
	longestShare = 60 * time.Millisecond
)

func (r *rhythm) period() time.Duration { return (r.finePeriod + fine/2) / fine }

// holds reports whether the grid has been there for long enough to trust.
func (r *rhythm) holds() bool { return r.steadyFor >= steadyToFit }

// wavers reports whether more than a single stamp has lately been off the grid.
func (r *rhythm) wavers() bool { return r.outliers > 2 }

// follow takes in a frame's length, the tick's, and a rough length of an ordinary frame.
func (r *rhythm) follow(delta, tick, usual time.Duration) {
	r.choose(tick, usual)
	if r.cycle.frames == 0 || delta > time.Second {
		r.off = 0
		return
	}
	period := r.period()
	periods := max(r.off+delta+period/2, 0) / period
	r.off += delta - periods*period
	bound := max(4*r.noise, period/32)
	r.noise += (r.off.Abs() - r.noise) / min(r.memory, 64)
	if r.off.Abs() > bound && r.memory > 8 {
		r.outliers += 2
	} else {
		r.outliers = max(r.outliers-1, 0)
		r.fit(periods)
	}
	if r.outliers >= mostOutliers { // the stamps have left the line for good
		r.off, r.outliers, r.memory, r.steadyFor = 0, 0, 2, 0
	}

	// A grid that holds gets a little more room, so that the lock does not come and go at the limit.
	near := r.share/mostOff + r.share/50_000
	if r.holds() {
		near += near / 16
	}
	if (r.period()-r.share).Abs() > near || r.noise > period/6 {
		r.steadyFor = 0
	} else {
		r.steadyFor = min(r.steadyFor+min(delta, 2*period), steadyToFit)
	}
}

// fit moves the line towards the last stamp, by the gains of a least-squares fit.
func (r *rhythm) fit(periods time.Duration) {
	r.memory = min(r.memory+1, longestMemory)
	n := r.memory
	r.finePeriod += r.off * fine * 6 / (n * (n + 1)) / max(periods, 1)
	r.finePeriod = min(max(r.finePeriod, r.share*fine*63/64), r.share*fine*65/64)
	r.off -= r.off * 2 * (2*n - 1) / (n * (n + 1))
}

// choose starts afresh if the cycle has changed.
func (r *rhythm) choose(tick, usual time.Duration) {
	if tick == r.tick && (usual-r.share).Abs() <= r.share/256 {
		r.otherFrames = 0
		return
	}
	found := cycleOf(tick, usual)
	if found == r.cycle && tick == r.tick {
		r.otherFrames = 0
		return
	}
	r.otherFrames++
	if r.otherFrames < framesToSwitch && r.holds() && tick == r.tick {
		return
	}
	*r = rhythm{tick: tick, cycle: found, memory: 1}
	if found.frames > 0 {
		r.share = tick * found.ticks / found.frames
		r.finePeriod = r.share * fine
	}
}

func cycleOf(tick, frame time.Duration) cycle {
	if frame <= 0 || frame > longestShare || tick > time.Second || tick >= frame*mostFramesInCycle {
		return cycle{}
	}
	whole := (tick + frame/2) / frame
	if (whole*frame - tick).Abs() <= tick/32 {
		return cycle{1, whole}
	}
	for frames := time.Duration(1); frames <= min(tick/leastGain, mostFramesInCycle); frames++ {
		if ticks := (frames*frame + tick/2) / tick; (frames*frame - ticks*tick).Abs() <= frames*frame/256 {
			return cycle{ticks, frames}
		}
	}
	return cycle{}
}
