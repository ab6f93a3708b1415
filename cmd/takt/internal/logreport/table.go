package logreport

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/takt/takt/internal/report"
)

const (
	// One table compares the first stream with at most this many others.
	othersAcross = 2
	// A heading may take widestName columns, or its share of widestHeadings if that is more.
	widestName, widestHeadings = 30, 80
	listedHitches              = 5
)

func (r *result) writeTable(w io.Writer) error {
	var out strings.Builder
	shown := report.Shown(r.files)
	names := report.FileNames(shown)
	if len(shown) > 1 {
		fmt.Fprintf(&out, "%s\n\n", comparison(shown))
	}
	for i, s := range shown {
		if len(shown) > 1 {
			fmt.Fprintf(&out, "%s: ", names[i])
		}
		fmt.Fprintf(&out, "%s\n\n", s.Verdict())
	}
	for next := 1; next == 1 || next < len(shown); next += othersAcross {
		end := min(next+othersAcross, len(shown))
		writeFigures(&out, slices.Concat(shown[:1], shown[next:end]), slices.Concat(names[:1], names[next:end]))
	}
	if len(shown) == 1 && (len(shown[0].Hitches) > 1 || len(shown[0].Hitches) == 1 && shown[0].Hitches[0].Source != "") {
		writeHitches(&out, shown[0])
	}
	if len(shown) == 1 {
		writeCauses(&out, shown[0].RepeatedCauses())
	}
	for _, file := range r.files {
		if len(file) > 1 {
			fmt.Fprintf(&out, "Other streams in %s (choose one with --process and --swap-chain)\n", report.Printable(file[0].File))
			writeGrid(&out, report.Brief(file[1:]), 2)
		}
	}
	for _, line := range report.Definitions(shown) {
		fmt.Fprintln(&out, line)
	}
	for i, c := range notices(r.checks) {
		if i == 0 {
			fmt.Fprintln(&out)
		}
		fmt.Fprintln(&out, c.Verdict, c.Message)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeFigures(out *strings.Builder, streams []*report.Summary, names []string) {
	var notes footnotes
	widest := max(widestName, widestHeadings/len(streams))
	files, processes := []string{"file"}, []string{"process"}
	for i, s := range streams {
		files, processes = append(files, notes.fit(names[i], widest)), append(processes, notes.fit(s.Name(), widest))
		if i > 0 {
			files, processes = append(files, "difference"), append(processes, "")
		}
	}
	grid := [][]string{files}
	if strings.Join(processes[1:], "") != "" {
		grid = append(grid, processes)
	}
	writeGrid(out, append(grid, report.SideBySide(streams...)...), 1)
	if len(notes) > 0 {
		fmt.Fprintf(out, "%s\n\n", strings.Join(notes, "\n"))
	}
}

func writeHitches(out *strings.Builder, s *report.Summary) {
	fmt.Fprintln(out, "Worst frames, by", s.TimesJudged())
	for _, w := range s.Hitches[:min(len(s.Hitches), listedHitches)] {
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("%8.1f ms at %7.2f s  frame %-7d %s", w.Time, w.At, w.Frame, w.Why()), " "))
		if w.Source != "" {
			fmt.Fprintf(out, "%41s%s\n", "", w.Where())
		}
	}
	fmt.Fprintln(out)
}

func writeCauses(out *strings.Builder, causes []report.CommonCause) {
	if len(causes) == 0 {
		return
	}
	fmt.Fprintln(out, "Late frames by cause")
	for _, c := range causes {
		fmt.Fprintf(out, "%8d, the longest %7.1f ms, %8.1f ms lost  %s\n", c.Frames, c.Worst.Time, c.Lost, c.Why)
	}
	fmt.Fprintln(out)
}

// footnotes are the names that are too wide to head a column. Shortening them
// instead could make two of them look the same.
type footnotes []string

// fit returns name, or the number of a new footnote that gives it.
func (f *footnotes) fit(name string, widest int) string {
	if textWidth(name) <= widest {
		return name
	}
	mark := fmt.Sprintf("[%d]", len(*f)+1)
	*f = append(*f, mark+" "+name)
	return mark
}

// writeGrid aligns the first textColumns to the left and the rest to the
// right, which text/tabwriter cannot mix.
func writeGrid(out *strings.Builder, grid [][]string, textColumns int) {
	widths := make([]int, len(grid[0]))
	for _, line := range grid {
		for i, cell := range line {
			widths[i] = max(widths[i], textWidth(cell))
		}
	}
	for _, line := range grid {
		cells := make([]string, len(line))
		for i, cell := range line {
			padding := strings.Repeat(" ", widths[i]-textWidth(cell))
			cells[i] = padding + cell
			if i < textColumns {
				cells[i] = cell + padding
			}
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	fmt.Fprintln(out)
}

// textWidth is the number of terminal columns that text takes.
func textWidth(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		case !unicode.Is(unicode.Mn, r):
			columns++
		}
	}
	return columns
}
