package report

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/takt/takt/cmd/takt/internal/printable"
)

const (
	streamsAcross = 4
	// A heading may take widestName columns, or its share of widestHeadings if that is more.
	widestName, widestHeadings = 30, 80
)

func (r *result) writeTable(w io.Writer) error {
	var out strings.Builder
	longest := r.longest()
	names := fileNames(longest)
	for streams := range slices.Chunk(longest, streamsAcross) {
		var notes footnotes
		widest := max(widestName, widestHeadings/len(streams))
		files, processes := []string{"file"}, []string{"process"}
		for i, s := range streams {
			files, processes = append(files, notes.fit(names[i], widest)), append(processes, notes.fit(s.name(), widest))
		}
		names = names[len(streams):]
		grid := [][]string{files}
		if strings.Join(processes[1:], "") != "" {
			grid = append(grid, processes)
		}
		writeGrid(&out, append(grid, sideBySide(streams)...), 1)
		if len(notes) > 0 {
			fmt.Fprintf(&out, "%s\n\n", strings.Join(notes, "\n"))
		}
	}
	for _, file := range r.files {
		if len(file) > 1 {
			fmt.Fprintf(&out, "Other streams in %s (choose one with --process)\n", printable.Text(file[0].File))
			writeGrid(&out, brief(file[1:]), 2)
		}
	}
	for _, line := range definitions(longest) {
		fmt.Fprintln(&out, line)
	}
	for i, c := range digest(r.checks) {
		if i == 0 {
			fmt.Fprintln(&out)
		}
		fmt.Fprintln(&out, c.Verdict(), c.Message)
	}
	_, err := io.WriteString(w, out.String())
	return err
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

// Verdict is exported for the page's template.
func (c check) Verdict() string {
	if c.Passed {
		return "pass"
	}
	return "FAIL"
}

// fileNames gives each stream's file by its base name, or in full if the base
// names would not tell the files apart.
func fileNames(streams []*summary) []string {
	var bases, paths []string
	for _, s := range streams {
		bases, paths = append(bases, printable.Text(filepath.Base(s.File))), append(paths, printable.Text(s.File))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(bases)))) < len(bases) {
		return paths
	}
	return bases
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
			if cells[i] = padding + cell; i < textColumns {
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
