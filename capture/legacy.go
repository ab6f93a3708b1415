package capture

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
)

// This file reads versions 1 and 2. Their rows hold what went into each frame, not what came out.
// The exception is a recording of version 2 that starts after frame 1, whose rows have a state.
//
// Version 1 has no column after spin, and only the flags dpfrsko. Version 2 adds the flags xizh, and w for a backlog
// limit kept wide for ticks already owed. It has no shown, and between spin and zones it has:
//
//	skipped  as K in state.go
//	waited   the part of the delta that the loop chose to wait, if that widened the backlog limit
//	pacing   never empty
//	limit    the tick limit, if it held back a tick
//	cause    as in version 3
//	state    LastTick, O, G, D, U, S, P, R, Alpha, M and C in full, in decimal with spaces between; a colon; any of ncte

// oldCells are those of a row that only a stepper needs.
type oldCells struct {
	waited   time.Duration
	draining bool
	limit    int64 // set only if the frame is Limited
	hasState bool
}

const version2StateFlags = "ncte"

func (c *codec) decodeVersion2(in *cells, r *record) {
	f := &r.frame
	f.Skipped = time.Duration(in.integer(0, math.MaxInt64))
	c.old.waited = time.Duration(in.integer(0, int64(f.Delta)))
	in.pacing(r)
	f.Limited = !in.skipEmpty()
	if f.Limited {
		c.old.limit = in.integer(0, math.MaxInt64)
	}
	r.cause = in.cause()
	c.old.hasState = !in.skipEmpty()
	if c.old.hasState && !c.readVersion2State(in.next(), r) {
		in.reject("11 numbers, a colon and letters of " + version2StateFlags)
	}
}

func (c *codec) readVersion2State(cell []byte, r *record) bool {
	f := &r.frame
	whole := []*int64{
		&f.LastTick, &f.OwedTicks, (*int64)(&f.GameTime), (*int64)(&f.GameDelta), (*int64)(&f.UITime), (*int64)(&f.SmoothDelta),
		&f.Remainders.NextTick, &f.Remainders.GameTime,
	}
	numbers, letters, ok := bytes.Cut(cell, []byte(":"))
	fields := bytes.Fields(numbers)
	if !ok || len(fields) != len(whole)+3 || !c.setFlags(r, letters, version2StateFlags) {
		return false
	}
	for i, number := range whole {
		value, err := strconv.ParseUint(string(fields[i]), 10, 63)
		if err != nil {
			return false
		}
		*number = int64(value)
	}
	fields = fields[len(whole):]
	shown, alphaErr := strconv.ParseFloat(string(fields[0]), 64)
	kind, demandErr := strconv.ParseUint(string(fields[1]), 10, 2)
	count, err := strconv.ParseUint(string(fields[2]), 10, 8)
	f.Alpha, f.TickSource, f.Destiny.Accumulated = shown, takt.TickSource(kind), uint8(count)
	return errors.Join(alphaErr, demandErr, err) == nil && shown >= 0 && shown < 1 && !math.Signbit(shown)
}

// restepper makes the frames of an old recording again, with a stepper that follows the old rules.
type restepper struct {
	stepper  *engine.Stepper
	forceOne atomic.Bool
	fits     bool // the loop had a MinFrameRate
	now      time.Duration
}

func newRestepper(cfg takt.Config, version int) (*restepper, error) {
	p := &restepper{fits: cfg.MinFrameRate != takt.Rate{}}
	cfg.Quirks.ForceOneTick = &p.forceOne
	stepper, err := takt.NewStepper(cfg)
	if err != nil {
		return nil, err
	}
	stepper.Advance(0)
	p.stepper = (*engine.Stepper)(stepper)
	p.stepper.Follow([...]engine.Legacy{1: engine.Version1, 2: engine.Version2}[version])
	return p, nil
}

// complete fills in what a row lacks of its frame.
func (p *restepper) complete(f *takt.Frame, old *oldCells) error {
	if err := p.setControls(f, old); err != nil {
		return err
	}
	conditions := engine.Conditions{Skipped: f.Skipped, Waited: old.waited, Draining: old.draining}
	if p.fits && f.DroppedTicks > 0 {
		conditions.MostTicks = int64(f.TickCount)
	}
	// Deltas, not stamps: they already hold what the stepper made of a faulty clock.
	p.now += f.Delta
	var made engine.Frame
	p.stepper.Advance(p.now, &conditions, &made)
	if made.TickCount != f.TickCount || made.DroppedTicks != f.DroppedTicks {
		return fmt.Errorf("frame %d replays with %d ticks and %d dropped, but had %d and %d: was Config.Loop the config of the recorded loop?",
			f.Index, made.TickCount, made.DroppedTicks, f.TickCount, f.DroppedTicks)
	}
	// RunningSlowly and SkipDraw stay as recorded, since they depend on what only the Loop knew.
	f.SmoothDelta, f.UITime, f.GameTime, f.GameDelta = made.SmoothDelta, made.UITime, made.GameTime, made.GameDelta
	f.LastTick, f.OwedTicks, f.Alpha, f.Limited, f.SkipInput = made.LastTick, made.OwedTicks, made.Alpha, made.Limited, made.SkipInput
	f.TickRate, f.FrameRate, f.Scale = takt.Rate(made.TickRate), takt.Rate(made.FrameRate), made.Scale
	f.TickSource, f.Early, f.Skipped = takt.TickSource(made.TickSource), made.Early, made.Skipped
	f.Destiny, f.Remainders = takt.DestinyCount(made.Destiny), takt.Remainders(made.Remainders)
	return nil
}

// setControls restores the controls as they were for the frame. A ramp, or several scales at once, is just their product.
func (p *restepper) setControls(f *takt.Frame, old *oldCells) (err error) {
	s := p.stepper
	p.forceOne.Store(f.Destiny.ForcedOne)
	s.SetPacing(engine.Pacing(f.Pacing))
	if err := errors.Join(s.SetTickRate(engine.Rate(f.TickRate)), s.SetFrameRate(engine.Rate(f.FrameRate))); err != nil {
		return err
	}
	s.Resume()
	s.Thaw()
	s.SetTickLimit(math.MaxInt64)
	if f.Reset {
		s.Reset()
	}
	if f.Paused {
		s.Pause()
	}
	if f.Limited {
		s.SetTickLimit(old.limit)
	}
	switch {
	case f.Forced && f.TickCount > 1:
		err = s.Step(f.TickCount)
	case f.Forced: // one step is the same as a sprint of one
		err = s.Sprint(1)
	case f.Frozen: // its time is in Skipped, so any length covers the frame
		err = s.Freeze(1)
	}
	return errors.Join(err, s.RampScale("", f.Scale, 0))
}
