package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// Page is a self-contained HTML report of one or more files.
type Page struct {
	Files      [][]*Summary // each file's streams, longest first
	Comparison string       // which file is the smoothest; may be empty
	Checks     []Notice
	Warnings   []string
}

// Notice is the outcome of a gate. Verdict is "pass" or "FAIL".
type Notice struct{ Verdict, Message string }

// Shown returns each file's longest stream, without its loads and lower rates.
func Shown(files [][]*Summary) (streams []*Summary) {
	for _, file := range files {
		streams = append(streams, file[0].Unmarked)
	}
	return streams
}

// pageData is what page.html shows.
type pageData struct {
	Page
	Advice      []advice
	Streams     []pageStream
	Tables      []pageTable
	Definitions []string
	Percentiles *chart
	Logarithmic bool
}

type pageStream struct {
	File, Name    string
	Letter, Class string // the letter is empty if there is only one stream
	Span          string
	Verdict       measure.Verdict
	Times         string // the kind of time that is judged and plotted
	Plot          *chart
	GapKeys       []box
	Hitches       []WorstFrame
	HasCauses     bool
	Causes        []CommonCause
	CloseUps      []closeUp
	PartKeys      []string
	Others        [][]string
}

// pageTable is the figures of one stream, or of two with their difference. More would not fit a phone.
type pageTable struct {
	Heads []string
	Rows  [][]string
}

// Write writes the page.
func (page Page) Write(w io.Writer) error {
	shown := Shown(page.Files)
	across, down := sharedAxes(shown)
	p := pageData{
		Definitions: Definitions(shown), Percentiles: percentilePlot(shown, down), Logarithmic: down.logarithmic,
		Page: page, Advice: adviceFor(shown),
	}
	for i, name := range FileNames(shown) {
		s := newPageStream(shown[i], seriesClass(i), across, down)
		s.File = name
		if len(shown) > 1 {
			s.Letter = letter(i)
		}
		if others := page.Files[i][1:]; len(others) > 0 {
			s.Others = Brief(others)
		}
		p.Streams = append(p.Streams, s)
		if i > 0 {
			p.Tables = append(p.Tables, pageTable{[]string{letter(0), s.Letter, s.Letter + " − " + letter(0)}, SideBySide(shown[0], shown[i])})
		}
	}
	if len(shown) == 1 {
		p.Tables = []pageTable{{Rows: SideBySide(shown[0])}}
	}
	return templates().ExecuteTemplate(w, "page.html", p)
}

func newPageStream(s *Summary, class string, across, down axis) pageStream {
	p := pageStream{
		Name: s.Name(), Class: class, Span: s.span(), Verdict: s.Facts, Times: s.TimesJudged(),
		Plot: frameTimePlot(s, class, across, down), Hitches: s.Hitches, Causes: s.RepeatedCauses(), CloseUps: closeUps(s, class, mostCloseUps), PartKeys: partKeys(s),
		HasCauses: slices.ContainsFunc(s.Hitches, func(w WorstFrame) bool { return w.Why() != "" }),
	}
	for kind, style := range gapStyles {
		if style.name != "" && s.Stream.SumOf(timeline.GapKind(kind)).Kind != timeline.NoGap {
			p.GapKeys = append(p.GapKeys, box{Class: style.class, Title: style.name})
		}
	}
	return p
}

func partKeys(s *Summary) (names []string) {
	if loop := s.Stream.Loop; loop != nil && loop.Timed {
		for _, part := range Phases(0, &timeline.Parts{}, loop.Hosted) {
			names = append(names, part.Name)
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

// FileNames gives each stream's file by its base name, or in full if the base
// names would not tell the files apart. A file that is given twice is numbered.
func FileNames(streams []*Summary) []string {
	var bases, paths []string
	for _, s := range streams {
		bases, paths = append(bases, Printable(filepath.Base(s.File))), append(paths, Printable(s.File))
	}
	distinct := func(names []string) bool {
		return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
	}
	if distinct(bases) {
		return bases
	}
	for i, number := 0, !distinct(paths); number && i < len(paths); i++ {
		paths[i] += fmt.Sprintf(" (%d)", i+1)
	}
	return paths
}
