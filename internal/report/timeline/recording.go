package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
)

// Loop is what a recording knows beyond frame times.
type Loop struct {
	Parts PartsList // parallel to Times
	// TargetHz is the rate that most frames were meant to come at. ByHost is set if that is only what a host gave them.
	TargetHz float64
	ByHost   bool
	// Hosted is set under takt.PaceHost, where Present is the host's time.
	Hosted bool
	// Paused is set if the game was paused in the last frame.
	Paused bool
	// Timed is false if a Stepper's owner took no timings. DrawTimed is false if no draw was timed.
	Timed, DrawTimed bool
}

// recording builds a stream from rows.
type recording struct {
	stream Stream
	cfg    takt.Config
	server bool
	source takt.TickSource
	judge  measure.Judge
	// collected stands in for the garbage collector, which only the recorder could ask.
	collected       bool
	lost            Gap
	rates           map[float64]int
	first, previous int64 // the Index of the first row since the last gap, and of the latest
}

func (r *recording) Cost(time.Duration) time.Duration {
	if r.collected {
		return math.MaxInt64
	}
	return -1
}

func (*recording) Settle() {}

// ReadRecording reads a takt recording. The warnings say what the recording lacks.
func ReadRecording(text io.Reader) (stream *Stream, warnings []string, err error) {
	reader, err := capture.NewReader(text)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	stepper, err := takt.NewStepper(reader.Config())
	if err != nil {
		return nil, nil, err
	}
	origin := stepper.Advance(0)
	r := recording{cfg: reader.Config(), server: origin.SkipDraw, source: origin.TickSource, rates: map[float64]int{}}
	r.stream.Loop = &Loop{Hosted: r.cfg.Pacing == takt.PaceHost}
	last, err := r.read(reader)
	if err != nil {
		return nil, nil, err
	}
	r.findTarget()
	r.stream.Loop.Paused = last.Paused

	if r.lost.Frames > 0 {
		warnings = append(warnings, fmt.Sprintf("%d frames were lost in recording, and are not in these figures", r.lost.Frames))
	}
	if measure.FindingsOf(last.Index, last.Timing.Findings).Panicked {
		warnings = append(warnings, fmt.Sprintf("the game panicked in its last frame, %d", last.Index))
	}
	if reader.Truncated() {
		warnings = append(warnings, fmt.Sprintf("the recording is cut short after frame %d, as by a crash or a full disk", last.Index))
	}
	return &r.stream, warnings, nil
}

// read adds every row and returns the last. A frame time ends when the next frame starts, so
// each row is added once the next row has been read.
func (r *recording) read(reader *capture.Reader) (last capture.Row, err error) {
	for row := range reader.Rows() {
		if last.Index == 0 && row.Index > 1 {
			lost := min(reader.Lost(), row.Index-1)
			r.stream.AddGap(Gap{Kind: Outside, Frames: row.Index - 1 - lost})
			r.lose(lost, 0)
		}
		if late := r.verdictOn(&row, &last); last.Index > 0 {
			if err := r.add(&last, &row, late); err != nil {
				return last, err
			}
		}
		last = row
	}
	switch {
	case reader.Err() != nil:
		return last, errors.Unwrap(reader.Err())
	case last.Index == 0:
		return last, errors.New("no frames: the recording ends before its first")
	}
	err = r.add(&last, &capture.Row{}, measure.Late{})
	r.lose(reader.Lost()-r.lost.Frames, 0)
	return last, err
}

func (r *recording) lose(frames int64, length time.Duration) {
	if frames > 0 {
		length = min(max(length, 0), MaxTotal-r.lost.Length)
		r.lost.Frames, r.lost.Length = r.lost.Frames+frames, r.lost.Length+length
		r.stream.AddGap(Gap{Lost, r.stream.Len(), length, frames})
	}
}

func (r *recording) verdictOn(row, previous *capture.Row) measure.Late {
	if row.Index != previous.Index+1 || previous.Index == 0 {
		r.judge = measure.Judge{GC: r}
	}
	r.collected = row.Cause == measure.GC.String()
	frame := takt.Frame{Index: row.Index, Delta: row.Delta, LastTick: row.LastTick, TickCount: row.TickCount, FrameRate: row.FrameRate, Forced: row.Forced, Reset: row.Reset}
	frame.Pacing = row.Pacing
	timing := row.Timing
	return r.judge.Next(&frame, &timing)
}

// timed is false for a Stepper's owner who takes no timings.
func timed(row *capture.Row) bool { return row.Timing.Start != 0 || row.Timing.End != 0 }

// frameTime runs from a frame's start to the next one's. Where that is unknown
// (at the end, before lost frames, or because the clock went back) it is the
// frame's own length, or the interval if the loop had time to wait.
func frameTime(row, next *capture.Row) time.Duration {
	t := &row.Timing
	switch {
	case !timed(row) && (row.Index > 1 || !timed(next)):
		return row.Delta
	case next.Index == row.Index+1 && next.Timing.Start >= t.Start:
		return max(next.Timing.Start-t.Start, 0)
	case t.Deadline > t.Ready:
		return max(t.End-t.Start, t.Interval, 0)
	}
	return max(t.End-t.Start, 0)
}

func (r *recording) add(row, next *capture.Row, late measure.Late) error {
	if r.stream.Len() == MaxFrames {
		return fmt.Errorf("frame %d: over the limit of %d frames", row.Index, MaxFrames)
	}
	t, loop, length := &row.Timing, r.stream.Loop, frameTime(row, next)
	parts := r.partsOf(row, length)
	loop.Timed, loop.DrawTimed = loop.Timed || timed(row), loop.DrawTimed || timed(row) && (t.Drawn || r.server)
	// Without timings a frame time is the row's own delta, which comes before it.
	ending := row
	if next.Index == row.Index+1 && loop.Timed {
		ending = next
	}
	if late.By > 0 {
		parts.edit().Late = new(late)
	} else if ending.Reset && (ending == next || !loop.Timed) {
		parts.Mark = Load
	}
	r.noteRate(&parts, row, ending)
	loop.Parts.add(parts)
	loop.Hosted = loop.Hosted || row.Pacing == takt.PaceHost
	r.noteShown(row.Index, measure.FindingsOf(row.Index, t.Findings).Shown)
	if err := r.stream.Add(length); err != nil {
		return err
	}
	r.lose(next.Index-row.Index-1, cmp.Or(next.Timing.Start-t.Start, next.Stamp-next.Delta-row.Stamp+length)-length)
	return nil
}

// noteShown moves each show report from the row that carried it to the frame that was shown,
// so that leaving a frame out also leaves out its report.
func (r *recording) noteShown(index int64, reports []takt.Shown) {
	if index != r.previous+1 || r.first == 0 {
		r.first = index
	}
	r.previous = index
	for _, shown := range reports {
		if parts := &r.stream.Loop.Parts; shown.Frame >= r.first && shown.Frame <= index {
			parts.At(parts.Len() - 1 - int(index-shown.Frame)).edit().Shown = shown
		}
	}
}

func (r *recording) partsOf(row *capture.Row, length time.Duration) Parts {
	t := &row.Timing
	take := func(part time.Duration) time.Duration {
		part = min(max(part, 0), length)
		length -= part
		return part
	}
	parts := Parts{
		Update: take(t.Update), Draw: take(t.Draw), Present: take(t.Present),
		Ticks: int32(row.TickCount), tickLoad: math.NaN(),
	}
	if zones := measure.FindingsOf(row.Index, t.Findings).Zones; len(zones) > 0 || row.DroppedTicks > 0 {
		parts.rare = &Rare{DroppedTicks: row.DroppedTicks, Zones: zones}
		for i := range zones {
			zones[i].Start -= t.Start
		}
	}
	if t.Interval > 0 {
		cost := engine.FrameCost{
			TickSource: engine.TickSource(r.source), Scale: row.Scale, Step: row.TickRate.Interval(), Interval: t.Interval,
			Ticks: row.TickCount, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: r.server && !row.Forced,
		}
		parts.tickLoad, parts.drawLoad = cost.Shares()
	}
	return parts
}

// noteRate takes the lower of the rates at a frame time's two ends, as the monitor does.
func (r *recording) noteRate(parts *Parts, row, ending *capture.Row) {
	hzOf := func(row *capture.Row) float64 {
		if interval := row.Timing.Interval; interval > 0 && (interval-row.FrameRate.Interval()).Abs() > 1 {
			return math.Max(math.Round(100/interval.Seconds())/100, 0.0001) // a display's
		}
		return row.FrameRate.Hz()
	}
	hz, unfocused := min(hzOf(row), hzOf(ending)), cmp.Or(r.cfg.Unfocused.FrameRate, takt.Hz(10)).Hz()
	parts.hz, parts.chosen = float32(hz), row.Pacing != takt.PaceHost || hz == r.cfg.FrameRate.Hz() || heldBack(row, ending, hz)
	r.rates[hz]++
	if parts.chosen && hz == unfocused && hz < cmp.Or(r.cfg.FrameRate, r.cfg.TickRate, takt.Hz(60)).Hz() {
		r.rates[hz] = 0 // however long the window was left, that was not the game's target
	}
}

// heldBack reports whether the loop's own wait, not the host, kept a frame to that rate.
func heldBack(row, ending *capture.Row, hz float64) bool {
	t := &ending.Timing
	return t.Deadline > t.Ready && (t.Deadline-row.Timing.Deadline).Seconds()*hz > 0.9
}

// findTarget takes the commonest rate as the target, and marks the frames that were on time at a lower rate.
func (r *recording) findTarget() {
	loop, most := r.stream.Loop, -1
	for hz, count := range r.rates {
		if count > most || count == most && hz > loop.TargetHz {
			loop.TargetHz, most = hz, count
		}
	}
	// A search for the refreshes holds a frame back now and then, so a few such frames do not make the rate the game's choice.
	var atTarget, chosen int
	for _, p := range loop.Parts.All {
		if p.hz == float32(loop.TargetHz) {
			atTarget++
			if p.chosen {
				chosen++
			}
		}
	}
	loop.ByHost = 2*chosen <= atTarget
	for i, p := range loop.Parts.All {
		interval := time.Duration(1e9 / float64(p.hz))
		onTime := p.Rare().Late == nil && (loop.Timed || r.stream.Time(i) <= interval+measure.Tolerance(interval))
		if p.Mark == NoGap && p.chosen && onTime && float64(p.hz) < 0.95*loop.TargetHz {
			p.Mark = LowerRate
		}
	}
}
