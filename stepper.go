package takt

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// Stepper turns a series of time stamps into frames. It reads no clock and never
// waits, so it suits an engine or a browser that owns the loop. The same stamps
// and controls give the same frames on every platform.
//
// A Stepper belongs to one goroutine. Its controls take effect from the next
// call of [Stepper.Advance], and cover all the time since the last one.
type Stepper struct {
	policy          Policy
	absorb, destiny bool
	server          bool
	started         bool
	holding         bool // the clock is behind a stamp it has already given
	justTicked      bool
	newRates        bool // the latest frame was the first at its rates
	maxBacklog      time.Duration
	limit           *speedLimit // nil for none
	forceOne        *atomic.Bool

	controls controls

	// What the controls were in the latest frame, and what follows from them.
	tickRate, frameRate Rate
	scale               ratio
	step                time.Duration // a tick's Delta
	ordinary            time.Duration // a frame much longer than this is late
	backlog             time.Duration // the limit, widened to a tick and a frame
	maxOwed             int64         // the same in ticks

	stamp    time.Duration // the highest so far
	frames   int64
	lastTick int64
	gameTime time.Duration
	timeline timeline
	due      accumulator
	alpha    fraction

	smoother smoother
	cadence  cadence
	strain   strain
	books    books
}

// NewStepper returns a Stepper, or an error that names what is wrong with cfg.
func NewStepper(cfg Config) (*Stepper, error) {
	resolved, err := cfg.resolved()
	if err != nil {
		return nil, err
	}
	quirks := quirk.Of(&resolved.Quirks)
	s := &Stepper{
		policy:     resolved.Policy,
		absorb:     !resolved.KeepJitter,
		destiny:    quirks.Destiny,
		server:     resolved.Pacing == PaceServer,
		maxBacklog: resolved.MaxBacklog,
		forceOne:   quirks.ForceOneTick,
		controls:   controls{tickRate: resolved.TickRate, frameRate: cfg.FrameRate},
		tickRate:   resolved.TickRate,
		frameRate:  resolved.FrameRate,
		scale:      unit,
		lastTick:   cfg.SavedTick.Index,
	}
	if s.destiny {
		s.controls.frameRate = s.frameRate
	}
	if cfg.MaxCatchUp != 0 {
		s.limit = &speedLimit{speed: ratioOf(cfg.MaxCatchUp)}
	}
	// A game that has only ever had this rate keeps its timeline from zero, and so
	// goes on exactly as if it had never been saved.
	if saved := cfg.SavedTick; saved.Time != 0 && saved.Time != s.tickRate.Duration(saved.Index) {
		s.timeline = timeline{saved.Index, saved.Time}
	}
	s.gameTime = s.timeline.timeOf(s.lastTick, s.tickRate)
	s.books.opening = s.gameTime
	s.deriveFromRates()
	s.deriveBacklog(s.frameRate)
	return s, nil
}

// Advance returns the frame for the stamp now, a time since any fixed origin.
// The first call sets the origin and runs no tick.
//
// If now has gone back, the frame has no time. After a step back within the
// backlog limit, time resumes when the clock has regained its place; after a
// longer one, it resumes from now.
func (s *Stepper) Advance(now time.Duration) (frame Frame) {
	s.advance(now, &frame)
	return frame
}

// advance fills in a zeroed frame.
func (s *Stepper) advance(now time.Duration, f *Frame) {
	f.Stamp, f.step = now, s.step
	if !s.started {
		s.started, s.stamp = true, now
		s.describe(f)
		return
	}
	s.frames++
	f.Delta = s.measure(now)
	f.SmoothDelta = s.smoother.next(f.Delta)

	elapsed := f.Delta
	if s.controls.changed {
		elapsed = s.applyControls(f)
	}
	if f.Paused {
		s.books.paused = wide.Add(s.books.paused, elapsed)
	}
	switch {
	case f.Forced:
		s.force(f)
	case !f.Paused:
		s.applyPolicy(f, elapsed)
	}
	s.commit(f)
	s.describe(f)
}

// measure returns the time since the last stamp.
func (s *Stepper) measure(now time.Duration) time.Duration {
	if now < s.stamp {
		jumped := s.jumpedBack(now)
		if jumped || !s.holding {
			s.books.clockSteps++
		}
		if s.holding = !jumped; jumped {
			s.stamp = now
		}
		return 0
	}
	delta := now - s.stamp
	if delta < 0 { // the stamps are more than 292 years apart
		delta = math.MaxInt64
	}
	s.stamp, s.holding = now, false
	s.books.elapsed = wide.Add(s.books.elapsed, delta)
	return delta
}

// jumpedBack reports whether now is too far behind the last stamp to wait for.
func (s *Stepper) jumpedBack(now time.Duration) bool {
	limit := s.maxBacklog
	if limit == NoBacklogLimit {
		limit = defaultBacklog
	}
	return wide.Add(now, limit) < s.stamp
}

// commit spends the frame's ticks.
func (s *Stepper) commit(f *Frame) {
	s.justTicked = f.TickCount > 0
	if s.justTicked {
		s.lastTick += int64(f.TickCount)
		s.gameTime = s.timeline.timeOf(s.lastTick, s.tickRate)
		if f.GameDelta == 0 {
			f.GameDelta = wide.Mul(f.step, f.TickCount)
		}
	}
	late := f.Delta > s.ordinary+s.ordinary/16 || s.due.whole > 0 && s.policy != Queue && s.scale > 0
	f.RunningSlowly = s.strain.update(f.Delta, late && !f.Paused && !f.Forced && !f.Reset)
}

func (s *Stepper) describe(f *Frame) {
	f.Index, f.UITime = s.frames, s.books.elapsed
	f.LastTick, f.GameTime, f.timeline = s.lastTick, s.gameTime, s.timeline
	f.OwedTicks, f.backlog, f.part = max(s.due.whole, 0), s.due.whole, s.due.part
	f.Alpha = float64(s.alpha) / float64(oneTick)
	f.TickRate, f.FrameRate, f.Scale = s.tickRate, s.frameRate, 1
	if s.scale != unit {
		f.Scale = s.scale.float()
	}
	f.SkipDraw = s.server
}

// NextTick returns the earliest stamp at which Advance will have a tick due. It
// is the last stamp if ticks are waiting, and one frame later under a policy that
// ticks on every frame. It reports false while no tick is coming: before the
// first call of Advance, when paused, and at a scale of zero.
func (s *Stepper) NextTick() (time.Duration, bool) {
	c := &s.controls
	scale := s.scale
	if c.changed {
		scale = c.scales.advance(0)
	}
	switch {
	case !s.started:
		return 0, false
	case c.steps > 0 || c.sprint > 0:
		return s.stamp, true
	case c.stopped() || scale == 0:
		return 0, false
	case s.policy == OnePerFrame || s.policy == Variable:
		return wide.Add(s.stamp, c.effectiveFrameRate().Duration(1)), true
	}
	due := s.due
	if c.tickRate != s.tickRate {
		due.convert(s.tickRate, c.tickRate)
	}
	wait := due.untilTick(scale, c.tickRate)
	if s.limit != nil {
		wait = max(wait, s.limit.untilAllowed(s.justTicked, scale, s.tickRate))
	}
	return wide.Add(s.stamp, wait), true
}
