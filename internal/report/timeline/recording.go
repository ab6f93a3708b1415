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
	"github.com/takt/takt/internal/measure"
)

// Loop is what a recording knows beyond frame times.
type Loop struct {
	Parts PartsList // one for each frame
	// UsualHz is the rate that most frames were meant to come at. NamedHz is the target that the user gave the recorder, or zero.
	UsualHz, NamedHz float64
	// Hosted is set under takt.PaceHost, where a frame's present is the host's time.
	Hosted bool
	// Timed is false if a Stepper's owner took no timings. DrawTimed is false if no draw was timed.
	Timed, DrawTimed bool
	// Panicked is the number of the frame in which the game panicked, if that was its last.
	Panicked int64
	// StuckIn is where the frame after the last was, if that frame never ended.
	StuckIn takt.Stack
}

// recording builds a stream from rows.
type recording struct {
	stream Stream
	cfg    takt.Config
	origin takt.Frame // has what the config says of every frame
	judge  measure.Judge

	lost            Gap
	rates           rateCounts
	first, previous int64 // the Index of the first row since the last gap, and of the latest
}

// judgedRow is a row and its record.
type judgedRow struct {
	capture.Row
	judged measure.Record
}

// ReadRecording reads a takt recording. The warnings say what the recording lacks.
func ReadRecording(text io.Reader) (stream *Stream, warnings []string, err error) {
	reader, err := capture.NewReader(text)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	return ReadRows(reader)
}

// ErrNoFrames is the error for a recording with no row.
var ErrNoFrames = errors.New("no frames: the recording ends before its first")

// ReadRows is ReadRecording for a recording that has been opened, or for a ring's latest frames.
func ReadRows(reader *capture.Reader) (stream *Stream, warnings []string, err error) {
	r := recording{cfg: reader.Config()}
	r.cfg.Observers = nil
	stepper, err := takt.NewStepper(r.cfg)
	if err != nil {
		return nil, nil, err
	}
	r.origin = stepper.Advance(0)
	r.stream.Loop = &Loop{NamedHz: reader.Target().Hz()}
	last, err := r.read(reader)
	if err != nil {
		return nil, nil, err
	}
	r.markLowerRates()

	if r.lost.Frames > 0 {
		warnings = append(warnings, fmt.Sprintf("%d frames were lost in recording, and are not in these figures", r.lost.Frames))
	}
	if measure.FindingsOf(last.Index, last.Timing.Findings).Panicked {
		r.stream.Loop.Panicked = last.Index
		warnings = append(warnings, fmt.Sprintf("the game panicked in its last frame, %d", last.Index))
	}
	silence := reader.Silence()
	if silence.Stuck {
		warnings = append(warnings, fmt.Sprintf("the game hung in frame %d, which is not in these figures", last.Index+1))
	} else if reader.Truncated() {
		warnings = append(warnings, fmt.Sprintf("the recording is cut short after frame %d, as by a crash or a full disk", last.Index))
	}
	if silence.Stuck || reader.Truncated() {
		r.stream.Loop.StuckIn = silence.Stack
		r.stream.AddGap(Gap{Kind: Unfinished, Before: r.stream.Len(), Length: min(silence.Length, MaxTotal)})
	}
	return &r.stream, warnings, nil
}

// read adds every row and returns the last. A frame time ends when the next frame starts, so
// each row is added once the next row has been read.
func (r *recording) read(reader *capture.Reader) (*judgedRow, error) {
	last, next := new(judgedRow), new(judgedRow)
	for row := range reader.Rows() {
		if last.Index == 0 && row.Index > 1 {
			lost := min(reader.Lost(), row.Index-1)
			r.stream.AddGap(Gap{Kind: Outside, Frames: row.Index - 1 - lost})
			r.lose(lost, 0)
		}
		next.Row = row
		if next.Target == 0 {
			r.completeOld(&next.Row, &last.Row)
		}
		next.judged = r.judge.Again(&next.Frame, next.Timing, next.Target, next.Cause)
		if last.Index > 0 {
			if err := r.add(last, next); err != nil {
				return nil, err
			}
		}
		last, next = next, last
	}
	switch {
	case reader.Err() != nil:
		return nil, errors.Unwrap(reader.Err())
	case last.Index == 0:
		return nil, ErrNoFrames
	}
	err := r.add(last, &judgedRow{judged: measure.Record{Late: r.judgeLast(last)}})
	r.lose(reader.Lost()-r.lost.Frames, 0)
	return last, err
}

// judgeLast rules on the last frame, which no frame follows. Its time may hold the program's
// shutdown, so it is judged as if the next frame had started the moment that its own work was done.
func (r *recording) judgeLast(last *judgedRow) measure.Late {
	t, next := &last.Timing, last.Frame
	done := t.Start + t.Update + t.Draw
	next.Index, next.Delta, next.Reset = last.Index+1, 0, false
	return r.judge.Again(&next, takt.Timing{Ready: done, Deadline: done, Start: done, End: done, Interval: t.Interval}, last.judged.Target, "").Late
}

// completeOld works out what the rows of earlier versions lack. They have no Cap, but a hosted loop
// that waited for a whole frame was keeping to one, which lasts for as long as the rate stays the same.
func (r *recording) completeOld(row, before *capture.Row) {
	row.TickSource = cmp.Or(row.TickSource, r.origin.TickSource)
	if row.Pacing != takt.PaceHost {
		return
	}
	t, interval := &row.Timing, row.FrameRate.Interval()
	heldBack := t.Deadline > t.Ready && t.Deadline-before.Timing.Deadline > interval-interval/10
	if row.Cap = r.origin.Cap; heldBack || before.Cap == interval || row.FrameRate == r.cfg.FrameRate {
		row.Cap = interval
	}
}

func (r *recording) lose(frames int64, length time.Duration) {
	if frames > 0 {
		length = min(max(length, 0), MaxTotal-r.lost.Length)
		r.lost.Frames, r.lost.Length = r.lost.Frames+frames, r.lost.Length+length
		r.stream.AddGap(Gap{Lost, r.stream.Len(), length, frames})
	}
}

// timed is false for a Stepper's owner who takes no timings.
func (row *judgedRow) timed() bool { return row.Timing.Start != 0 || row.Timing.End != 0 }

// frameTime runs from a frame's start to the next one's. Where that is unknown
// (at the end, before lost frames, or because the clock went back) it is the
// frame's own length, or the interval if the loop had time to wait.
func frameTime(row, next *judgedRow) time.Duration {
	t := &row.Timing
	switch {
	case !row.timed() && (row.Index > 1 || !next.timed()):
		return row.Delta
	case next.Index == row.Index+1 && next.Timing.Start >= t.Start:
		return max(next.Timing.Start-t.Start, 0)
	case t.Deadline > t.Ready:
		return max(t.End-t.Start, t.Interval, 0)
	}
	return max(t.End-t.Start, 0)
}

func (r *recording) add(row, next *judgedRow) error {
	if r.stream.Len() == MaxFrames {
		return fmt.Errorf("frame %d: over the limit of %d frames", row.Index, MaxFrames)
	}
	t, loop, length := &row.Timing, r.stream.Loop, frameTime(row, next)
	loop.Timed, loop.DrawTimed = loop.Timed || row.timed(), loop.DrawTimed || row.timed() && (t.Drawn || r.origin.SkipDraw)
	loop.Hosted = loop.Hosted || row.Pacing == takt.PaceHost
	// Without timings a frame time is the row's own delta, which comes before it.
	ending := row
	if next.Index == row.Index+1 && loop.Timed {
		ending = next
	}
	if n := &ending.Timing; row.Pacing == takt.PaceHost && ending == next { // a host may go on working after a late start's wait
		t.Present += max(n.Start-max(n.Ready, n.Deadline), 0)
	}
	parts := partsOf(row, length)
	if next.judged.Late.By > 0 {
		parts.edit().Late = new(next.judged.Late)
	} else if ending.Reset && (ending == next || !loop.Timed) {
		parts.Mark = Load
	}
	parts.States |= Forced.when(ending.Forced) | Last.when(loop.Timed && ending == row)
	if ending.judged.Target < row.judged.Target { // the judge holds a frame time to the longer target of its two ends
		ending = row
	}
	r.noteTarget(&parts, ending)
	loop.Parts.add(parts)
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

func partsOf(row *judgedRow, length time.Duration) Parts {
	t := &row.Timing
	parts := Parts{Ticks: int32(row.TickCount), States: statesOf(&row.Frame), tickLoad: float32(math.NaN())}
	if zones := measure.FindingsOf(row.Index, t.Findings).Zones; len(zones) > 0 || row.DroppedTicks > 0 {
		parts.rare = &Rare{DroppedTicks: row.DroppedTicks, Zones: zones}
		for i := range zones {
			zones[i].Start -= t.Start
		}
	}
	parts.setSpent(length, [...]time.Duration{t.Update, t.Draw, t.Present})
	if t.Interval > 0 {
		tickLoad, drawLoad := row.judged.Cost.Shares()
		parts.tickLoad, parts.drawLoad = float32(tickLoad), float32(drawLoad)
	}
	return parts
}

func statesOf(f *takt.Frame) State {
	return Paused.when(f.Paused) | Unfocused.when(f.Unfocused) | SlowMotion.when(f.Scale < 1) | FastForward.when(f.Scale > 1) |
		Forced.when(f.Forced) | Limited.when(f.Limited) | Behind.when(f.RunningSlowly && f.OwedTicks > 0)
}

func (s State) when(holds bool) State {
	if holds {
		return s
	}
	return 0
}
