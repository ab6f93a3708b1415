package estimate

import (
	"math"
	"slices"
	"time"
)

// These limit a grid's tolerance, as a share of its period: for reports with a counter, with only a time, and with a
// time and skipped refreshes. The less a report says, the closer it must lie to a grid for that not to be chance.
const (
	countedSlack = 1.0 / 3
	timedSlack   = 1.0 / 6
	skippedSlack = 1.0 / 12
)

// search looks for the coarsest grid that explains a run, knowing nothing beforehand.
func search(reports []report) (grid, bool) {
	if counted(reports) {
		return tryPeriod(reports, typicalGap(reports, true), countedSlack)
	}
	gap := typicalGap(reports, false)
	coarse, ok := tryPeriod(reports, gap, timedSlack)
	if ok && !coarse.loose() || len(reports) < maxRun {
		return coarse, ok
	}
	// The reports may skip refreshes unevenly: 60 frames a second at 144 Hz come 2 or 3 apart.
	for skip := 2.0; skip <= 4; skip++ {
		// A grid that only subdivides a coarse one explains nothing more.
		fine, found := tryPeriod(reports, gap/skip, skippedSlack)
		if found && (!ok || multiple(coarse.period, fine.period) == 0) {
			fine.slack = timedSlack
			return fine, true
		}
	}
	return coarse, ok
}

// typicalGap returns the median time between reports, or between refreshes if byCounter.
func typicalGap(reports []report, byCounter bool) float64 {
	gaps := make([]float64, 0, maxRun)
	for i, r := range reports[1:] {
		gap := float64(r.at - reports[i].at)
		if !byCounter {
			gaps = append(gaps, gap)
		} else if r.step > 0 {
			gaps = append(gaps, gap/r.step)
		}
	}
	return median(gaps)
}

// tryPeriod numbers the reports by a rough period and fits a line to them by medians
// (Theil-Sen), which outliers cannot pull. It succeeds if four in five lie near the line.
func tryPeriod(reports []report, rough, slack float64) (grid, bool) {
	var index, since [maxRun]float64
	slopes := make([]float64, 0, maxRun*(maxRun-1)/2)
	for i := 1; i < len(reports); i++ {
		since[i] = float64(reports[i].at - reports[0].at)
		step := reports[i].step
		if step == 0 {
			step = math.Round((since[i] - since[i-1]) / rough)
		}
		index[i] = index[i-1] + step
		for j := range i {
			if index[i] > index[j] {
				slopes = append(slopes, (since[i]-since[j])/(index[i]-index[j]))
			}
		}
	}
	period := median(slopes)
	if !plausible(period) {
		return grid{}, false
	}

	errs := make([]float64, 0, maxRun)
	for i := range reports {
		errs = append(errs, since[i]-index[i]*period)
	}
	offset := median(errs)
	for i := range errs {
		errs[i] = math.Abs(errs[i] - offset)
	}
	const deviationPerMedianError = 1.5 // for normal noise
	g := grid{at: reports[0].at + time.Duration(offset), period: period, slack: slack}
	g.tolerate(deviationPerMedianError * median(errs))
	near, _ := slices.BinarySearch(errs, g.tolerance) // median has sorted them
	return g, 5*near >= 4*len(reports)
}

// median sorts values and returns the middle one, or 0 if there are none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
