package engine

import "time"

// stampGrid finds out, for LowLatency, whether the stamps lie on a regular grid whose period is a simple fraction
// of a tick, to within 0.2%.
//
// One missed refresh moves a mean of frame lengths by more than 0.2%, so smoother and periodEstimate are too
// rough. stampGrid takes a first guess at the period from them, and fits a line to the stamps modulo that period.
// Missed refreshes, hitches and bunched stamps do not disturb such a fit.
type stampGrid struct {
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
	// In a cycle of several ticks, the phase can change the input lag by at most a tick divided by the cycle's
	// frames. A cycle with less than leastGain to win is not locked.
	leastGain = 2 * time.Millisecond
	// framesToSwitch is how many frames must suggest another cycle before a steady one is replaced. The guess at
	// the frame's length is wrong for a few frames after a hitch.
	framesToSwitch = 12
	fine           = 1 << 12
	longestMemory  = 384
	// mostOutliers restarts the fit after six stamps in a row that are far off the line. One slow frame that the
	// swap queue hides gives fewer.
	mostOutliers = 12
	steadyToFit  = time.Second
	// longestShare keeps the lock off when frames are slow by choice, as without the focus. Rounding to such a
	// frame would cause a burst of ticks.
	longestShare = 60 * time.Millisecond
)

func (g *stampGrid) period() time.Duration { return (g.finePeriod + fine/2) / fine }

// isSteady reports whether the grid has been there for long enough to trust.
func (g *stampGrid) isSteady() bool { return g.steadyFor >= steadyToFit }

// hasOutliers reports whether more than a single stamp has lately been off the grid.
func (g *stampGrid) hasOutliers() bool { return g.outliers > 2 }

// follow adds a frame of length delta to the fit. usual is a rough length of an ordinary frame.
func (g *stampGrid) follow(delta, tick, usual time.Duration) {
	g.choose(tick, usual)
	if g.cycle.frames == 0 || delta > time.Second {
		g.off = 0
		return
	}
	period := g.period()
	periods := max(g.off+delta+period/2, 0) / period
	g.off += delta - periods*period
	bound := max(4*g.noise, period/32)
	g.noise += (g.off.Abs() - g.noise) / min(g.memory, 64)
	if g.off.Abs() > bound && g.memory > 8 {
		g.outliers += 2
	} else {
		g.outliers = max(g.outliers-1, 0)
		g.fit(periods)
	}
	if g.outliers >= mostOutliers { // the stamps have left the line for good
		g.off, g.outliers, g.memory, g.steadyFor = 0, 0, 2, 0
	}

	// A steady grid gets a slightly wider tolerance, so that the lock does not come and go at the limit.
	near := g.share/driftLimit + g.share/50_000
	if g.isSteady() {
		near += near / 16
	}
	if (g.period()-g.share).Abs() > near || g.noise > period/6 {
		g.steadyFor = 0
	} else {
		g.steadyFor = min(g.steadyFor+min(delta, 2*period), steadyToFit)
	}
}

// fit moves the line towards the last stamp, by the gains of a least-squares fit.
func (g *stampGrid) fit(periods time.Duration) {
	g.memory = min(g.memory+1, longestMemory)
	n := g.memory
	g.finePeriod += g.off * fine * 6 / (n * (n + 1)) / max(periods, 1)
	g.finePeriod = min(max(g.finePeriod, g.share*fine*63/64), g.share*fine*65/64)
	g.off -= g.off * 2 * (2*n - 1) / (n * (n + 1))
}

// choose finds the cycle of ticks and frames, and restarts the fit if the cycle has changed.
func (g *stampGrid) choose(tick, usual time.Duration) {
	if tick == g.tick && (usual-g.share).Abs() <= g.share/256 {
		g.otherFrames = 0
		return
	}
	found := cycleOf(tick, usual)
	if found == g.cycle && tick == g.tick {
		g.otherFrames = 0
		return
	}
	g.otherFrames++
	if g.otherFrames < framesToSwitch && g.isSteady() && tick == g.tick {
		return
	}
	*g = stampGrid{tick: tick, cycle: found, memory: 1}
	if found.frames > 0 {
		g.share = tick * found.ticks / found.frames
		g.finePeriod = g.share * fine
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
