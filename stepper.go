package takt

import (
	"math"
	"time"

	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/steady"
	"github.com/takt/takt/internal/wide"
)

// Stepper turns a series of time stamps into frames. It reads no clock and never
// waits, so it suits a program that has stamps of its own. The same stamps
// and controls give the same frames on every platform.
//
// A Stepper belongs to one goroutine. Its controls take effect from the next
// call of [Stepper.Advance], and cover all the time since the last one. So if no
// frames were made during a pause, call Advance before Resume.
type Stepper struct {
	// All that an ordinary tick needs comes first, up to books.elapsed, so that a
	// large fleet fetches little memory.
	stamp    time.Duration // the highest so far
	lastTick int64
	gameTime time.Duration
	timeline timeline
	due      accumulator
	tickRate Rate          // in the latest frame
	step     time.Duration // a tick's Delta
	books    books

	// Fixed by the Config.
	rules      *quirk.Rules
	limit      *speedLimit // nil for none
	maxBacklog time.Duration
	policy     Policy
	demand     headroom.Demand
	keepJitter bool

	started    bool
	behind     bool // the clock is behind a stamp that it has already given
	justTicked bool
	plain      bool // see setScale

	controls controls

	// What the other controls were in the latest frame, and what follows from them.
	frameRate Rate
	scale     ratio
	interval  time.Duration // a frame's
	backlog   backlog

	frames   int64
	alpha    fraction
	host     *hostState // nil unless the pacing is PaceHost
	smoother smoother
	cadence  cadence
	strain   strain
}

// NewStepper returns a Stepper, or an error that names what is wrong with cfg.
func NewStepper(cfg Config) (*Stepper, error) {
	rules := quirk.Of(&cfg.Quirks).Rules()
	resolved, err := cfg.resolved(rules)
	if err != nil {
		return nil, err
	}
	s := &Stepper{
		rules:      rules,
		maxBacklog: resolved.MaxBacklog,
		policy:     resolved.Policy,
		keepJitter: resolved.KeepJitter,
		controls:   controls{tickRate: resolved.TickRate, frameRate: cfg.FrameRate, pacing: cfg.Pacing},
		lastTick:   cfg.SavedTick.Index,
	}
	s.demand = s.tickDemand()
	if rules.OneRate {
		s.controls.frameRate = resolved.FrameRate
	}
	if cfg.MaxCatchUp != 0 {
		s.limit = &speedLimit{speed: ratioOf(cfg.MaxCatchUp)}
	}
	s.setScale(unit)
	s.followHost(cfg.Pacing == PaceHost)
	frameRate, _ := s.effectiveFrameRate(&noConditions)
	s.setRates(resolved.TickRate, frameRate)
	s.backlog = s.backlogFor(0)

	// A game that has only ever had this rate keeps its timeline from zero, and so
	// goes on exactly as if it had never been saved.
	if saved := cfg.SavedTick; saved.Time != 0 && saved.Time != s.tickRate.Duration(saved.Index) {
		s.timeline = timeline{saved.Index, saved.Time}
	}
	s.gameTime = s.timeline.timeOf(s.lastTick, s.tickRate)
	s.books.opening = s.gameTime
	return s, nil
}

// Advance returns the frame for the stamp now, a time since any fixed origin.
// The first call sets the origin and runs no tick.
//
// If now has gone back, the frame has no time. After a step back within the
// backlog limit, time resumes when the clock has regained its place; after a
// longer one, it resumes from now.
func (s *Stepper) Advance(now time.Duration) (frame Frame) {
	s.advance(now, &noConditions, &frame)
	return frame
}

// advance is the one transition from a frame to the next. It fills in a zeroed frame.
func (s *Stepper) advance(now time.Duration, c *conditions, f *Frame) {
	f.Stamp = now
	if !s.started {
		s.started, s.stamp = true, now
		s.describe(f)
		return
	}
	s.frames++
	delta, move := steady.Since(s.stamp, now, s.patience())
	if move != steady.Forward || c.clockSteps > 0 {
		s.countSteps(move, c)
	}
	s.behind = move == steady.Behind
	if !s.behind {
		s.stamp = now
	}
	s.books.elapsed = wide.Add(s.books.elapsed, delta)
	f.Delta = delta
	if s.host == nil {
		f.SmoothDelta = s.smoother.next(delta)
	} else {
		delta, f.SmoothDelta = s.filterHost(c, delta)
	}

	switch {
	case s.controls.changed || c.changed || c.Waited >= s.backlog.length || delta > f.Delta && delta+c.Waited >= s.backlog.length:
		s.advanceControlled(c, f, delta)
	case s.plain:
		s.accumulate(delta)
		s.stepDue(f)
	default:
		s.applyPolicy(f, delta)
	}
	s.commit(c, f)
	s.describe(f)
}

// countSteps counts a step back once, however many stamps it lasts for.
func (s *Stepper) countSteps(move steady.Move, c *conditions) {
	s.books.clockSteps += c.clockSteps
	if move == steady.Jumped || move == steady.Behind && !s.behind {
		s.books.clockSteps++
	}
}

// patience returns the longest step back of the clock that is waited out.
func (s *Stepper) patience() time.Duration {
	if s.maxBacklog == NoBacklogLimit {
		return defaultBacklog
	}
	return s.maxBacklog
}

// commit moves game time past the frame's ticks, and judges whether the game is keeping up.
func (s *Stepper) commit(c *conditions, f *Frame) {
	s.justTicked = f.TickCount > 0
	if s.justTicked {
		s.spend(int64(f.TickCount))
		if exact := &quirk.OfFrame(&f.Quirks).Exact; f.TickCount > 1 && s.gameTime < math.MaxInt64 {
			exact.RoundedUp = s.timeline.excess(s.gameTime, s.lastTick, s.tickRate)
		} else if f.TickCount > 1 {
			exact.RoundedUp = int64(s.timeline.timeOf(s.lastTick-int64(f.TickCount)+1, s.tickRate))
		}
		if f.GameDelta == 0 {
			f.GameDelta = wide.Mul(s.step, f.TickCount)
		}
	}
	ordinary := s.interval
	if c.interval > 0 {
		ordinary = c.interval
	}
	ordinary = max(ordinary, s.step)
	took := f.Delta
	if s.host != nil { // a slow display is not the game's fault
		took = c.work
		if f.DroppedTicks > 0 {
			took = f.Delta
		}
	}
	late := took > ordinary+ordinary/16 || s.due.whole > 0 && s.policy != Queue && s.scale > 0
	f.RunningSlowly = s.strain.update(f.Delta, late && !f.Paused && !f.Forced && !f.Reset)
}

// spend moves the tick count and game time past so many ticks.
func (s *Stepper) spend(ticks int64) {
	s.lastTick += ticks
	switch {
	case s.lastTick == s.timeline.index: // a variable step
		s.gameTime = s.timeline.time
	case ticks == 1 && s.gameTime < math.MaxInt64/2:
		s.gameTime = s.timeline.timeNear(s.gameTime+s.step, s.lastTick, s.tickRate)
	default:
		s.gameTime = s.timeline.timeOf(s.lastTick, s.tickRate)
	}
}

func (s *Stepper) describe(f *Frame) {
	f.Index, f.UITime = s.frames, s.books.elapsed
	f.LastTick, f.GameTime = s.lastTick, s.gameTime
	f.OwedTicks = max(s.due.whole, 0)
	f.Alpha = float64(s.alpha) / float64(oneTick)
	f.TickRate, f.FrameRate, f.Scale = s.tickRate, s.frameRate, 1
	if s.scale != unit {
		f.Scale = s.scale.float()
	}
	f.SkipDraw = s.controls.pacing == PaceServer
	facts := quirk.OfFrame(&f.Quirks)
	facts.Demand, facts.Pacing = s.demand, uint8(s.controls.pacing)
	facts.Early, facts.Exact.Part = s.due.whole < 0, s.due.part
}
