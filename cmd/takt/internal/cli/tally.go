package cli

import (
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/stats"
)

// source is where a run's times come from.
type source uint8

const (
	realTime source = iota
	simulatedTime
	replayedTime
)

// tally observes a run for its summary, and records it if asked to.
type tally struct {
	cfg      takt.Config
	source   source
	monitor  *stats.Monitor
	recorder *capture.Recorder

	last          takt.Frame
	ui            destiny.UIClock
	uiMillis      int64 // by ui, without its wrap
	ticksPerFrame map[int]int64
	tickLate      measure.Histogram
	onTime        int64
	worked, spun  time.Duration
}

// lateCeiling is the longest lateness that a percentile can show.
const lateCeiling = time.Hour

func newTally(cfg takt.Config, recordTo string, from source) (*tally, error) {
	monitor, err := stats.New(stats.Config{IgnoreGC: from != realTime})
	if err != nil {
		return nil, err
	}
	t := &tally{
		cfg: cfg, source: from, monitor: monitor,
		ticksPerFrame: map[int]int64{0: 0, 1: 0}, tickLate: measure.NewHistogram(time.Nanosecond, lateCeiling),
	}
	if recordTo == "" {
		return t, nil
	}
	t.recorder, err = capture.Create(recordTo, capture.Config{Loop: cfg})
	if err != nil {
		return nil, err
	}
	t.recorder.Attach(takt.Source{Simulated: from != realTime}) // so that it waits for the disk; a replay has no loop to say so
	return t, nil
}

func (t *tally) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 { // a stepper's origin
		return
	}
	t.monitor.Observe(frame, timing)
	if t.recorder != nil {
		t.recorder.Observe(frame, timing)
	}
	t.last = frame
	t.ui.Add(frame.Delta)
	t.uiMillis += int64(t.ui.Added)
	t.ticksPerFrame[frame.TickCount]++
	t.worked += timing.Update + timing.Draw
	t.spun += timing.Spin
	if (timing.Start - timing.Deadline).Abs() <= engine.DestinyStartWithin {
		t.onTime++
	}
}

// close finishes the recording, if there is one.
func (t *tally) close() error {
	if t.recorder == nil {
		return nil
	}
	if err := t.recorder.Close(); err != nil {
		return fmt.Errorf("the recording is incomplete: %w", err)
	}
	return nil
}
