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
	"github.com/takt/takt/internal/report"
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
			return c.replayRecording(ctx, file, recording, stdout, stderr)
		}
	}

	times, err := c.readTimes(ctx, stderr)
	if err != nil {
		return err
	}
	frames := c.stepThrough(times)
	if err := c.checkFrames(ctx, frames); err != nil {
		return err
	}
	return c.tallyFrames(ctx, s.config(), frames, func() error { return nil }, stdout)
}

// readTimes returns the log's frame times, or none as soon as ctx ends. A read
// from a pipe cannot be cancelled, so it is left to end with the process.
func (c *simulateCommand) readTimes(ctx context.Context, stderr io.Writer) ([]time.Duration, error) {
	var (
		times    []time.Duration
		warnings []string
		err      error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		times, warnings, err = framelog.FrameTimes(c.Replay, c.Process)
	}()
	select {
	case <-ctx.Done():
		return nil, nil
	case <-done:
	}
	for _, warning := range warnings {
		fmt.Fprintln(stderr, "warning:", report.Printable(warning))
	}
	return times, err
}

// replayRecording reads file twice: through first to check its size, then to replay it.
func (c *simulateCommand) replayRecording(ctx context.Context, file io.ReadSeeker, first *capture.Reader, stdout, stderr io.Writer) error {
	if err := c.checkFrames(ctx, first.Replay()); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	recording, err := capture.NewReader(file)
	if err != nil {
		return fmt.Errorf("%q: %w", c.Replay, err)
	}
	return c.tallyFrames(ctx, recording.Config(), recording.Replay(), func() error {
		if recording.Truncated() {
			fmt.Fprintf(stderr, "warning: %q was cut off, and is replayed up to the cut\n", c.Replay)
		}
		if err := recording.Err(); err != nil {
			return fmt.Errorf("%q: %w", c.Replay, err)
		}
		return nil
	}, stdout)
}

// checkFrames refuses a replay that passes the size limit. It runs no ticks, so it is quick.
func (c *simulateCommand) checkFrames(ctx context.Context, frames iter.Seq2[takt.Frame, takt.Timing]) error {
	limit := c.newLimit()
	for frame := range frames {
		if err := limit.admit(&frame); err != nil || c.endsReplay(&frame) || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

func (c *simulateCommand) endsReplay(frame *takt.Frame) bool {
	return frame.UITime >= c.Scenario.duration(longestRun)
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
			timing.End = now + timing.Update + timing.Draw
			if !yield(frame, timing) {
				return
			}
		}
	}
}

func (c *simulateCommand) tallyFrames(ctx context.Context, cfg takt.Config, frames iter.Seq2[takt.Frame, takt.Timing],
	readErr func() error, stdout io.Writer,
) error {
	t, err := newTally(cfg, c.Scenario.Record, replayedTime)
	if err != nil {
		return err
	}
	for frame, timing := range frames {
		if !tallyTicks(ctx, t, &frame, &timing) {
			break
		}
		t.Observe(frame, timing)
		if c.endsReplay(&frame) {
			break
		}
	}
	if err := readErr(); err != nil {
		return errors.Join(err, t.close())
	}
	return errors.Join(t.summarise(t.last.UITime).write(stdout, c.Scenario.JSON), t.close())
}

// tallyTicks notes how late each of a frame's ticks began. It reports false if
// ctx ends first, since one frame can have millions.
func tallyTicks(ctx context.Context, t *tally, frame *takt.Frame, timing *takt.Timing) bool {
	start := timing.Start
	for tick := range frame.Ticks() {
		if ctx.Err() != nil {
			break
		}
		t.tickLate.Add(start - frame.Due(tick))
		start += timing.Update / time.Duration(frame.TickCount)
	}
	return ctx.Err() == nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
