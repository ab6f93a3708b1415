package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/takt/takt/internal/framelog"
	"github.com/takt/takt/internal/printable"
)

// unit says how a figure is written.
type unit struct {
	scale    figure
	decimals int
	suffix   string
}

func (u unit) format(f figure) string {
	if !f.known() {
		return "-"
	}
	return strconv.FormatFloat(float64(f*u.scale), 'f', u.decimals, 64) + u.suffix
}

// signed writes a difference. One that rounds to nothing has no sign.
func (u unit) signed(f figure) string {
	switch size := u.format(figure(math.Abs(float64(f)))); {
	case !f.known() || size == u.format(0):
		return size
	case f < 0:
		return "-" + size
	default:
		return "+" + size
	}
}

// exact writes enough digits to show on which side of a limit a figure lies.
func (u unit) exact(f figure) string {
	return strconv.FormatFloat(math.Round(float64(f*u.scale)*1e6)/1e6, 'f', -1, 64) + u.suffix
}

// figureRow is one line of the table, on the terminal and on the page.
type figureRow struct {
	label      string
	unit       unit
	of         func(*summary) figure
	definition string
}

// The rows that are referred to elsewhere.
const (
	labelFrames       = "frames"
	labelAverage      = "average"
	labelP99          = "p99"
	labelLongest      = "longest"
	labelLow          = "1% low"
	labelStutters     = "stutters"
	labelHeadroom     = "headroom"
	labelLate         = "late frames"
	labelToScreen     = "to screen median"
	labelDroppedTicks = "dropped ticks"
)

func figureRows() []figureRow {
	count, rate, millis := unit{1, 0, ""}, unit{1, 2, " fps"}, unit{1, 3, " ms"}
	loop := func(s *summary) *framelog.Loop { return cmp.Or(s.stream.Loop, &framelog.Loop{}) }
	return []figureRow{
		{labelFrames, count, func(s *summary) figure { return figure(s.Frames) }, ""},
		{"duration", unit{1, 2, " s"}, func(s *summary) figure { return s.Seconds }, ""},
		{"target", rate, func(s *summary) figure { return s.TargetFPS }, ""},
		{labelLate, count, func(s *summary) figure { return onlyIf(s.LateFrames != nil, figure(s.late())) }, ""},
		{labelAverage, rate, func(s *summary) figure { return s.AverageFPS }, ""},
		{"rendered", rate, func(s *summary) figure { return s.RenderedFPS }, "the frames that the game made, without generated ones"},
		{"median", millis, func(s *summary) figure { return s.P50 }, ""},
		{"p95", millis, func(s *summary) figure { return s.P95 }, ""},
		{labelP99, millis, func(s *summary) figure { return s.P99 }, ""},
		{"p99.9", millis, func(s *summary) figure { return s.P999 }, ""},
		{labelLongest, millis, func(s *summary) figure { return s.Max }, ""},
		{labelLow, rate, func(s *summary) figure { return s.Low1 }, "from the mean time of the slowest 1% of frames, as in FrameView"},
		{"0.1% low", rate, func(s *summary) figure { return s.Low01 }, "from the mean time of the slowest 0.1% of frames"},
		{"1% low by time", rate, func(s *summary) figure { return s.Low1ByTime }, "the frame at which the slowest add up to 1% of the time, as in CapFrameX"},
		{labelStutters, count, func(s *summary) figure { return figure(s.Stutters) }, "frames over 2.5 times the trailing average"},
		{"not displayed", count, func(s *summary) figure { return s.NotDisplayed }, ""},
		{"displayed p99", millis, func(s *summary) figure { return s.DisplayedP99 }, "of the time between displayed frames"},
		{"animation error", millis, func(s *summary) figure { return s.AnimationError }, "mean size of simulation step minus display step"},
		{"ticks", count, func(s *summary) figure { return s.Ticks }, ""},
		{labelDroppedTicks, count, func(s *summary) figure { return s.DroppedTicks }, ""},
		{"update p99", millis, func(s *summary) figure { return onlyIf(loop(s).Timed, s.UpdateP99) }, ""},
		{"draw p99", millis, func(s *summary) figure { return onlyIf(loop(s).DrawTimed, s.DrawP99) }, ""},
		{labelHeadroom, unit{100, 1, "%"}, func(s *summary) figure { return s.Headroom }, "1 - (mean cost of a tick x ticks a second + mean cost of a draw x frames a second); negative if ticks keep being dropped"},
		{labelToScreen, millis, func(s *summary) figure { return figure(s.ToScreenP50) }, "from a frame's start until it was shown"},
		{"to screen p99", millis, func(s *summary) figure { return figure(s.ToScreenP99) }, ""},
		{"refreshes", count, func(s *summary) figure { return figure(s.Refreshes) }, ""},
		{"missed refreshes", count, func(s *summary) figure { return figure(s.MissedRefreshes) }, "those with no new frame although one was planned"},
		{"lost frames", count, func(s *summary) figure { return onlyIf(s.LostFrames > 0, s.LostFrames) }, ""},
	}
}

func onlyIf(measured bool, f figure) figure {
	if !measured {
		return unknown()
	}
	return f
}

func rowLabelled(label string) figureRow {
	rows := figureRows()
	return rows[slices.IndexFunc(rows, func(r figureRow) bool { return r.label == label })]
}

// rowsFor leaves out the rows that none of streams has a figure for.
func rowsFor(streams []*summary) []figureRow {
	return slices.DeleteFunc(figureRows(), func(r figureRow) bool {
		return !slices.ContainsFunc(streams, func(s *summary) bool { return r.of(s).known() })
	})
}

// sideBySide is a line for each figure, with its label and a cell for each stream. Each
// after the first is followed by its difference from that.
func sideBySide(streams ...*summary) (grid [][]string) {
	for _, row := range rowsFor(streams) {
		line := []string{row.label}
		for i, s := range streams {
			line = append(line, row.unit.format(row.of(s)))
			if i > 0 {
				line = append(line, row.unit.signed(row.of(s)-row.of(streams[0])))
			}
		}
		grid = append(grid, line)
	}
	return grid
}

// brief is a header and then a line for each stream, with the chief figures.
func brief(streams []*summary) [][]string {
	grid := [][]string{{"process", "swap chain"}}
	for _, s := range streams {
		grid = append(grid, []string{s.name(), printable.Text(s.SwapChain)})
	}
	for _, label := range []string{labelFrames, labelAverage, labelP99, labelLow} {
		row := rowLabelled(label)
		grid[0] = append(grid[0], label)
		for i, s := range streams {
			grid[i+1] = append(grid[i+1], row.unit.format(row.of(s)))
		}
	}
	return grid
}

// definitions explains the figures shown that tools disagree on.
func definitions(streams []*summary) (lines []string) {
	for _, row := range rowsFor(streams) {
		if row.definition != "" {
			lines = append(lines, row.label+": "+row.definition)
		}
	}
	return lines
}
