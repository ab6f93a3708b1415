package report

import (
	"cmp"
	"time"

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
	var refreshes, missed optional
	latency := func(i int) time.Duration { return cmp.Or(loop.Parts.At(i).Rare().Shown.Latency, timeline.Missing) }
	for _, parts := range loop.Parts.All {
		shown := parts.Rare().Shown
		refreshes, missed = refreshes+optional(shown.Refreshes), missed+optional(shown.Missed)
	}
	times := rank(loop.Parts.Len(), latency)
	s.ToScreenP50, s.ToScreenP99 = optional(times.percentile(0.5)), optional(times.percentile(0.99))
	if refreshes > 0 {
		s.Refreshes, s.MissedRefreshes = refreshes, missed
	}
	return s
}
