// Package liveview shows a running loop in a terminal. The loop only stores a few
// numbers; another goroutine does the drawing.
package liveview

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/cmd/takt/internal/progress"
	"github.com/takt/takt/internal/measure"
)

const (
	history     = 128 // frames
	chartHeight = 6
	labelWidth  = 10
	redrawEvery = 200 * time.Millisecond
	lineEvery   = time.Second
)

// View is a takt.Observer that remembers the latest frames.
type View struct {
	times    [history]atomic.Int64 // from one frame's start to the next
	late     [history]atomic.Int64
	count    atomic.Int64
	interval atomic.Int64
	previous time.Duration
}

// Observe notes a frame.
func (v *View) Observe(frame takt.Frame, t takt.Timing) {
	n, length := v.count.Load(), t.Start-v.previous
	if n == 0 {
		length = frame.Delta
	}
	v.previous = t.Start
	v.times[n%history].Store(int64(length))
	v.late[n%history].Store(int64(t.Start - t.Deadline))
	v.interval.Store(int64(t.Interval))
	v.count.Store(n + 1)
}

// Show draws the loop on out until ctx ends: as a chart if live is set and out is
// a terminal, and otherwise as a plain line each second.
func (v *View) Show(ctx context.Context, out io.Writer, loop *takt.Loop, live bool) {
	every := lineEvery
	if _, terminal := progress.Terminal(out); live && terminal {
		every = redrawEvery
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()

	erase := ""
	defer func() { fmt.Fprint(out, erase) }()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		times, late := v.recent(&v.times), v.recent(&v.late)
		lines := []string{status(loop, times, late)}
		if every == lineEvery {
			fmt.Fprintln(out, lines[0])
			continue
		}
		width, _ := progress.Terminal(out)
		lines = append(chart(times, time.Duration(v.interval.Load()), width-labelWidth-1), lines...)
		// One write, with wrapping off, so that nothing flickers and every line is one row.
		fmt.Fprint(out, erase+"\x1b[?7l"+strings.Join(lines, "\n")+"\x1b[?7h\n")
		erase = fmt.Sprintf("\r\x1b[%dA\x1b[J", len(lines))
	}
}

func (v *View) recent(ring *[history]atomic.Int64) (values []time.Duration) {
	for count, n := v.count.Load(), int64(0); n < min(count, history); n++ {
		values = append(values, time.Duration(ring[(max(count-history, 0)+n)%history].Load()))
	}
	return values
}

func status(loop *takt.Loop, times, late []time.Duration) string {
	frame := loop.Latest()
	text := fmt.Sprintf("%5.1f s  tick %d  frame %.2f ms  late %.1f µs  headroom %.0f%%", frame.UITime.Seconds(), frame.LastTick,
		measure.Median(times).Seconds()*1e3, measure.Median(late).Seconds()*1e6, 100*loop.Headroom())
	if frame.RunningSlowly {
		text += "  running slowly"
	}
	return text
}

// chart draws one column a frame, newest on the right. The top is a whole number
// of intervals, so the scale holds still while the loop is healthy.
func chart(times []time.Duration, interval time.Duration, width int) (rows []string) {
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	width = min(max(width, 1), history)
	times, interval = times[max(len(times)-width, 0):], max(interval, 1)
	top := 2 * interval
	if len(times) > 0 {
		top = max(top, (slices.Max(times)/interval+1)*interval)
	}
	for row := chartHeight - 1; row >= 0; row-- {
		var line strings.Builder
		if row%(chartHeight/2) == chartHeight/2-1 {
			fmt.Fprintf(&line, "%5.1f ms ┐", top.Seconds()*1e3*float64(row+1)/chartHeight)
		} else {
			line.WriteString(strings.Repeat(" ", labelWidth-1) + "│")
		}
		for _, length := range times {
			eighths := int(float64(length)/float64(top)*chartHeight*8 + 0.5)
			line.WriteRune(blocks[min(max(max(eighths, 1)-8*row, 0), 8)])
		}
		rows = append(rows, line.String())
	}
	return rows
}
