package live

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/fleet"
)

// column is one figure of a match.
type column struct {
	Key, Title string
	rank       func(*fleet.LoopStats) float64
	text       func(*fleet.LoopStats) string
}

func timeColumn(key, title string, of func(*fleet.LoopStats) time.Duration) column {
	return column{key, title, func(s *fleet.LoopStats) float64 { return float64(of(s)) }, func(s *fleet.LoopStats) string {
		if of(s) == 0 {
			return "-"
		}
		return timeText(of(s))
	}}
}

func countColumn(key, title string, of func(*fleet.LoopStats) int64) column {
	return column{key, title, func(s *fleet.LoopStats) float64 { return float64(of(s)) }, func(s *fleet.LoopStats) string { return fmt.Sprint(of(s)) }}
}

var columns = []column{
	{"load", "load", func(s *fleet.LoopStats) float64 { return s.Load }, func(s *fleet.LoopStats) string { return fmt.Sprintf("%.2f%%", 100*s.Load) }},
	timeColumn("cost", "mean work", func(s *fleet.LoopStats) time.Duration { return s.Cost }),
	timeColumn("worst", "worst tick", func(s *fleet.LoopStats) time.Duration { return s.WorstTick.Took }),
	timeColumn("late", "mean wait", func(s *fleet.LoopStats) time.Duration { return s.Lateness }),
	countColumn("dropped", "drops in all", func(s *fleet.LoopStats) int64 { return s.DroppedTicks }),
	countColumn("owed", "owed", func(s *fleet.LoopStats) int64 { return s.OwedTicks }),
	timeColumn("hung", "hung for", func(s *fleet.LoopStats) time.Duration { return s.HungFor }),
}

// focus is the match whose link has the keyboard's focus. Its list must keep that link, however the order changes.
type focus struct {
	key     string
	pending bool
}

func focusIn(list string, query url.Values) focus {
	key, pending := strings.CutPrefix(query.Get("focus"), list+":")
	return focus{key, pending}
}

// take reports whether this is the first match of the focused name.
func (f *focus) take(name string) bool {
	taken := f.pending && keyOf(name) == f.key
	f.pending = f.pending && !taken
	return taken
}

// table keeps the first few of the matches that it is offered: those whose names hold the query's "search", in the order of its "sort".
type table struct {
	Columns     []column
	Sort        string
	Found, Have int

	search string
	rank   func(*fleet.LoopStats) float64 // nil to sort by name
	focus  focus

	first, focused []entry
}

type entry struct {
	fleet.LoopStats
	exact bool // its name is what was searched for
	rank  float64
}

const mostRows = 20

func newTable(query url.Values) *table {
	search := strings.ToLower(query.Get("search"))
	t := &table{Columns: columns, Sort: cmp.Or(query.Get("sort"), "load"), search: cmp.Or(strings.TrimSpace(search), search), focus: focusIn("matches", query)}
	if i := slices.IndexFunc(columns, func(c column) bool { return c.Key == t.Sort }); i >= 0 {
		t.rank = columns[i].rank
	}
	return t
}

func (t *table) offer(s *fleet.LoopStats) {
	t.Have++
	e := entry{LoopStats: *s}
	if t.search != "" {
		name := strings.ToLower(s.Loop.Name())
		if !strings.Contains(name, t.search) {
			return
		}
		e.exact = name == t.search || strings.TrimSpace(name) == t.search
	}
	t.Found++
	if t.rank != nil {
		e.rank = t.rank(s)
	}
	if t.focus.take(s.Loop.Name()) {
		t.focused = []entry{e}
	}
	place := len(t.first)
	for place > 0 && e.precedes(&t.first[place-1]) {
		place--
	}
	if place < mostRows {
		t.first = slices.Insert(t.first[:min(len(t.first), mostRows-1)], place, e)
	}
}

func (e *entry) precedes(other *entry) bool {
	switch {
	case e.exact != other.exact:
		return e.exact
	case e.rank != other.rank:
		return e.rank > other.rank
	}
	return e.Loop.Name() < other.Loop.Name()
}

type row struct {
	Link  link
	Cells []string
}

// Rows ends with the match that has the focus, if that is no longer among the first.
func (t *table) Rows() (rows []row) {
	shown := t.first
	if !slices.ContainsFunc(shown, func(e entry) bool { return keyOf(e.Loop.Name()) == t.focus.key }) {
		shown = slices.Concat(shown, t.focused)
	}
	for _, e := range shown {
		r := row{Link: linkTo(e.Loop.Name())}
		for _, c := range columns {
			r.Cells = append(r.Cells, c.text(&e.LoopStats))
		}
		rows = append(rows, r)
	}
	return rows
}
