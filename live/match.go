package live

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/url"
	"slices"
	"time"
	"weak"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/internal/measure"
)

// matchPage has every match of one name, the worst first.
type matchPage struct {
	Name      string
	Matches   []matchPart
	Found     int
	Incidents incidentList
}

type matchPart struct {
	Verdict measure.Verdict
	Figures [][2]string
}

func (v *fleetView) renderMatch(w io.Writer, query url.Values) error {
	key := query.Get("match")
	var named []fleet.LoopStats
	for s := range v.fleet.LoopStats() {
		if keyOf(s.Loop.Name()) == key {
			named = append(named, s)
		}
	}
	incidents := slices.DeleteFunc(v.fleet.Incidents(), func(i fleet.Incident) bool { return keyOf(i.Loop.Name()) != key })
	if len(named) == 0 && len(incidents) == 0 {
		return templates().ExecuteTemplate(w, "notice", "No match of that name is in the fleet now. This page shows it if it comes back.")
	}
	if len(named) == 0 {
		named = append(named, incidents[len(incidents)-1].Loop.Stats())
	}

	shared := reading{at: v.fleet.Now()}
	shared.store, _ = durable.StatsOf(v.fleet)
	shared.addFailures(incidents)
	maps.DeleteFunc(v.watched, func(_ weak.Pointer[fleet.Loop], h *history) bool { return shared.at-h.whole().to.at > judgedFor })

	const longestName = 2000
	p := matchPage{
		Name: labelWithin(named[0].Loop.Name(), longestName), Found: len(named),
		Incidents: listIncidents("incidents", incidents, shared.at, len(incidents), nil, func(fleet.Kind) bool { return true }),
	}
	// Thousands of matches may share a name, and judging a match needs a history of it. So only the matches that look worst are judged.
	slices.SortStableFunc(named, func(a, b fleet.LoopStats) int {
		return cmp.Or(cmp.Compare(b.HungFor, a.HungFor), cmp.Compare(b.Behind, a.Behind), cmp.Compare(b.DroppedTicks, a.DroppedTicks))
	})
	for _, s := range named[:min(len(named), mostRows)] {
		p.Matches = append(p.Matches, matchPart{judgeMatch(v.readMatch(&s, shared), s.Loop.Err()), matchFigures(&s, shared.at)})
	}
	slices.SortStableFunc(p.Matches, func(a, b matchPart) int { return cmp.Compare(b.Verdict.Grade(), a.Verdict.Grade()) })
	return templates().ExecuteTemplate(w, "match", p)
}

// readMatch reads a match as a fleet of one, and returns the span that ends now.
func (v *fleetView) readMatch(s *fleet.LoopStats, r reading) span {
	r.Stats = fleet.Stats{Ticks: s.Ticks, LateTicks: s.LateTicks, DroppedTicks: s.DroppedTicks, Hangs: s.Hangs, RefusedCalls: s.RefusedCalls}
	if s.Paused {
		r.PausedLoops = 1
	}
	if s.Asleep {
		r.SleepingLoops = 1
	}
	r.addMatch(s)
	loop := weak.Make(s.Loop)
	if v.watched[loop] == nil {
		v.watched[loop] = new(history)
	}
	return v.watched[loop].add(&r).whole()
}

func matchFigures(s *fleet.LoopStats, now time.Duration) [][2]string {
	figures := [][2]string{{"tick", fmt.Sprint(s.Loop.LastTick().Index)}}
	for _, c := range columns {
		figures = append(figures, [2]string{c.Title, c.text(s)})
	}
	if s.Blocked > 0 {
		figures = append(figures, [2]string{"blocked in all", timeText(s.Blocked)})
	}
	if worst := s.WorstTick; worst.Took > 0 {
		figures = append(figures, [2]string{"the worst was", fmt.Sprintf("tick %d, %s ago", worst.Index, timeText(now-worst.At))})
	}
	if zone := s.WorstTick.Zone; zone != "" {
		figures = append(figures, [2]string{"in zone", label(zone)})
	}
	return figures
}
