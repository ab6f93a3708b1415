package engine

import (
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Stepper is the state behind a takt.Stepper.
type Stepper struct {
	// The fields that an ordinary tick needs come first, up to totals.elapsed, so that they share few cache lines.
	// That matters to a fleet with thousands of steppers.
	stamp    time.Duration // the highest so far
	lastTick int64
	gameTime time.Duration
	timeline timeline
	due      accumulator
	tickRate Rate          // in the latest frame
	step     time.Duration // a tick's Delta
	totals   totals

	// Fixed by the Settings.
	rules      *Rules
	catchUp    *catchUpLimit // nil for none
	maxBacklog time.Duration
	policy     Policy
	source     TickSource
	keepJitter bool

	started     bool
	clockBehind bool // the clock reads less than a stamp that it has already given
	justTicked  bool

	controls controls

	// The frame rate and the scale in the latest frame, and the values that follow from them.
	frameRate Rate
	scale     Scale
	interval  time.Duration // a frame's
	backlog   backlog

	frames   int64
	alpha    fraction
	host     *hostState // nil unless the pacing is PaceHost
	smoother smoother
	jitter   jitterAbsorber
	slowness slowness
}

// New returns a Stepper that has not started.
func New(cfg *Settings) *Stepper {
	s := &Stepper{
		rules:      cfg.Rules,
		maxBacklog: cfg.MaxBacklog,
		policy:     cfg.Policy,
		keepJitter: cfg.KeepJitter,
		controls:   controls{tickRate: cfg.TickRate, frameRate: cfg.FrameRate},
		scale:      unit,
		lastTick:   cfg.SavedTick.Index,
	}
	s.source = s.tickSource()
	if s.rules.OneRate {
		s.controls.frameRate = cfg.TickRate
	}
	if cfg.MaxCatchUp != 0 {
		s.catchUp = &catchUpLimit{speed: ScaleOf(cfg.MaxCatchUp)}
	}
	if cfg.LowLatency && s.source == ByClock && s.rules.TickCap == 0 && !s.rules.WakesForTicks {
		s.controls.edit().phase = new(phaseLock)
	}
	s.SetPacing(cfg.Pacing)
	s.setRates(cfg.TickRate, s.effectiveFrameRate(&Conditions{}))
	s.backlog = s.backlogFor(0)

	// A saved game whose tick rate never changed keeps its timeline from zero. Its ticks then get exactly the
	// times that they would have had with no save.
	if saved := cfg.SavedTick; saved.Time != 0 && saved.Time != s.tickRate.Duration(saved.Index) {
		s.timeline = timeline{saved.Index, saved.Time}
	}
	s.gameTime = s.timeline.timeOf(s.lastTick, s.tickRate)
	if s.lastTick != 0 || s.gameTime != 0 {
		s.totals.opening = &timeline{s.lastTick, s.gameTime}
	}
	return s
}

// Clone returns a stepper in the same state that shares nothing with s.
func (s *Stepper) Clone() *Stepper {
	clone := *s
	if s.catchUp != nil {
		clone.catchUp = new(*s.catchUp)
	}
	if s.host != nil {
		clone.host = new(*s.host)
	}
	if rare := s.controls.rare; rare != nil {
		clone.controls.rare = new(*rare)
		clone.controls.rare.scales = slices.Clone(rare.scales)
		if rare.phase != nil {
			clone.controls.rare.phase = new(*rare.phase)
		}
	}
	return &clone
}

// Advance makes the frame for the stamp now, and writes it to f, which must be zero. The first call only sets the
// origin.
//
// Every frame passes through every stage, and each stage reads the controls that concern it. So a control only has
// to store what was asked for.
func (s *Stepper) Advance(now time.Duration, c *Conditions, f *Frame) {
	f.Stamp, f.Unfocused = now, c.Unfocused != nil
	if !s.started {
		s.started, s.stamp = true, now
		s.describe(f)
		return
	}
	oldFrameRate := s.frameRate
	measured := s.measure(now, c, f)
	played := s.withhold(c, f, measured)
	if s.controls.rescaling() {
		s.rescale(f, played)
	}
	if rare := s.controls.rare; rare != nil && rare.phase != nil {
		inPhase := s.holdPhase(c, f, played)
		measured, played = measured+inPhase-played, inPhase
	}
	s.limitBacklog(c, f, oldFrameRate, measured)
	s.makeTicks(c, f, played)
	s.commit(f)
	s.judgeSlowness(c, f)
	s.describe(f)
}

// measure returns the frame's length, which is the time since the last stamp. Under PaceHost the length is
// filtered.
func (s *Stepper) measure(now time.Duration, c *Conditions, f *Frame) time.Duration {
	delta, move := Since(s.stamp, now, s.maxStepBack())
	// A step back counts once, however many stamps it lasts for.
	s.totals.clockSteps += c.ClockSteps
	if move == Jumped || move == Behind && !s.clockBehind {
		s.totals.clockSteps++
	}
	s.clockBehind = move == Behind
	if !s.clockBehind {
		s.stamp = now
	}
	s.frames++
	s.totals.elapsed = wide.Add(s.totals.elapsed, delta)
	f.Delta = delta
	if c.Ahead != 0 && !s.controls.stopped(c) {
		ahead := max(c.Ahead, -delta)
		s.totals.adjust(-ahead)
		delta += ahead
	}
	if s.host != nil {
		return s.filterHost(c, f, delta)
	}
	f.SmoothDelta = s.smoother.next(delta)
	return delta
}

// maxStepBack returns how far the clock may go back and still be waited for. See Since.
func (s *Stepper) maxStepBack() time.Duration {
	if s.maxBacklog == NoBacklogLimit {
		return DefaultBacklog
	}
	return s.maxBacklog
}

// rescale moves the ramps on, and sets the scale that the frame's time is played at.
func (s *Stepper) rescale(f *Frame, played time.Duration) {
	if f.Paused {
		played = 0
	}
	rare := s.controls.rare
	rare.scalesAtRest = rare.scales.ramps() == 0
	if scale := rare.scales.advance(played); scale != s.scale {
		s.scale, s.backlog.stale = scale, true
	}
}

// commit moves game time past the frame's ticks.
func (s *Stepper) commit(f *Frame) {
	s.justTicked = f.TickCount > 0
	if !s.justTicked {
		return
	}
	s.spend(int64(f.TickCount))
	if f.TickCount > 1 && s.gameTime < math.MaxInt64 {
		f.Remainders.GameTime = s.timeline.excess(s.gameTime, s.lastTick, s.tickRate)
	} else if f.TickCount > 1 {
		f.Remainders.GameTime = int64(s.timeline.timeOf(s.lastTick-int64(f.TickCount)+1, s.tickRate))
	}
	if f.GameDelta == 0 {
		f.GameDelta = wide.Mul(s.step, f.TickCount)
	}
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

// describe copies the stepper's state after the frame into f.
func (s *Stepper) describe(f *Frame) {
	f.Index, f.UITime = s.frames, s.totals.elapsed
	f.LastTick, f.GameTime = s.lastTick, s.gameTime
	f.OwedTicks = max(s.due.whole, 0)
	f.Alpha = float64(s.alpha) / float64(oneTick)
	f.TickRate, f.FrameRate, f.Scale = s.tickRate, s.frameRate, 1
	if s.scale != unit {
		f.Scale = s.scale.float()
	}
	if s.host != nil {
		f.Cap = s.host.frameCap.Interval()
	}
	f.SkipDraw = s.controls.pacing == PaceServer
	f.TickSource, f.Pacing = s.source, s.controls.pacing
	f.Early, f.Remainders.NextTick = s.due.whole < 0, s.due.part
}
