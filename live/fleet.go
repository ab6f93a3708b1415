package live

import (
	"fmt"
	"html/template"
	"io"
	"net/url"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/report"
)

// fleetView shows a fleet. It takes readings only when it is asked, and the budget's lock guards them.
type fleetView struct {
	fleet    *fleet.Fleet
	readings []reading // oldest first
	matches  matchList
}

type reading struct {
	at time.Duration
	fleet.Stats
}

const (
	judgedFor  = 5 * time.Second
	plottedFor = time.Minute
	// Ticks that start within this are punctual enough for any game.
	punctual = 16 * time.Millisecond
)

// period is what happened between two readings.
type period struct{ from, to *reading }

func (p period) ticks() int64   { return p.to.Ticks - p.from.Ticks }
func (p period) dropped() int64 { return p.to.DroppedTicks - p.from.DroppedTicks }

// lateness returns the bound within which a share of the ticks began. It reports false if that is beyond the last.
func (p period) lateness(share float64) (within time.Duration, bounded bool) {
	for i, bucket := range p.to.Lateness {
		within = bucket.Within
		if p.from.Lateness != nil {
			bucket.Ticks -= p.from.Lateness[i].Ticks
		}
		if float64(bucket.Ticks) >= share*float64(p.ticks()) {
			return within, true
		}
	}
	return within, false
}

func (p period) latenessText(share float64) string {
	within, bounded := p.lateness(share)
	switch {
	case p.ticks() == 0:
		return "-"
	case !bounded:
		return "over " + timeText(within)
	}
	return "≤ " + timeText(within)
}

// read returns the last few seconds. On the first look that is the fleet's whole life.
func (v *fleetView) read() period {
	now := v.fleet.Now()
	v.readings = slices.DeleteFunc(v.readings, func(r reading) bool { return now-r.at > plottedFor })
	latest := reading{now, v.fleet.Stats()}
	p := period{new(reading), &latest}
	for i := range v.readings {
		if age := now - v.readings[i].at; age >= judgedFor || i == 0 && age >= freshFor {
			p.from = &v.readings[i]
		}
	}
	if last := len(v.readings) - 1; last < 0 || now-v.readings[last].at >= time.Second {
		v.readings = append(v.readings, latest)
	}
	return p
}

// verdict puts the worst thing first.
func (v *fleetView) verdict(p period) (text string, bad bool) {
	s, over := p.to, "in the last "+timeText(p.to.at-p.from.at)
	p99, _ := p.lateness(0.99)
	switch {
	case s.at == 0:
		return "The fleet is not running yet.", true
	case s.OwedTicks > 0:
		return fmt.Sprintf("A match is hung, and %d ticks are owed.%s", s.OwedTicks, v.mostOwing()), true
	case p.dropped() > 0:
		return fmt.Sprintf("It dropped %d of %d ticks %s. Sort the matches by dropped ticks or by load to see whose.", p.dropped(), p.dropped()+p.ticks(), over), true
	case p.ticks() > 0 && p99 > punctual:
		return fmt.Sprintf("Its ticks are late: over 1%% began more than %s after they were due, %s.", timeText(punctual), over), true
	case s.Draining:
		return fmt.Sprintf("It is draining, and has %d matches left.", s.Loops), false
	case !v.fleet.HasRoom(takt.Rate{}, 0):
		return fmt.Sprintf("It has no room for more matches. It dropped no tick %s.", over), true
	case p.ticks() == 0:
		return fmt.Sprintf("It ran no tick %s, and has room.", over), false
	}
	return fmt.Sprintf("It keeps up: it dropped no tick %s, and has room.", over), false
}

func (v *fleetView) plot() (template.HTML, error) {
	var points []report.Point
	for i := 1; i < len(v.readings); i++ {
		if p := (period{&v.readings[i-1], &v.readings[i]}); p.ticks() > 0 {
			p99, _ := p.lateness(0.99)
			points = append(points, report.Point{Ago: v.readings[len(v.readings)-1].at - p.to.at, Value: p99})
		}
	}
	return report.PlotRecent("The lateness that 99% of ticks were within", plottedFor, points)
}

func (v *fleetView) render(w io.Writer, query url.Values) error {
	p := v.read()
	plot, err := v.plot()
	if err != nil {
		return err
	}
	s, room := p.to, 0.0
	if v.fleet.HasRoom(takt.Rate{}, 0) {
		room = max(s.MaxLoad-s.Load, 0)
	}
	verdict, bad := v.verdict(p)
	return templates().ExecuteTemplate(w, "fleet", fleetPage{
		Verdict: verdict, Bad: bad, Plot: plot, Incidents: v.incidents(nil), Table: v.table(query),
		Figures: [][2]string{
			{"load", fmt.Sprintf("%.2f", s.Load)}, {"room", fmt.Sprintf("%.2f", room)},
			{"matches", fmt.Sprint(s.Loops)}, {"asleep, paused", fmt.Sprintf("%d, %d", s.SleepingLoops, s.PausedLoops)},
			{"median lateness", p.latenessText(0.5)}, {"p99 lateness", p.latenessText(0.99)}, {"dropped in all", fmt.Sprint(s.DroppedTicks)},
		},
	})
}

type fleetPage struct {
	Verdict   string
	Bad       bool
	Figures   [][2]string
	Plot      template.HTML
	Incidents []incident
	Table     table
}

type incident struct {
	fleet.Incident
	Link link
	Ago  time.Duration
	Text string
}

// incidents returns the latest, of one match if that is not nil.
func (v *fleetView) incidents(of *fleet.Loop) (latest []incident) {
	const most, longestText = 5, 400
	now := v.fleet.Now()
	for _, i := range slices.Backward(v.fleet.Incidents()) {
		if (of == nil || i.Loop == of) && len(latest) < most {
			latest = append(latest, incident{i, linkTo(i.Loop), now - i.At, fmt.Sprintf("%.*s", longestText, i.Err)})
		}
	}
	return latest
}
