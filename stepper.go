package takt

import (
	"errors"
	"time"

	"github.com/takt/takt/internal/engine"
)

// Stepper turns a series of time stamps into frames. It reads no clock and never
// waits, so it suits a program that has stamps of its own. The same stamps
// and controls give the same frames on every platform.
//
// A Stepper belongs to one goroutine. Its controls take effect from the next
// call of [Stepper.Advance]. There is no need to make frames while the game stands still: the time
// that it spent paused, frozen, at its tick limit or in slow motion never comes back as a burst of ticks.
type Stepper engine.Stepper

// NewStepper returns a Stepper, or an error that names what is wrong with cfg.
func NewStepper(cfg Config) (*Stepper, error) {
	settings, err := cfg.settings()
	if err != nil {
		return nil, err
	}
	if len(cfg.Observers) > 0 {
		return nil, errors.New("takt: Observers is set, but a Stepper has no clock to time its frames; want none, or use a Loop with PaceHost")
	}
	return (*Stepper)(engine.New(&settings)), nil
}

func (s *Stepper) inner() *engine.Stepper { return (*engine.Stepper)(s) }

// Advance returns the frame for the stamp now, a time since any fixed origin.
// The first call sets the origin and runs no tick.
//
// If now has gone back, the frame has no time. After a step back within the
// backlog limit, time resumes when the clock has regained its place; after a
// longer one, it resumes from now.
func (s *Stepper) Advance(now time.Duration) (frame Frame) {
	var decided engine.Frame
	s.inner().AdvanceStandalone(now, &decided)
	frame.copyFrom(&decided)
	return frame
}

// NextTick returns the earliest stamp at which Advance will have a tick due. It
// is the last stamp if ticks are waiting, and one frame later under a policy that
// ticks on every frame. It reports false while no tick is coming: before the
// first call of Advance, when paused, at the tick limit, and at a scale that stays at zero.
//
// It can be early while several scales are on ramps, and before the frame that applies a
// Reset or a new tick rate: call Advance then, and ask again. Under [Config.MaxCatchUp]
// it spaces owed ticks evenly. Under [PaceHost] and [Config.LowLatency] it is an estimate, since stamps are filtered.
func (s *Stepper) NextTick() (time.Duration, bool) { return s.inner().NextTick(&engine.Conditions{}) }

// Pause stops game time. Frames go on, and so does the UI clock.
func (s *Stepper) Pause() { s.inner().Pause() }

// Resume ends a pause, and cancels any steps not yet run.
func (s *Stepper) Resume() {
	s.inner().NoteWait()
	s.inner().Resume()
}

// Step pauses the game and runs n more ticks: all in the next frame under
// [CatchUp], and one a frame under the other policies.
func (s *Stepper) Step(n int) error { return s.inner().Step(n) }

// Sprint runs the next n ticks as fast as possible, even in a pause. Each frame has one tick, and the next is due
// at once. Afterwards the game goes on at its usual speed, and does not catch up on the time taken. Sprint(0) ends
// a sprint.
func (s *Stepper) Sprint(n int) error { return s.inner().Sprint(n) }

// Freeze stops game time for a length of real time, counted from the last frame, as hit-stop does. The freeze ends
// by itself. Meanwhile frames have [Frame.Frozen] set, and alpha shows the state after the newest tick.
//
// The time scale does not change the length. A pause suspends a freeze, and a freeze suspends the ramps of
// RampScale. The ledger counts a freeze as paused. Of two freezes that overlap, the one that ends later counts.
func (s *Stepper) Freeze(length time.Duration) error { return s.inner().Freeze(length) }

// Thaw ends a [Stepper.Freeze] early, as when a move cancels a hit-stop. It does nothing if there is none.
func (s *Stepper) Thaw() {
	s.inner().NoteWait()
	s.inner().Thaw()
}

// SetTickLimit allows no tick with an Index beyond last, as lockstep needs. No tick is
// skipped: when the limit is raised, the game goes on from where it was, at its usual speed.
// Meanwhile frames go on with [Frame.Limited] set, and the ledger counts the wait as paused.
// Step and Sprint wait too. A limit of math.MaxInt64 is none.
func (s *Stepper) SetTickLimit(last int64) {
	s.inner().NoteWait()
	s.inner().SetTickLimit(last)
}

// SetScale sets the speed of game time, from 0 to 1,000,000: 0.5 is slow motion.
// Ticks keep their Delta and come more or less often. It is RampScale("", scale, 0).
func (s *Stepper) SetScale(scale float64) error { return s.RampScale("", scale, 0) }

// RampScale moves the time scale called name in a straight line to a value, over a length of real time. A length
// of 0 sets the scale at once. A pause suspends the ramp.
//
// Game time runs at the product of all scales, so slow motion, an audio clock and network steering need not know
// of each other. Each scale starts at 1, and at most 16 can differ from 1 at a time. A scale is kept in steps of
// 1/720,720,000.
func (s *Stepper) RampScale(name string, to float64, over time.Duration) error {
	s.inner().NoteWait()
	return s.inner().RampScale(name, to, over)
}

// SetTickRate changes the tick rate, and the frame rate if none has been set.
// Game time and alpha go on from where they are.
func (s *Stepper) SetTickRate(rate Rate) error { return s.inner().SetTickRate(rate.inner()) }

// SetFrameRate changes the frame rate.
func (s *Stepper) SetFrameRate(rate Rate) error { return s.inner().SetFrameRate(rate.inner()) }

// ClearFrameRate undoes [Config.FrameRate] and SetFrameRate. Under [PaceHost] that removes
// the cap. Under the other pacings the frame rate follows the tick rate again.
func (s *Stepper) ClearFrameRate() { s.inner().ClearFrameRate() }

// SetPacing changes [Config.Pacing].
func (s *Stepper) SetPacing(pacing Pacing) error {
	if err := pacingNames.check(pacing); err != nil {
		return err
	}
	s.inner().SetPacing(engine.Pacing(pacing))
	return nil
}

// Reset stops the game from catching up on time that it has just lost. Call it after a load. The next frame counts
// as an ordinary one however long it took, any owed ticks are forgotten, and RunningSlowly is cleared. That
// frame's Delta and the UI clock still show the real time.
func (s *Stepper) Reset() { s.inner().Reset() }

// Ledger returns the account of time up to the latest frame.
func (s *Stepper) Ledger() Ledger { return Ledger(s.inner().Ledger()) }

// Ledger accounts for all real time up to the latest frame. Under every policy,
//
//	Elapsed == Simulated + Owed + Dropped + Paused + Adjusted
//
// to the nanosecond, until a term stops at the longest Duration, 292 years.
type Ledger struct {
	// Elapsed is the real time since the origin, not counting steps back.
	Elapsed time.Duration
	// Simulated is the game time of the ticks that have run.
	Simulated time.Duration
	// Owed is game time yet to run: the part of a tick that alpha shows, and any
	// whole ticks waiting. It is negative just after a tick has run early. Under
	// [PaceHost] it includes the time that the filter is ahead or behind by.
	Owed time.Duration
	// Dropped is game time given up at the backlog limit.
	Dropped time.Duration
	// Paused is time spent paused, frozen or at the tick limit, and time and ticks forgiven by Reset.
	Paused time.Duration
	// Adjusted is real time less the game time that it was turned into: positive
	// in slow motion, negative in fast-forward. LowLatency, OnePerFrame, Step, Sprint
	// and changes of rate also count here. Without them it is zero.
	Adjusted time.Duration

	// Ticks is the number of ticks in Simulated. It starts at 0, whatever [Config.SavedTick] is.
	Ticks int64
	// DroppedTicks is the number of ticks in Dropped.
	DroppedTicks int64
	// ClockSteps counts the times that the clock went back.
	ClockSteps int64
}
