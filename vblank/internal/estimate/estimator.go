// Package estimate fits a grid to noisy reports of a display's refreshes. Package vblank exports it as
// vblank.Estimator. It is a package of its own because x11 and dwm need it too, and vblank imports them.
//
// A least-squares line is precise, but one outlier pulls it, and it needs to know which refresh each report belongs to.
// So there are two stages. First, search finds a rough grid in the last few reports by medians, which outliers cannot
// pull. Then fit refines that grid by least squares, over a long history of the reports that lie on it. When too many
// recent reports disagree with the fit, the search runs again.
package estimate

import (
	"math"
	"sync"
	"time"

	"github.com/takt/takt"
)

const (
	// The range of periods that are accepted, a little beyond 1,000 and 20 Hz. Slower reports do not come from a screen:
	// X11 answers a hidden window once a second.
	minPeriod = 900 * time.Microsecond
	maxPeriod = 51 * time.Millisecond

	// maxSilence is the longest gap between two reports of one unbroken run.
	maxSilence = 250 * time.Millisecond

	// MinBlock is how long a swap must take to count as having waited for the screen.
	MinBlock = time.Millisecond
)

// Estimator is vblank.Estimator, which documents its methods.
type Estimator struct {
	feeding  sync.Mutex
	reported float64 // the period that the system claims, in ns; 0 if none
	recent   run
	fit      fit

	// trial is for how many more reports a new grid is searched for again at each report. Until then, the run may still
	// hold reports of the previous display.
	trial int

	// The result has a lock of its own so that Refresh never waits for a fit.
	publishing sync.Mutex
	latest     takt.Refresh
	claimed    time.Duration // a copy of reported, for Refresh
}

// Add takes a report. A count of zero means that there is no counter.
func (e *Estimator) Add(count uint64, at time.Duration) {
	e.add(report{at: at, count: count})
}

// AddSwap ignores a swap that did not wait.
func (e *Estimator) AddSwap(called, returned time.Duration) {
	if blocked := returned - called; blocked >= MinBlock {
		e.add(report{at: returned, blocked: blocked})
	}
}

// SetReportedRate takes the rate that the system claims.
func (e *Estimator) SetReportedRate(hz float64) {
	e.feeding.Lock()
	defer e.feeding.Unlock()
	before := e.reported
	e.reported = 0
	if period := float64(time.Second) / hz; plausible(period) {
		e.reported = period
	}
	e.publishing.Lock()
	defer e.publishing.Unlock()
	e.claimed = time.Duration(e.reported)
	// A loop that runs at the old rate may never make the reports that would show a faster display. So start afresh.
	if before != 0 && e.reported != 0 && multiple(e.reported, before) != 1 && multiple(e.reported, e.fit.period) != 1 {
		e.recent, e.fit, e.trial, e.latest = run{}, fit{}, 0, takt.Refresh{}
	}
}

// Refresh returns the fitted time of the latest refresh reported.
func (e *Estimator) Refresh(now time.Duration) (takt.Refresh, bool) {
	e.publishing.Lock()
	latest, claimed := e.latest, e.claimed
	e.publishing.Unlock()

	if latest.Period == 0 || latest.At > now+maxSilence {
		return takt.Refresh{Period: claimed}, false
	}
	if ahead := latest.At - now; ahead > 0 {
		latest.At -= (ahead + latest.Period - 1) / latest.Period * latest.Period
	}
	return latest, true
}

func (e *Estimator) add(r report) {
	e.feeding.Lock()
	defer e.feeding.Unlock()

	if !e.recent.push(r) {
		return
	}
	if e.recent.len == 1 {
		e.fit.allowDrift(r.at)
		if r.blocked < minPeriod { // a lone time after a silence is no sign that the display is running again
			return
		}
	}
	if e.update(e.recent.reports()) {
		e.publishing.Lock()
		e.latest = takt.Refresh{At: e.fit.at, Period: time.Duration(math.Round(e.fit.period))}
		e.publishing.Unlock()
	}
}

// update fits the last of the reports, and says whether it was evidence of a refresh.
func (e *Estimator) update(reports []report) bool {
	newest := reports[len(reports)-1].at
	onTrial := e.trial > 0
	e.trial = max(0, e.trial-1)
	refuted := !e.fit.locked() || e.fit.refutedBy(reports)
	maybeWrong := !counted(reports) && (e.fit.loose() || e.fit.finerThan(reports))
	if !onTrial && !refuted && !maybeWrong {
		return e.fit.extend(newest)
	}

	found, ok := e.candidate(reports)
	switch {
	case !ok && refuted:
		return e.fit.rideOut(reports)
	case !ok:
		return e.fit.extend(newest)
	case onTrial:
	case e.fit.locked() && e.fit.matches(found, newest):
		// The same display, only noisier: the long history is worth more than this run.
		e.fit.tolerance = max(e.fit.tolerance, found.tolerance)
		return e.fit.extend(newest)
	case !refuted && math.Abs(found.period/e.fit.period-1) < 0.1:
		return e.fit.extend(newest)
	default:
		e.trial = maxRun
	}
	e.fit.restart(found, reports)
	return true
}

// candidate returns the grid that the reports suggest by themselves.
func (e *Estimator) candidate(reports []report) (grid, bool) {
	if len(reports) < minRun {
		return grid{}, false
	}
	found, ok := search(reports)
	if ok && !counted(reports) {
		found.period /= e.refreshesPerStep(found.period, reports)
	}
	return found, ok
}

// refreshesPerStep returns how many refreshes lie between reports that have no count and come every step nanoseconds.
// They may come from a slow display, or from a faster one on which the game skips refreshes. Wrongly assuming a slow
// display is the worse mistake: the loop would slow down to that rate, and so confirm it.
func (e *Estimator) refreshesPerStep(step float64, reports []report) float64 {
	const slowestLikely = float64(time.Second / 47)

	if step <= slowestLikely && mostlyHeldThroughout(reports, step) {
		return 1
	}
	if n := multiple(step, e.reported); n > 0 {
		return n
	}
	n := multiple(step, e.fit.period)
	if n > 0 && (step > slowestLikely || mostlyBriefSwaps(reports, e.fit.period)) {
		return n
	}
	return 1
}

// multiple returns n if step is n periods within 2%, and otherwise 0.
func multiple(step, period float64) float64 {
	if period == 0 {
		return 0
	}
	n := math.Round(step / period)
	if math.Abs(step-n*period) > 0.02*step {
		return 0
	}
	return n
}

func plausible(period float64) bool {
	return period >= float64(minPeriod) && period <= float64(maxPeriod)
}
