package report

import (
	"io"
	"slices"

	"github.com/takt/takt/internal/framelog"
)

// page is what page.html shows.
type page struct {
	Comparison  string
	Advice      []advice
	Streams     []pageStream
	Tables      []pageTable
	Definitions []string
	Percentiles *chart
	Logarithmic bool
	Checks      []check
	Warnings    []string
}

type pageStream struct {
	File, Name    string
	Letter, Class string // the letter is empty if there is only one stream
	Verdict       string
	Misses        bool
	Plot          *chart
	GapKeys       []box
	Hitches       []worstFrame
	HasCauses     bool
	Causes        []commonCause
	CloseUps      []closeUp
	PartKeys      []string
	Others        [][]string
}

// pageTable is the figures of one stream, or of two with their difference. More would not fit a phone.
type pageTable struct {
	Heads []string
	Rows  [][]string
}

func (r *result) writePage(w io.Writer) error {
	shown := r.shown()
	across, down := sharedAxes(shown)
	p := page{
		Definitions: definitions(shown), Percentiles: percentilePlot(shown, down), Logarithmic: down.logarithmic,
		Checks: digest(r.checks), Warnings: r.warnings,
	}
	p.Comparison, p.Advice = comparison(shown, fileNames(shown)), adviceFor(shown)
	for i, name := range fileNames(shown) {
		s := newPageStream(shown[i], seriesClass(i), across, down)
		s.File = name
		if len(shown) > 1 {
			s.Letter = letter(i)
		}
		if others := r.files[i][1:]; len(others) > 0 {
			s.Others = brief(others)
		}
		p.Streams = append(p.Streams, s)
		if i > 0 {
			p.Tables = append(p.Tables, pageTable{[]string{letter(0), s.Letter, s.Letter + " − " + letter(0)}, sideBySide(shown[0], shown[i])})
		}
	}
	if len(shown) == 1 {
		p.Tables = []pageTable{{Rows: sideBySide(shown[0])}}
	}
	return templates().ExecuteTemplate(w, "page.html", p)
}

func newPageStream(s *summary, class string, across, down axis) pageStream {
	p := pageStream{
		Name: s.name(), Class: class, Verdict: s.verdict(), Misses: s.misses(),
		Plot: frameTimePlot(s, class, across, down), Hitches: s.hitches, Causes: s.repeatedCauses(), CloseUps: closeUps(s, class, mostCloseUps), PartKeys: partKeys(s),
		HasCauses: slices.ContainsFunc(s.hitches, func(w worstFrame) bool { return w.Why() != "" }),
	}
	for _, kind := range []framelog.GapKind{framelog.Load, framelog.LowerRate, framelog.Lost} {
		if slices.ContainsFunc(p.Plot.Bands, func(band box) bool { return band.Class == gapClass(kind) }) {
			p.GapKeys = append(p.GapKeys, box{Class: gapClass(kind), Title: gapName(kind)})
		}
	}
	return p
}

func partKeys(s *summary) (names []string) {
	if loop := s.stream.Loop; loop != nil && loop.Timed {
		for _, part := range phases(0, &framelog.Parts{}, loop.Hosted) {
			names = append(names, part.name)
		}
	}
	return names
}

// letter returns A to Z, then AA and so on.
func letter(i int) string {
	last := string(rune('A' + i%26))
	if i < 26 {
		return last
	}
	return letter(i/26-1) + last
}
