package capture

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/quirk"
)

// Replay feeds the recording through a [takt.Stepper], and yields the frames that
// the game saw, with their recorded timings. It does not wait between them. A
// recording replays under the rules of the release that made it.
//
// Every frame is checked against the recording. Replay stops with an error if
// the ticks differ, and at lost frames, beyond which the state is unknown. It
// must begin at the first row.
func (r *Reader) Replay() iter.Seq2[takt.Frame, takt.Timing] {
	return func(yield func(takt.Frame, takt.Timing) bool) {
		p, err := newPlayer(r.config, r.version)
		var row Row
		for err == nil && r.next(&row) {
			var frame takt.Frame
			if frame, err = p.play(&row); err == nil && !yield(frame, row.Timing) {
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

type player struct {
	stepper  *takt.Stepper
	forceOne atomic.Bool
	replay   quirk.Replay
	played   int64
	now      time.Duration
}

func newPlayer(cfg takt.Config, version int) (p *player, err error) {
	p = &player{replay: quirk.Replay{Version1: version == 1}}
	quirks := quirk.Of(&cfg.Quirks)
	quirks.ForceOneTick, quirks.Replay = &p.forceOne, &p.replay
	if p.stepper, err = takt.NewStepper(cfg); err != nil {
		return nil, err
	}
	p.stepper.Advance(0)
	return p, nil
}

func (p *player) play(row *Row) (takt.Frame, error) {
	if p.played++; row.Index != p.played {
		return takt.Frame{}, fmt.Errorf("cannot replay further: frame %d is missing, and the next is %d", p.played, row.Index)
	}
	if err := p.setControls(row); err != nil {
		return takt.Frame{}, err
	}
	// Deltas, not stamps: they already hold what the stepper made of a faulty clock.
	p.now += row.Delta
	frame := p.stepper.Advance(p.now)
	if frame.TickCount != row.TickCount || frame.DroppedTicks != row.DroppedTicks {
		return takt.Frame{}, fmt.Errorf("frame %d replays with %d ticks and %d dropped, but had %d and %d: was Config.Loop the config of the recorded loop?",
			row.Index, frame.TickCount, frame.DroppedTicks, row.TickCount, row.DroppedTicks)
	}
	// A Loop decides these two from its pacing, of which a stepper knows nothing.
	frame.RunningSlowly, frame.SkipDraw = row.runningSlowly, row.skipDraw
	frame.Stamp = row.Stamp
	return frame, nil
}

// setControls restores the controls and the loop's conditions, which are all that a
// frame depends on. A ramp, or several scales at once, is just their product.
func (p *player) setControls(row *Row) error {
	s := p.stepper
	p.forceOne.Store(row.forcedOne)
	p.replay.Gap = row.gap
	if row.Reset {
		s.Reset()
	}
	if s.Resume(); row.Paused {
		s.Pause()
	}
	if !p.replay.Version1 {
		_ = s.SetPacing(row.pacing) // the reader has checked it
	}
	if s.SetTickLimit(math.MaxInt64); row.limited {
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
