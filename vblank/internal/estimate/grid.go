package estimate

import (
	"math"
	"time"
)

// grid is a row of evenly spaced instants. Its floats are nanoseconds, and are only ever
// differences of times, so a clock that has run for years costs no precision.
type grid struct {
	at        time.Duration // any one of the instants
	period    float64
	tolerance float64 // a time further than this from every instant is an outlier
	slack     float64 // the most that tolerance may be, as a share of the period
}

// nearest returns which instant is closest to t, counting from g.at, and whether t is
// within tolerance of it.
func (g grid) nearest(t time.Duration) (index float64, onGrid bool) {
	since := float64(t - g.at)
	index = math.Round(since / g.period)
	return index, math.Abs(since-index*g.period) <= g.tolerance
}

// refutedBy says whether over a third of the reports disagree with the grid. The bar is under a half because, on a
// display of twice the rate, only every second report disagrees.
func (g grid) refutedBy(reports []report) bool { return 3*g.against(reports) > len(reports) }

// against counts the reports that are off the grid, or that disagree with it about how many
// refreshes passed.
func (g grid) against(reports []report) int {
	n, previous, previousOnGrid := 0, 0.0, false
	for _, r := range reports {
		index, onGrid := g.nearest(r.at)
		if !onGrid || previousOnGrid && r.step > 0 && r.step != index-previous {
			n++
		}
		previous, previousOnGrid = index, onGrid
	}
	return n
}

// finerThan says whether a full run of reports has no two on neighbouring
// instants, as after a move from 120 to 60 Hz.
func (g grid) finerThan(reports []report) bool {
	if len(reports) < maxRun {
		return false
	}
	for i, r := range reports[1:] {
		if float64(r.at-reports[i].at) < 1.5*g.period {
			return false
		}
	}
	return true
}

// tolerate sets the tolerance for noise of the given standard deviation. The floor leaves
// room for the display to drift away from a grid fitted to clean stamps.
func (g *grid) tolerate(noise float64) {
	g.tolerance = min(max(4*noise, g.period/50), g.slack*g.period)
}

// loose says whether the tolerance has reached its limit. What looks like so much noise may really be a finer grid.
func (g grid) loose() bool { return g.tolerance >= g.slack*g.period }

// matches says whether two grids have the same rate and, around t, the same phase.
func (g grid) matches(other grid, t time.Duration) bool {
	index, _ := other.nearest(t)
	_, inPhase := g.nearest(other.at + time.Duration(index*other.period))
	return inPhase && multiple(other.period, g.period) == 1
}
