package capture

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// Replay yields the frames that the game saw, with their recorded timings. It does not wait
// between them. In each, [Reader.Input] gives the inputs back, and [Reader.Verify] checks
// the game. A recording replays under the rules of the release that made it.
//
// Every frame is checked against the recording. Replay stops with an error if the ticks
// differ, and at lost frames or input, beyond which the state is unknown. It must begin
// at the first row.
func (r *Reader) Replay() iter.Seq2[takt.Frame, takt.Timing] {
	return func(yield func(takt.Frame, takt.Timing) bool) {
		p, err := newPlayer(r.config, r.version)
		if r.index > 0 {
			err = errors.New("cannot replay, as rows have been read already; want a new Reader")
		}
		var row Row
		for err == nil && r.next(&row) {
			err = p.play(&row, r.lost)
			if err == nil {
				err = r.checkNotes(&row, &p.frame)
			}
			if err == nil && !yield(p.frame, row.Timing) {
				return
			}
		}
		if err == nil && r.lost > 0 {
			err = fmt.Errorf("cannot replay further: the last %d frames were lost", r.lost)
		}
		if err != nil {
			r.fail(err)
		}
	}
}

// ReplayPaced is [Reader.Replay] at the recorded pace, hitches included, so that a
// person can watch. If ctx ends it stops, and [Reader.Err] wraps the context's error.
func (r *Reader) ReplayPaced(ctx context.Context) iter.Seq2[takt.Frame, takt.Timing] {
	return func(yield func(takt.Frame, takt.Timing) bool) {
		system := clock.NewSystem()
		defer system.Close() //nolint:errcheck // only a timer: nothing can be lost
		defer context.AfterFunc(ctx, system.Wake)()
		due := system.Now()
		for frame, timing := range r.Replay() {
			// After a stall of its own, such as a breakpoint, it goes on from now.
			const mostBehind = 250 * time.Millisecond
			due = max(wide.Add(due, frame.Delta), system.Now()-mostBehind)
			for reached := false; !reached && ctx.Err() == nil; {
				reached = system.Sleep(due)
			}
			if err := ctx.Err(); err != nil {
				r.fail(err)
				return
			}
			if !yield(frame, timing) {
				return
			}
		}
	}
}

func (r *Reader) checkNotes(row *Row, f *takt.Frame) error {
	if row.inputLost {
		return fmt.Errorf("cannot replay further: some input of frame %d was lost", row.Index)
	}
	if tick, found := r.notes.strayTick(f.LastTick-int64(f.TickCount)+1, f.LastTick); found {
		return fmt.Errorf("cannot replay further: frame %d has an input or a checksum for tick %d, which is not one of its own", row.Index, tick)
	}
	return nil
}

type player struct {
	stepper  *takt.Stepper
	forceOne atomic.Bool
	replay   quirk.Replay
	frame    takt.Frame // the latest
	midGame  bool
	fits     bool // the loop had a MinFrameRate
	now      time.Duration
}

func newPlayer(cfg takt.Config, version int) (p *player, err error) {
	p = &player{replay: quirk.Replay{Version1: version == 1}, fits: cfg.MinFrameRate != takt.Rate{}}
	quirks := quirk.Of(&cfg.Quirks)
	quirks.ForceOneTick, quirks.Replay = &p.forceOne, &p.replay
	p.stepper, err = takt.NewStepper(cfg)
	if err != nil {
		return nil, err
	}
	p.stepper.Advance(0)
	return p, nil
}

// play takes the number of frames marked as lost so far.
func (p *player) play(row *Row, lost int64) error {
	next := p.frame.Index + 1
	if next == 1 && row.hasState && lost == 0 {
		p.midGame, next = true, row.Index
	}
	if row.Index != next {
		return fmt.Errorf("cannot replay further: frame %d is missing, and the next is %d", next, row.Index)
	}
	if !p.midGame {
		return p.step(row)
	}
	err := row.checkFollows(&p.frame)
	p.frame = row.frame()
	return err
}

func (p *player) step(row *Row) error {
	if err := p.setControls(row); err != nil {
		return err
	}
	// Deltas, not stamps: they already hold what the stepper made of a faulty clock.
	p.now += row.Delta
	frame := p.stepper.Advance(p.now)
	if frame.TickCount != row.TickCount || frame.DroppedTicks != row.DroppedTicks {
		return fmt.Errorf("frame %d replays with %d ticks and %d dropped, but had %d and %d: was Config.Loop the config of the recorded loop?",
			row.Index, frame.TickCount, frame.DroppedTicks, row.TickCount, row.DroppedTicks)
	}
	// A Loop decides these two from its pacing, of which a stepper knows nothing.
	frame.RunningSlowly, frame.SkipDraw = row.runningSlowly, row.skipDraw
	frame.Stamp = row.Stamp
	p.frame = frame
	return nil
}

// setControls restores the controls and the loop's conditions, which are all that a
// frame depends on. A ramp, or several scales at once, is just their product.
func (p *player) setControls(row *Row) error {
	s := p.stepper
	p.forceOne.Store(row.forcedOne)
	p.replay.Gap, p.replay.Frozen, p.replay.Fit = row.gap, row.frozen, 0
	if p.fits && row.DroppedTicks > 0 {
		p.replay.Fit = int64(row.TickCount)
	}
	if row.Reset {
		s.Reset()
	}
	s.Resume()
	if row.Paused {
		s.Pause()
	}
	if !p.replay.Version1 {
		_ = s.SetPacing(row.Pacing) // the reader has checked it
	}
	s.SetTickLimit(math.MaxInt64)
	if row.limited {
		s.SetTickLimit(row.limit)
	}
	var err error
	switch {
	case row.Forced && row.TickCount > 1:
		err = s.Step(row.TickCount)
	case row.Forced: // one step is the same as a sprint of one
		err = s.Sprint(1)
	}
	return errors.Join(err, s.SetTickRate(row.TickRate), s.SetFrameRate(row.FrameRate), s.SetScale(row.Scale))
}
