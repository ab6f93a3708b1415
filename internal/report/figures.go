package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/takt/takt/internal/report/timeline"
)

// unit says how a figure is written.
type unit struct {
	scale    Figure
	decimals int
	suffix   string
}

func (u unit) format(f Figure) string {
	if !f.Known() {
		return "-"
	}
	return strconv.FormatFloat(float64(f*u.scale), 'f', u.decimals, 64) + u.suffix
}

// signed writes a difference. One that rounds to nothing has no sign.
func (u unit) signed(f Figure) string {
	switch size := u.format(Figure(math.Abs(float64(f)))); {
	case !f.Known() || size == u.format(0):
		return size
	case f < 0:
		return "-" + size
	default:
		return "+" + size
	}
}

// Exact writes enough digits to show on which side of a limit a figure lies.
func (u unit) Exact(f Figure) string {
	return strconv.FormatFloat(math.Round(float64(f*u.scale)*1e6)/1e6, 'f', -1, 64) + u.suffix
}

// FigureRow is one line of the table, on the terminal and on the page.
type FigureRow struct {
	Label      string
	Unit       unit
	Of         func(*Summary) Figure
	definition string
}

// The rows that are referred to elsewhere.
const (
	LabelFrames       = "frames"
	LabelAverage      = "average"
	LabelP99          = "p99"
	LabelLongest      = "longest"
	LabelLow          = "1% low"
	LabelStutters     = "stutters"
	LabelHeadroom     = "headroom"
	LabelLate         = "late frames"
	LabelToScreen     = "to screen median"
	LabelDroppedTicks = "dropped ticks"
)

func figureRows() []FigureRow {
	count, rate, millis := unit{1, 0, ""}, unit{1, 2, " fps"}, unit{1, 3, " ms"}
	loop := func(s *Summary) *timeline.Loop { return cmp.Or(s.Stream.Loop, &timeline.Loop{}) }
	return []FigureRow{
		{LabelFrames, count, func(s *Summary) Figure { return Figure(s.Frames) }, ""},
		{"duration", unit{1, 2, " s"}, func(s *Summary) Figure { return s.Seconds }, ""},
		{"target", rate, func(s *Summary) Figure { return s.TargetFPS }, ""},
		{LabelLate, count, func(s *Summary) Figure { return onlyIf(s.LateFrames != nil, Figure(s.late())) }, ""},
		{LabelAverage, rate, func(s *Summary) Figure { return s.AverageFPS }, ""},
		{"rendered", rate, func(s *Summary) Figure { return s.RenderedFPS }, "the frames that the game made, without generated ones"},
		{"median", millis, func(s *Summary) Figure { return s.P50 }, ""},
		{"p95", millis, func(s *Summary) Figure { return s.P95 }, ""},
		{LabelP99, millis, func(s *Summary) Figure { return s.P99 }, ""},
		{"p99.9", millis, func(s *Summary) Figure { return s.P999 }, ""},
		{LabelLongest, millis, func(s *Summary) Figure { return s.Max }, ""},
		{LabelLow, rate, func(s *Summary) Figure { return s.Low1 }, "from the mean time of the slowest 1% of frames, as in FrameView"},
		{"0.1% low", rate, func(s *Summary) Figure { return s.Low01 }, "from the mean time of the slowest 0.1% of frames"},
		{"1% low by time", rate, func(s *Summary) Figure { return s.Low1ByTime }, "the frame at which the slowest add up to 1% of the time, as in CapFrameX"},
		{LabelStutters, count, func(s *Summary) Figure { return Figure(s.Stutters) }, "frames over 2.5 times the trailing average"},
		{"not displayed", count, func(s *Summary) Figure { return s.NotDisplayed }, ""},
		{"displayed p99", millis, func(s *Summary) Figure { return s.DisplayedP99 }, "of the time between displayed frames"},
		{"animation error", millis, func(s *Summary) Figure { return s.AnimationError }, "mean size of simulation step minus display step"},
		{"ticks", count, func(s *Summary) Figure { return s.Ticks }, ""},
		{LabelDroppedTicks, count, func(s *Summary) Figure { return s.DroppedTicks }, ""},
		{"update p99", millis, func(s *Summary) Figure { return onlyIf(loop(s).Timed, s.UpdateP99) }, ""},
		{"draw p99", millis, func(s *Summary) Figure { return onlyIf(loop(s).DrawTimed, s.DrawP99) }, ""},
		{LabelHeadroom, unit{100, 1, "%"}, func(s *Summary) Figure { return s.Headroom }, "1 - (mean cost of a tick x ticks a second + mean cost of a draw x frames a second); negative if ticks keep being dropped"},
		{LabelToScreen, millis, func(s *Summary) Figure { return Figure(s.ToScreenP50) }, "from a frame's start until it was shown"},
		{"to screen p99", millis, func(s *Summary) Figure { return Figure(s.ToScreenP99) }, ""},
		{"refreshes", count, func(s *Summary) Figure { return Figure(s.Refreshes) }, ""},
		{"missed refreshes", count, func(s *Summary) Figure { return Figure(s.MissedRefreshes) }, "those with no new frame although one was planned"},
		{"lost frames", count, func(s *Summary) Figure { return onlyIf(s.LostFrames > 0, s.LostFrames) }, ""},
	}
}

func onlyIf(measured bool, f Figure) Figure {
	if !measured {
		return Unknown()
	}
	return f
}

// RowLabelled returns the row with one of the Label constants.
func RowLabelled(label string) FigureRow {
	rows := figureRows()
	return rows[slices.IndexFunc(rows, func(r FigureRow) bool { return r.Label == label })]
}

// rowsFor leaves out the rows that none of streams has a figure for.
func rowsFor(streams []*Summary) []FigureRow {
	return slices.DeleteFunc(figureRows(), func(r FigureRow) bool {
		return !slices.ContainsFunc(streams, func(s *Summary) bool { return r.Of(s).Known() })
	})
}

// SideBySide is a line for each figure, with its label and a cell for each stream. Each
// stream after the first also has a cell for its difference from the first.
func SideBySide(streams ...*Summary) (grid [][]string) {
	for _, row := range rowsFor(streams) {
		line := []string{row.Label}
		for i, s := range streams {
			line = append(line, row.Unit.format(row.Of(s)))
			if i > 0 {
				line = append(line, row.Unit.signed(row.Of(s)-row.Of(streams[0])))
			}
		}
		grid = append(grid, line)
	}
	return grid
}

// Brief is a header and then a line for each stream, with the chief figures.
func Brief(streams []*Summary) [][]string {
	grid := [][]string{{"process", "swap chain"}}
	for _, s := range streams {
		grid = append(grid, []string{s.Name(), Printable(s.SwapChain)})
	}
	for _, label := range []string{LabelFrames, LabelAverage, LabelP99, LabelLow} {
		row := RowLabelled(label)
		grid[0] = append(grid[0], label)
		for i, s := range streams {
			grid[i+1] = append(grid[i+1], row.Unit.format(row.Of(s)))
		}
	}
	return grid
}

// Definitions explains the figures shown that tools disagree on.
func Definitions(streams []*Summary) (lines []string) {
	for _, row := range rowsFor(streams) {
		if row.definition != "" {
			lines = append(lines, row.Label+": "+row.definition)
		}
	}
	return lines
}
