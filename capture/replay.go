package capture

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/wide"
)

// Replay yields the frames that the game saw, with their recorded timings. It does not wait
// between them. In each, [Reader.Input] gives the inputs back, and [Reader.Verify] checks
// the game. The frames are the same in every later release, except that versions 1 and 2 of
// the format did not store Alpha or SmoothDelta, so those two are worked out afresh.
//
// Replay stops with an error at a row that does not follow from the one before, and at lost
// frames or input, beyond which the game's state is unknown. It refuses a saved [Ring] that had lost
// the game's start, and a Reader that has given rows already.
func (r *Reader) Replay() iter.Seq2[takt.Frame, takt.Timing] {
	return func(yield func(takt.Frame, takt.Timing) bool) {
		var rec record
		for p := r.newPlayer(); p.advance(&rec); {
			if !yield(rec.frame, rec.timing) {
				return
			}
		}
	}
}

// ReplayPaced is [Reader.Replay] at the recorded pace, hitches included. If ctx ends it stops, and
// [Reader.Err] wraps the context's error. Inside an engine, or with controls, use [Reader.Watch].
func (r *Reader) ReplayPaced(ctx context.Context) iter.Seq2[takt.Frame, takt.Timing] {
	return func(yield func(takt.Frame, takt.Timing) bool) {
		system := clock.NewSystem()
		defer system.Close() //nolint:errcheck // only a timer: nothing can be lost
		defer context.AfterFunc(ctx, system.Wake)()
		due := system.Now()
		for frame, timing := range r.Replay() {
			// If the replay itself stalls, as at a breakpoint, it must not rush to catch up.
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

// player checks each row of a replay against the one before.
type player struct {
	*Reader
	previous takt.Frame
	clocks   *oldClocks // nil if the rows hold whole frames
}

func (r *Reader) newPlayer() player {
	if r.index > 0 {
		r.fail(errors.New("cannot replay, as rows have been read already; want a new Reader"))
	}
	return player{Reader: r}
}

// advance reads the next frame, or reports false at the end or at an error.
func (p *player) advance(rec *record) bool {
	if !p.next(rec) {
		if p.lost > 0 {
			p.fail(fmt.Errorf("cannot replay further: the last %d frames were lost", p.lost))
		}
		return false
	}
	err := p.play(rec)
	if err != nil {
		p.fail(err)
	}
	return err == nil
}

func (p *player) play(r *record) error {
	f := &r.frame
	if p.previous.Index == 0 {
		if err := p.begin(f); err != nil {
			return err
		}
	} else if f.Index != p.previous.Index+1 {
		return missing(p.previous.Index+1, f)
	}
	if err := p.complete(f, r.slept); err != nil {
		return err
	}
	p.previous = *f
	if tick, found := p.notes.strayTick(f.LastTick-int64(f.TickCount)+1, f.LastTick); found {
		return fmt.Errorf("cannot replay further: frame %d has an input or a checksum for tick %d, which is not one of its own", f.Index, tick)
	}
	if r.inputLost {
		return fmt.Errorf("cannot replay further: some input of frame %d was lost in recording, so the replay ends at tick %d", f.Index, f.LastTick-int64(f.TickCount))
	}
	return nil
}

func (p *player) begin(first *takt.Frame) (err error) {
	standsAlone := p.codec.begins || p.codec.old.hasState
	switch {
	case p.startLost:
		err = fmt.Errorf("cannot replay: %w", errStartLost)
	case standsAlone && p.lost == 0:
	case first.Index > 1:
		err = missing(1, first)
	case p.codec.version < 3:
		p.clocks = newOldClocks(p.codec.version, p.config)
	default:
		err = errors.New("cannot replay: the first row lacks the flag b, or frames were lost before it")
	}
	return err
}

// complete makes sure that the row has given a whole frame.
func (p *player) complete(f *takt.Frame, slept bool) error {
	switch {
	case p.clocks != nil:
		return p.clocks.complete(f, &p.codec.old)
	case p.codec.version < 3 && !p.codec.old.hasState:
		return fmt.Errorf("frame %d has no state, which a recording that starts in the middle of a game needs", f.Index)
	}
	return checkState(f, &p.previous, slept)
}

var errStartLost = errors.New("the ring had no saved game for its first frame; want Config.Save, or a Checkpoint every few seconds, of at most 32 MiB")

func missing(index int64, next *takt.Frame) error {
	return fmt.Errorf("cannot replay further: frame %d is missing, and the next is %d", index, next.Index)
}
