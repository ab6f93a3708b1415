package estimate

import (
	"math"
	"time"
)

const (
	maxPoints = 512 // long enough to tell 59.94 from 60 Hz through ±2 ms of noise
	minPoints = 12  // a bend never shortens the history below this

	// The line has bent if its newest bendPoints lie to one side of it by more than noise
	// explains, and by enough to matter.
	bendPoints = 8
	minBend    = float64(10 * time.Microsecond)
)

// point is a report that lay on the grid, and the number of its refresh.
type point struct {
	index float64
	at    time.Duration
}

// fit is the least-squares grid through the points. Its at is the newest point's refresh.
type fit struct {
	grid
	buffer [maxPoints]point
	len    int
}

func (f *fit) locked() bool { return f.len > 0 }

// restart forgets everything but the reports that lie on g.
func (f *fit) restart(g grid, reports []report) {
	f.grid, f.len = g, 0
	for _, r := range reports {
		if index, onGrid := g.nearest(r.at); onGrid {
			f.buffer[f.len] = point{index, r.at}
			f.len++
		}
	}
	f.solve()
}

// extend adds a time to the fit, unless it is an outlier or its refresh is already there.
func (f *fit) extend(at time.Duration) bool {
	step, onGrid := f.nearest(at)
	if !onGrid || step == 0 {
		return false
	}
	if f.len == maxPoints {
		f.forget(1)
	}
	f.buffer[f.len] = point{f.buffer[f.len-1].index + step, at}
	f.len++

	// A small change of rate, such as 60 to 59.94 Hz, makes no outliers. It bends the line.
	for f.solve() && f.len > minPoints {
		f.forget(min(f.len/4, f.len-minPoints))
	}
	return true
}

// allowDrift widens the tolerance after a silence, in which two clocks may have drifted apart.
func (f *fit) allowDrift(at time.Duration) {
	const mostDrift = 100e-6
	f.tolerance = min(f.tolerance+mostDrift*float64((at-f.at).Abs()), f.slack*f.period)
}

// rideOut handles a run that disagrees with the fit but suggests no other grid, as in a burst of outliers. The burst is
// over once three reports in a row are on the grid. If most reports are off the grid, the fit is given up.
func (f *fit) rideOut(reports []report) bool {
	if !f.locked() || f.against(reports) > maxRun/2 {
		f.len = 0
		return false
	}
	newest := reports[max(0, len(reports)-3):]
	return f.against(newest) == 0 && f.extend(newest[len(newest)-1].at)
}

func (f *fit) forget(oldest int) {
	f.len = copy(f.buffer[:], f.buffer[oldest:f.len])
}

// solve fits the grid to the points and says whether they bend away from it.
func (f *fit) solve() (bent bool) {
	points := f.buffer[:f.len]
	newest, n := points[f.len-1], float64(f.len)

	var sumX, sumY, sumXX, sumXY float64
	for _, p := range points {
		x, y := p.index-newest.index, float64(p.at-newest.at)
		sumX, sumY, sumXX, sumXY = sumX+x, sumY+y, sumXX+x*x, sumXY+x*y
	}
	if period := (n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX); plausible(period) {
		f.period = period
	}
	offset := (sumY - f.period*sumX) / n
	f.at = newest.at + time.Duration(math.Round(offset))

	// Noise is measured from one point to the next, so that a bend does not pass for noise.
	var jitter, previous float64
	tail := make([]float64, 0, bendPoints)
	for i, p := range points {
		residual := float64(p.at-newest.at) - offset - f.period*(p.index-newest.index)
		if i > 0 {
			jitter += math.Abs(residual - previous)
		}
		if i >= f.len-bendPoints {
			tail = append(tail, residual)
		}
		previous = residual
	}
	const deviationPerJitter = math.SqrtPi / 2 // for normal noise
	noise := deviationPerJitter * jitter / max(n-1, 1)
	f.tolerate(noise)
	return math.Abs(median(tail)) > max(6*noise/math.Sqrt(bendPoints), minBend)
}
