package framelog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"time"
	"unique"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/probe"
	"github.com/takt/takt/internal/quirk"
)

// Loop is what a recording knows beyond frame times.
type Loop struct {
	Parts               []Parts // parallel to Times
	Zones               []Zone  // in order of frame
	Ticks, DroppedTicks int64
	LostFrames          int64
	// Hosted is set under takt.PaceHost, where Present is the host's time.
	Hosted bool
	// Headroom is takt.Loop.Headroom over the whole run, or NaN without timings.
	Headroom float64
}

// Parts divides a frame time, in this order. What they leave over was waiting.
type Parts struct {
	Update, Draw, Present time.Duration
	Ticks, DroppedTicks   int32 // saturating
}

// Zone is a named span of a frame. Its name comes from the file, so it needs escaping.
type Zone struct {
	Frame          int // an index of Times
	Name           string
	Offset, Length time.Duration
}

func isRecording(r *bufio.Reader) bool {
	const mark = "# takt recording"
	head, _ := r.Peek(len(mark)) // An error comes again at the next read.
	return bytes.Equal(head, []byte(mark))
}

// recording builds a stream from rows.
type recording struct {
	stream  Stream
	server  bool
	missing int64
	demand  headroom.Demand
	load    headroom.Load
}

func readRecording(name string, r *bufio.Reader) (*Log, error) {
	reader, err := capture.NewReader(r)
	if err != nil {
		return nil, fileError(name, errors.Unwrap(err))
	}
	stepper, err := takt.NewStepper(reader.Config())
	if err != nil {
		return nil, fileError(name, err)
	}
	origin := stepper.Advance(0)
	rec := recording{stream: Stream{Loop: &Loop{Hosted: reader.Config().Pacing == takt.PaceHost}}, server: origin.SkipDraw, demand: quirk.OfFrame(&origin.Quirks).Demand}
	var last capture.Row
	for row := range reader.Rows() {
		if last.Index > 0 {
			rec.missing += min(max(row.Index-last.Index-1, 0), math.MaxInt32)
			if err := rec.add(&last, frameTime(&last, &row)); err != nil {
				return nil, fileError(name, err)
			}
		}
		last = row
	}
	switch {
	case reader.Err() != nil:
		return nil, fileError(name, errors.Unwrap(reader.Err()))
	case last.Index == 0:
		return nil, fileError(name, errors.New("no frames: the recording ends before its first"))
	}
	if err := rec.add(&last, frameTime(&last, &capture.Row{})); err != nil {
		return nil, fileError(name, err)
	}

	log := &Log{Format: Recording, Streams: []*Stream{&rec.stream}}
	loop := rec.stream.Loop
	loop.LostFrames, loop.Headroom = max(reader.Lost(), rec.missing), rec.headroom()
	if loop.LostFrames > 0 {
		log.Warnings = append(log.Warnings, fmt.Sprintf("%s: %d frames were lost in recording, and are not in these figures", name, loop.LostFrames))
	}
	if reader.Truncated() {
		log.Warnings = append(log.Warnings, fmt.Sprintf("%s: the recording is cut short after frame %d, as by a crash or a full disk", name, last.Index))
	}
	return log, nil
}

// frameTime runs from a frame's start to the next one's. Where that is unknown
// (at the end, before lost frames, or because the clock went back) it is the
// frame's own length, or the interval if the loop had time to wait.
func frameTime(row, next *capture.Row) time.Duration {
	t := &row.Timing
	switch {
	case t.Start == 0 && t.End == 0: // A Stepper's owner need not take timings.
		return row.Delta
	case next.Index == row.Index+1 && next.Timing.Start >= t.Start:
		return max(next.Timing.Start-t.Start, 0)
	case t.Deadline > t.Ready:
		return max(t.End-t.Start, t.Interval, 0)
	}
	return max(t.End-t.Start, 0)
}

func (r *recording) add(row *capture.Row, length time.Duration) error {
	if len(r.stream.Times) == maxLines {
		return fmt.Errorf("frame %d: over the limit of %d frames", row.Index, maxLines)
	}
	t, loop := &row.Timing, r.stream.Loop
	left := length
	take := func(part time.Duration) time.Duration {
		part = min(max(part, 0), left)
		left -= part
		return part
	}
	loop.Parts = append(loop.Parts, Parts{
		Update: take(t.Update), Draw: take(t.Draw), Present: take(t.Present),
		Ticks: int32(row.TickCount), DroppedTicks: int32(min(row.DroppedTicks, math.MaxInt32)),
	})
	for _, zone := range probe.Open(t.Quirks, row.Index).Zones {
		loop.Zones = append(loop.Zones, Zone{len(r.stream.Times), unique.Make(zone.Name).Value(), zone.Start - t.Start, zone.Length})
	}
	loop.Ticks += int64(row.TickCount)
	loop.DroppedTicks += min(row.DroppedTicks, math.MaxInt64-loop.DroppedTicks)

	if t.Interval > 0 {
		cost := headroom.Frame{
			Demand: r.demand, Scale: row.Scale, Step: row.TickRate.Interval(), Interval: t.Interval,
			Ticks: row.TickCount, Update: t.Update, Draw: t.Draw, Drawn: t.Drawn, Server: r.server && !row.Forced,
		}
		r.load.Add(cost.Load())
	}
	return r.stream.add(length)
}

func (r *recording) headroom() float64 {
	if !r.load.Measured() {
		return math.NaN()
	}
	return r.load.Headroom()
}
