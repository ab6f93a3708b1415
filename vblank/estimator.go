package vblank

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/vblank/internal/estimate"
)

// Estimator fits a grid to reports of a display's refreshes. It implements [takt.Display].
//
// It has a grid after 8 reports, and then refines the grid over the last 512. Outliers, skipped refreshes, silences and
// counters that wrap or restart leave the grid alone. After a change of monitor it has a new grid within 30 reports. It
// accepts rates from 20 to 1,000 Hz.
//
// The zero value is ready to use. Its methods are safe from any goroutine and do not allocate. It must not be copied
// after first use.
type Estimator struct{ inner estimate.Estimator }

// Add reports that the display's refresh counter reached count at the given time. It need
// not be called for every refresh, and repeating a report is harmless. A counter that stands
// still, as Wayland's does where the output has none, is ignored in favour of the times.
func (e *Estimator) Add(count uint64, at time.Duration) { e.inner.Add(count, at) }

// AddTime reports that a refresh happened at the given time.
//
// Times alone cannot tell 60 Hz from every second refresh of 120 Hz. An application that
// does not present on every refresh should also call [Estimator.SetReportedRate].
func (e *Estimator) AddTime(at time.Duration) { e.inner.Add(0, at) }

// AddSwap reports a buffer swap by the times just before and after the call. A swap that
// took under 1 ms is ignored: it did not wait for the screen, so its end echoes the loop's
// own schedule, and a loop that followed it would chase itself.
func (e *Estimator) AddSwap(called, returned time.Duration) { e.inner.AddSwap(called, returned) }

// SetReportedRate gives the rate that the system claims for the display. Such a rate is often rounded, so it never
// becomes the estimate. It has three uses:
//   - A loop with LowLatency runs at that rate until there is an estimate.
//   - It says how many refreshes lie between two reports that have no count, if their gap is within 2% of a whole
//     number.
//   - If the rate changes, an estimate that disagrees with the new rate is discarded.
//
// So call it again when the window moves to another monitor. A rate outside 20 to 1,000 Hz withdraws the claim. GLFW
// and SDL give 0 for an unknown rate.
func (e *Estimator) SetReportedRate(hz float64) { e.inner.SetReportedRate(hz) }

// Refresh returns the fitted time of the latest refresh reported, moved back by whole periods if that is after now.
//
// It returns false until there is a grid, and when the reports lie so far ahead of now that they must come from another
// clock. The Period is then that of [Estimator.SetReportedRate], or zero.
func (e *Estimator) Refresh(now time.Duration) (takt.Refresh, bool) { return e.inner.Refresh(now) }
