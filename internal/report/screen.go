package report

import (
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// screenSummary is the figures of a recording whose game said when its frames were shown.
type screenSummary struct {
	ToScreenP50     optional `json:"to_screen_p50_ms,omitzero"`
	ToScreenP99     optional `json:"to_screen_p99_ms,omitzero"`
	Refreshes       optional `json:"refreshes,omitzero"`
	MissedRefreshes optional `json:"missed_refreshes,omitzero"`
}

// optional is a figure that has no key in JSON if it is unknown.
type optional Figure

// IsZero is what omitzero asks. A known 0 is kept.
func (o optional) IsZero() bool { return !Figure(o).Known() }

func summariseScreen(loop *timeline.Loop) screenSummary {
	absent := optional(Unknown())
	s := screenSummary{absent, absent, absent, absent}
	if loop == nil {
		return s
	}
	var times []time.Duration
	var refreshes, missed optional
	for _, parts := range loop.Parts.All {
		if shown := parts.Rare().Shown; shown.Latency > 0 {
			times = append(times, shown.Latency)
			refreshes, missed = refreshes+optional(shown.Refreshes), missed+optional(shown.Missed)
		}
	}
	if len(times) > 0 {
		slices.Sort(times)
		s.ToScreenP50, s.ToScreenP99 = optional(Milliseconds(measure.Percentile(times, 0.5))), optional(Milliseconds(measure.Percentile(times, 0.99)))
	}
	if refreshes > 0 {
		s.Refreshes, s.MissedRefreshes = refreshes, missed
	}
	return s
}
