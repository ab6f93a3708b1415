package live

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/fleet"
)

// matchList is every match's figures. It is read less often the more there are.
type matchList struct {
	all      []fleet.LoopStats
	goodTill time.Time
}

func (v *fleetView) everyMatch() []fleet.LoopStats {
	const eachMatch = 300 * time.Microsecond // so a fleet of 10,000 is read every 3 s
	list := &v.matches
	if time.Now().Before(list.goodTill) {
		return list.all
	}
	clear(list.all)
	list.all = list.all[:0]
	for _, l := range v.fleet.Loops() {
		list.all = append(list.all, l.Stats())
	}
	list.goodTill = time.Now().Add(time.Duration(len(list.all)) * eachMatch)
	return list.all
}

// mostOwing names the match that is owed most ticks, once the list has caught up with it.
func (v *fleetView) mostOwing() string {
	var most fleet.LoopStats
	for _, s := range v.everyMatch() {
		if s.OwedTicks > max(most.OwedTicks, 1) {
			most = s
		}
	}
	if most.Loop == nil {
		return ""
	}
	return fmt.Sprintf(" The most are owed to “%s”.", linkTo(most.Loop).Name)
}

// column is one figure of a match.
type column struct {
	Key, Title string
	rank       func(*fleet.LoopStats) float64
	text       func(*fleet.LoopStats) string
}

func timeColumn(key, title string, of func(*fleet.LoopStats) time.Duration) column {
	return column{key, title, func(s *fleet.LoopStats) float64 { return float64(of(s)) }, func(s *fleet.LoopStats) string { return timeText(of(s)) }}
}

func countColumn(key, title string, of func(*fleet.LoopStats) int64) column {
	return column{key, title, func(s *fleet.LoopStats) float64 { return float64(of(s)) }, func(s *fleet.LoopStats) string { return fmt.Sprint(of(s)) }}
}

func columns() []column {
	return []column{
		{"load", "load", func(s *fleet.LoopStats) float64 { return s.Load }, func(s *fleet.LoopStats) string { return fmt.Sprintf("%.2f%%", 100*s.Load) }},
		timeColumn("cost", "mean work", func(s *fleet.LoopStats) time.Duration { return s.Cost }),
		timeColumn("worst", "worst tick", func(s *fleet.LoopStats) time.Duration { return s.WorstTick.Took }),
		timeColumn("late", "late by", func(s *fleet.LoopStats) time.Duration { return s.Lateness }),
		countColumn("dropped", "dropped", func(s *fleet.LoopStats) int64 { return s.DroppedTicks }),
		countColumn("owed", "owed", func(s *fleet.LoopStats) int64 { return s.OwedTicks }),
	}
}

// link leads to a match's page. Names need not be unique, so it has the loop's address too.
type link struct{ Name, ID string }

func linkTo(l *fleet.Loop) link {
	const longest = 100
	return link{cmp.Or(fmt.Sprintf("%.*s", longest, l.Name()), "(no name)"), fmt.Sprintf("%p", l)}
}

type table struct {
	Columns     []column
	Sort        string
	Rows        []row
	Found, Have int
}

type row struct {
	Link  link
	Cells []string
}

// table has the first matches whose names hold the query's "search", in the order of its "sort".
func (v *fleetView) table(query url.Values) table {
	const most = 20
	all, search := v.everyMatch(), strings.ToLower(query.Get("search"))
	t := table{Columns: columns(), Sort: cmp.Or(query.Get("sort"), "load"), Have: len(all)}
	order := func(a, b *fleet.LoopStats) int { return cmp.Compare(a.Loop.Name(), b.Loop.Name()) }
	if i := slices.IndexFunc(t.Columns, func(c column) bool { return c.Key == t.Sort }); i >= 0 {
		order = func(a, b *fleet.LoopStats) int { return cmp.Compare(t.Columns[i].rank(b), t.Columns[i].rank(a)) }
	}
	var first []*fleet.LoopStats
	for i := range all {
		s := &all[i]
		if search != "" && !strings.Contains(strings.ToLower(s.Loop.Name()), search) {
			continue
		}
		t.Found++
		place := len(first)
		for place > 0 && order(s, first[place-1]) < 0 {
			place--
		}
		if place < most {
			first = slices.Insert(first[:min(len(first), most-1)], place, s)
		}
	}
	for _, s := range first {
		r := row{Link: linkTo(s.Loop)}
		for _, c := range t.Columns {
			r.Cells = append(r.Cells, c.text(s))
		}
		t.Rows = append(t.Rows, r)
	}
	return t
}

type matchPage struct {
	Name, Ended string
	Figures     [][2]string
	Incidents   []incident
}

// find looks among the incidents too, since a match that failed is no longer in the fleet.
func (v *fleetView) find(id, name string) *fleet.Loop {
	loops := v.fleet.Loops()
	for _, i := range v.fleet.Incidents() {
		loops = append(loops, i.Loop)
	}
	for _, l := range loops {
		if (strings.HasPrefix(l.Name(), name) || l.Name() == "") && linkTo(l) == (link{name, id}) {
			return l
		}
	}
	return nil
}

func (v *fleetView) renderMatch(w io.Writer, query url.Values) error {
	l := v.find(query.Get("match"), query.Get("name"))
	if l == nil {
		return templates().ExecuteTemplate(w, "notice", "That match is no longer in the fleet.")
	}
	s := l.Stats()
	p := matchPage{Name: linkTo(l).Name, Incidents: v.incidents(l), Figures: [][2]string{{"tick", fmt.Sprint(l.LastTick().Index)}}}
	if err := l.Err(); err != nil {
		p.Ended = fmt.Sprintf("It has stopped: %.400s", err)
	}
	for _, c := range columns() {
		p.Figures = append(p.Figures, [2]string{c.Title, c.text(&s)})
	}
	p.Figures = append(p.Figures, [2]string{"blocked", timeText(s.Blocked)}, [2]string{"refused calls", fmt.Sprint(s.RefusedCalls)})
	if worst := s.WorstTick; worst.Took > 0 {
		p.Figures = append(p.Figures, [2]string{"the worst was", fmt.Sprintf("tick %d, %s ago", worst.Index, timeText(v.fleet.Now()-worst.At))})
	}
	if zone := s.WorstTick.Zone; zone != "" {
		p.Figures = append(p.Figures, [2]string{"in zone", zone})
	}
	return templates().ExecuteTemplate(w, "match", p)
}
