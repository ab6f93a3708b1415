package capture

import (
	"errors"
	"iter"
	"time"

	"github.com/takt/takt"
)

// watcher gives out recorded ticks as a live loop calls for them.
type watcher struct {
	player
	loop     *takt.Loop
	row      record
	nextTick int64
	step     time.Duration // of the live loop's ticks
}

// Watch returns a loop that plays the recording for a person to see. It is made from cfg, with the recorded
// tick rate and first tick, so it suits any display and obeys every control. Take each frame's ticks
// from [Reader.Ticks]. The recorded pauses, hitches and scales are left out.
//
// At the end of the recording, or at an error, the loop stops at a tick limit, so its frames have
// Limited set. Check [Reader.Err] then.
func (r *Reader) Watch(cfg takt.Config) (*takt.Loop, error) {
	w := &watcher{player: r.newPlayer()}
	if !w.advance(&w.row) {
		r.fail(errors.New("the recording has no frame"))
		return nil, r.err
	}
	first := &w.row.frame
	cfg.TickRate, cfg.SavedTick = first.TickRate, takt.Tick{Index: first.LastTick - int64(first.TickCount)}
	loop, err := takt.New(cfg)
	if err != nil {
		return nil, err
	}
	w.loop, w.nextTick, w.step, r.watcher = loop, cfg.SavedTick.Index+1, cfg.TickRate.Interval(), w
	return loop, nil
}

// Ticks yields the recorded ticks for a frame of the loop that [Reader.Watch] has returned, in
// place of the frame's own. In each, use [Reader.Input] and [Reader.Verify].
func (r *Reader) Ticks(frame takt.Frame) iter.Seq[takt.Tick] {
	return func(yield func(takt.Tick) bool) {
		w := r.watcher
		if w == nil {
			r.fail(errors.New("there is no loop to give ticks for; want a call of Watch first"))
			return
		}
		for range frame.Ticks() {
			tick, more := w.take()
			if !more {
				w.loop.SetTickLimit(frame.LastTick)
			}
			if !more || !yield(tick) {
				return
			}
		}
	}
}

func (w *watcher) take() (tick takt.Tick, more bool) {
	for more = w.err == nil; more && w.nextTick > w.row.frame.LastTick; {
		more = w.advance(&w.row)
		if more && (w.row.slept || len(w.notes.messages) > 0) {
			w.fail(errors.New("the recording has messages or a sleep, which Watch cannot play; want Replay"))
			more = false
		}
	}
	if !more {
		return tick, false
	}
	rest := w.row.frame
	rest.TickCount = int(rest.LastTick - w.nextTick + 1)
	for tick = range rest.Ticks() {
		break
	}
	w.nextTick++
	if tick.Delta != w.step {
		w.follow(tick.Delta, rest.TickRate)
	}
	return tick, true
}

// follow gives the live loop a new tick rate, or the length of a variable step.
func (w *watcher) follow(step time.Duration, rate takt.Rate) {
	w.step = step
	if step != rate.Interval() {
		rate = takt.Every(min(max(step, time.Millisecond), time.Second))
	}
	if err := w.loop.SetTickRate(rate); err != nil {
		w.fail(err)
	}
}
