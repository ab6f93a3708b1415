package live

import (
	"fmt"
	"html/template"
	"io"
	"net/url"
	"slices"
	"time"
	"weak"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report"
)

// fleetView shows a fleet. It takes readings only when it is asked, and the budget's lock guards them.
type fleetView struct {
	fleet    *fleet.Fleet
	readings history
	watched  map[weak.Pointer[fleet.Loop]]*history // the matches whose own pages are open
}

func newFleetView(f *fleet.Fleet) fleetView {
	return fleetView{fleet: f, readings: history{new(reading)}, watched: map[weak.Pointer[fleet.Loop]]*history{}}
}

type fleetPage struct {
	Verdict             measure.Verdict
	Figures, Store      [][2]string
	Plot                template.HTML
	When                string
	Failures, Incidents incidentList
	Table               *table
}

func (v *fleetView) render(w io.Writer, query url.Values) error {
	latest, table := new(reading), newTable(query)
	for s := range v.fleet.LoopStats() {
		latest.addMatch(&s)
		table.offer(&s)
	}
	// Read the totals after the matches. In the other order, a hang that ended between the two reads would be in neither.
	latest.Stats, latest.at = v.fleet.Stats(), v.fleet.Now()
	latest.store, latest.hasStore = durable.StatsOf(v.fleet)
	incidents := v.fleet.Incidents()
	latest.addFailures(incidents)

	recent := v.readings.add(latest)
	s := recent.whole()
	plot, err := plotLateness(recent)
	if err != nil {
		return err
	}
	const most = 3
	p := fleetPage{
		Verdict: judgeFleet(s), Plot: plot, When: s.when(), Table: table,
		Failures:  listIncidents("failures", incidents, latest.at, most, query, isFailure),
		Incidents: listIncidents("incidents", incidents, latest.at, most, query, func(kind fleet.Kind) bool { return !isFailure(kind) }),
		Figures: [][2]string{
			{fmt.Sprintf("load (max %.2f)", latest.MaxLoad), fmt.Sprintf("%.2f", latest.Load)},
			{"matches", fmt.Sprint(latest.matches)},
			{"asleep, paused", fmt.Sprintf("%d, %d", latest.SleepingLoops, latest.PausedLoops)},
			{"median lateness", s.latenessText(0.5)},
			{"p99 lateness", s.latenessText(0.99)},
		},
	}
	if latest.hasStore {
		p.Store = storeFigures(latest.store)
	}
	return templates().ExecuteTemplate(w, "fleet", p)
}

func storeFigures(s durable.Stats) [][2]string {
	state := "answers"
	if s.StoreFailing {
		state = "fails"
	} else if s.Saves == 0 {
		state = "no save yet"
	}
	return [][2]string{
		{"store", state}, {"unsaved play", timeText(s.OldestUnsaved)}, {"saves in all", fmt.Sprint(s.Saves)},
		{"takeovers in all", fmt.Sprint(s.Takeovers)}, {"waiting, set aside", fmt.Sprintf("%d, %d", s.Waiting, s.SetAside)},
	}
}

func plotLateness(recent history) (template.HTML, error) {
	var points []report.Point
	for i := 1; i < len(recent); i++ {
		if s := recent[i-1 : i+1].whole(); s.ran() > 0 {
			p99, _ := s.lateness(0.99)
			points = append(points, report.Point{Ago: recent.whole().to.at - s.to.at, Value: p99})
		}
	}
	return report.PlotRecent("The lateness that 99% of ticks were within", judgedFor, points)
}

// renderFailures lists every failure that the fleet has kept. Each leads to its match's page, which has the stack.
func (v *fleetView) renderFailures(w io.Writer, query url.Values) error {
	incidents := v.fleet.Incidents()
	return templates().ExecuteTemplate(w, "failures", listIncidents("failures", incidents, v.fleet.Now(), len(incidents), query, isFailure))
}

type incidentList struct {
	ID    string
	Shown []incident
	Kept  int
}

type incident struct {
	fleet.Incident
	Link link
	Ago  time.Duration
	Text string
}

// listIncidents has the latest of some kinds, and the one that has the keyboard's focus.
func listIncidents(id string, all []fleet.Incident, now time.Duration, most int, query url.Values, wanted func(fleet.Kind) bool) incidentList {
	list, focus := incidentList{ID: id}, focusIn(id, query)
	for _, i := range slices.Backward(all) {
		if !wanted(i.Kind) {
			continue
		}
		if list.Kept++; focus.take(i.Loop.Name()) || list.Kept <= most {
			list.Shown = append(list.Shown, incident{i, linkTo(i.Loop.Name()), max(now-i.At, 0), errorText(i.Err)})
		}
	}
	return list
}
