package logreport

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/report"
	"github.com/takt/takt/internal/report/timeline"
)

// csvColumn is one of PresentMon's columns, written if the log has it.
type csvColumn struct {
	name string
	has  func(*timeline.Stream) bool
	cell func(s *timeline.Stream, frame int) string
}

func csvColumns() []csvColumn {
	recorded := func(s *timeline.Stream) bool { return s.Loop != nil }
	return []csvColumn{
		{
			"Dropped", func(s *timeline.Stream) bool { return s.Display.Dropped.Len() > 0 },
			func(s *timeline.Stream, i int) string {
				if s.Dropped(i) {
					return "1"
				}
				return "0"
			},
		},
		{
			"MsBetweenDisplayChange", func(s *timeline.Stream) bool { return s.Display.Times.Len() > 0 },
			func(s *timeline.Stream, i int) string { return csvOptionalMs(displayChange(s, i)) },
		},
		{
			"MsAnimationError", func(s *timeline.Stream) bool { return s.Display.AnimationErrors.Len() > 0 },
			func(s *timeline.Stream, i int) string {
				return csvOptionalMs(s.Display.AnimationErrors.At(s.Stored(i)))
			},
		},
		{"MsCPUBusy", recorded, func(s *timeline.Stream, i int) string {
			update, draw, _ := s.Loop.Parts.At(i).Spent()
			return csvMs(update + draw)
		}},
		{"MsInPresentAPI", recorded, func(s *timeline.Stream, i int) string {
			_, _, present := s.Loop.Parts.At(i).Spent()
			return csvMs(present)
		}},
	}
}

// displayChange returns the time since the last displayed frame. PresentMon 2 instead logs
// how long each frame stayed on screen, so there the value comes from the previous displayed frame.
func displayChange(s *timeline.Stream, frame int) time.Duration {
	if !s.Display.After {
		return s.Display.Times.At(s.Stored(frame))
	}
	for before := frame - 1; before >= 0 && !s.Dropped(frame); before-- {
		if !s.Dropped(before) {
			return s.Display.Times.At(s.Stored(before))
		}
	}
	return timeline.Missing
}

// writeCSV writes the streams of one file, which all have the same columns.
func (r *result) writeCSV(w io.Writer) error {
	columns := slices.DeleteFunc(csvColumns(), func(c csvColumn) bool { return !c.has(r.streams[0].Stream) })
	out := csv.NewWriter(w)
	record := []string{"Application", "ProcessID", "SwapChainAddress", "TimeInSeconds", "MsBetweenPresents"}
	for _, c := range columns {
		record = append(record, c.name)
	}
	if err := out.Write(record); err != nil {
		return err
	}
	for _, s := range r.streams {
		names := []string{csvText(s.Process), csvText(s.ProcessID), csvText(s.SwapChain)}
		for f := range s.Stream.Frames() {
			record = append(append(record[:0], names...), strconv.FormatFloat((f.At+f.Length).Seconds(), 'f', 7, 64), csvMs(f.Length))
			for _, c := range columns {
				record = append(record, c.cell(s.Stream, f.Index))
			}
			if err := out.Write(record); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

// csvText keeps a spreadsheet from taking a name for a formula, even one that
// splits the line at semicolons.
func csvText(name string) string {
	var b strings.Builder
	startsCell := true
	for _, r := range report.Printable(name) {
		if startsCell && strings.ContainsRune("=+-@", r) {
			b.WriteByte('\'')
		}
		startsCell = r == ';' || startsCell && (r == ' ' || r == '"')
		b.WriteRune(r)
	}
	return b.String()
}

func csvMs(d time.Duration) string {
	return strconv.FormatFloat(float64(report.Milliseconds(d)), 'f', 6, 64)
}

func csvOptionalMs(d time.Duration) string {
	if d == timeline.Missing {
		return "NA"
	}
	return strconv.FormatFloat(float64(report.Milliseconds(d)), 'f', -1, 64)
}
