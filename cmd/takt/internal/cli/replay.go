package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/cmd/takt/internal/framelog"
	"github.com/takt/takt/cmd/takt/internal/printable"
)

// replay runs a log's frames. A recording runs as it was recorded, controls and
// all, unless a flag asks for another loop or other costs.
func (c *simulateCommand) replay(ctx context.Context, stdout, stderr io.Writer) error {
	s := &c.Scenario
	if sameFile(c.Replay, s.Record) {
		return usageError{fmt.Errorf("--record would overwrite %q, which --replay reads; want another file", s.Record)}
	}
	if info, err := os.Stat(c.Replay); err == nil && info.Mode().IsRegular() && !s.choosesLoop() && s.Update+s.Draw == 0 {
		file, err := os.Open(c.Replay)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // only read
		if recording, err := capture.NewReader(file); err == nil {
			return c.replayRecording(ctx, recording, stdout, stderr)
		}
	}

	times, warnings, err := framelog.FrameTimes(c.Replay, c.Process)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		fmt.Fprintln(stderr, "warning:", printable.Text(warning))
	}
	var total time.Duration
	for _, length := range times {
		total += length
	}
	if err := c.checkSize(min(total, s.duration(total)), float64(len(times))/max(total.Seconds(), 1e-6)); err != nil {
		return usageError{err}
	}
	return c.tallyFrames(ctx, s.config(), c.stepThrough(times), func() error { return nil }, stdout, stderr)
}

func (c *simulateCommand) replayRecording(ctx context.Context, recording *capture.Reader, stdout, stderr io.Writer) error {
	return c.tallyFrames(ctx, recording.Config(), recording.Replay(), func() error {
		if recording.Truncated() {
			fmt.Fprintf(stderr, "warning: %q was cut off, and is replayed up to the cut\n", c.Replay)
		}
		if err := recording.Err(); err != nil {
			return fmt.Errorf("%q: %w", c.Replay, err)
		}
		return nil
	}, stdout, stderr)
}

// stepThrough feeds frame times to a stepper. The costs count towards headroom,
// and cannot move a frame.
func (c *simulateCommand) stepThrough(times []time.Duration) iter.Seq2[takt.Frame, takt.Timing] {
	return func(yield func(takt.Frame, takt.Timing) bool) {
		s := &c.Scenario
		stepper, _, _ := s.stepper() // Validate has made one
		var now time.Duration
		for _, length := range times {
			now += length
			frame := stepper.Advance(now)
			timing := takt.Timing{
				Ready: now, Deadline: now, Start: now, Interval: frame.FrameRate.Interval(),
				Update: s.Update * time.Duration(frame.TickCount), Drawn: !frame.SkipDraw,
			}
			if timing.Drawn {
				timing.Draw = s.Draw
			}
			if timing.End = now + timing.Update + timing.Draw; !yield(frame, timing) {
				return
			}
		}
	}
}

func (c *simulateCommand) tallyFrames(ctx context.Context, cfg takt.Config, frames iter.Seq2[takt.Frame, takt.Timing],
	readErr func() error, stdout, stderr io.Writer,
) error {
	t, err := newTally(cfg, c.Scenario.Record, replayedTime)
	if err != nil {
		return err
	}
	for frame, timing := range frames {
		start := timing.Start
		for tick := range frame.Ticks() {
			t.tickLate.Add(start - frame.Due(tick))
			start += timing.Update / time.Duration(frame.TickCount)
		}
		if t.Observe(frame, timing); frame.UITime >= c.Scenario.duration(longestRun) || ctx.Err() != nil {
			break
		}
	}
	if err := readErr(); err != nil {
		return errors.Join(err, t.close(stderr))
	}
	return errors.Join(t.summarise(t.last.UITime).write(stdout, c.Scenario.JSON), t.close(stderr))
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
