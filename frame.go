package takt

import (
	"iter"
	"math"
	"time"
	"unsafe"

	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/wide"
)

// Tick is one step of the game.
type Tick struct {
	// Index counts from 1, or on from [Config.SavedTick].
	Index int64
	// Time is the game clock once this tick has run. It is computed from Index,
	// so it does not drift as a sum of deltas would.
	Time time.Duration
	// Delta is the length of the step: the same on every tick of a rate, whatever
	// the scale, except under the [Variable] policy.
	Delta time.Duration
}

// Frame says what one frame is to do and what every clock reads. It is a value:
// later frames do not change it. Its ticks are spent when it is made, whether or
// not anything ranges over them.
type Frame struct {
	// Index counts frames from 1. The call that sets a Stepper's origin gives 0.
	Index int64

	// Stamp is the real clock's reading for this frame. A Loop that is on time
	// uses the frame's deadline, which is free of the noise of waking.
	Stamp time.Duration
	// Delta is the real time since the last frame. It is never negative. It comes
	// from the stamps, so to see how evenly a Loop's frames really start, use an [Observer].
	Delta time.Duration
	// SmoothDelta is Delta with the noise filtered out; see also [Frame.SmoothGameDelta].
	// Its sum keeps to real time. Under [PaceHost] it is what ticks + alpha moved by,
	// before the scale; otherwise a missed refresh shows whole.
	SmoothDelta time.Duration
	// UITime is the sum of every Delta: unscaled, and running while paused.
	UITime time.Duration
	// GameTime is the game clock after this frame's ticks. It stops at the longest
	// Duration, 292 years, and ticks go on.
	GameTime time.Duration
	// GameDelta is the sum of this frame's steps.
	GameDelta time.Duration

	// TickCount is the number of ticks to run, at most 2^31 − 1. Any beyond that are dropped.
	TickCount int
	// LastTick is the Index of the latest tick, this frame's included.
	LastTick int64
	// OwedTicks are due, and left for later frames by [Queue] or [Config.MaxCatchUp].
	OwedTicks int64
	// DroppedTicks fell due in this frame and will never run.
	DroppedTicks int64
	// Alpha, in [0, 1), is how far time has gone towards the next tick. Draw that
	// far from the state before the latest tick to the state after it.
	Alpha float64

	// TickRate, FrameRate, Scale, Paused, Forced and Reset are the controls that
	// the frame ran under. Under [PaceHost], FrameRate is the host's, as far as it has
	// been learnt, or the cap if that is lower.
	TickRate, FrameRate Rate
	// Scale is the product of all time scales, averaged over the frame in a ramp.
	Scale  float64
	Paused bool
	// Forced is set when Step or Sprint, not the clock, called for the ticks.
	Forced bool
	// Reset is set on the first frame after a call of Reset.
	Reset bool
	// Limited is set when the limit of SetTickLimit is holding back a tick.
	Limited bool
	// Frozen is set when all of the frame's time was in a Freeze.
	Frozen bool

	// RunningSlowly is set while the game cannot keep up. One hitch does not set
	// it, and it clears half a second after recovery.
	RunningSlowly bool
	// SkipDraw is set when there is no need to draw: on a server, and on most
	// frames of a sprint.
	SkipDraw bool
	// SkipInput is set when input is not to be polled. Only the Destiny preset
	// sets it, on a frame that runs a queued tick.
	SkipInput bool

	// Quirks is for takt's other packages. It is opaque.
	Quirks quirk.SealedFrame

	// A Frame is kept to 192 bytes. Go copies a larger value with a slower loop.
	meter *meter // a Loop's, to tell the cost of ticks from that of drawing
}

// inner lets the engine fill in the frame, which saves a copy. An engine.Frame has the same
// fields in the same places, up to meter. TestAFrameIsLaidOutAsTheEngines checks that.
func (f *Frame) inner() *engine.Frame { return (*engine.Frame)(unsafe.Pointer(f)) }

// Ticks yields the frame's ticks in order. Any that a break passes over do not come again.
func (f Frame) Ticks() iter.Seq[Tick] {
	return func(yield func(Tick) bool) {
		if f.TickCount <= 0 {
			return
		}
		began, step := f.meter.beginTicks(), f.step()
		for behind := int64(f.TickCount) - 1; behind >= 0; behind-- {
			if !yield(Tick{f.LastTick - behind, f.timeBefore(behind), step}) {
				break
			}
		}
		f.meter.endTicks(f.Index, began)
	}
}

func (f *Frame) pacing() Pacing { return Pacing(quirk.OfFrame(&f.Quirks).Pacing) }

// step returns the Delta of the frame's ticks.
func (f *Frame) step() time.Duration {
	if facts := quirk.OfFrame(&f.Quirks); facts.Demand == headroom.FrameRate && !facts.FixedClock && !f.Forced {
		return f.GameDelta // the Variable policy
	}
	return f.TickRate.Interval()
}

// timeBefore returns the game clock that many ticks before the frame's last.
func (f *Frame) timeBefore(ticks int64) time.Duration {
	if ticks == 0 || !f.TickRate.inner().Valid() {
		return f.GameTime
	}
	roundedUp := quirk.OfFrame(&f.Quirks).RoundedUp
	if f.GameTime == math.MaxInt64 { // it has stopped, so count on from the first tick
		return wide.Add(time.Duration(roundedUp), f.TickRate.Duration(int64(f.TickCount)-1-ticks))
	}
	inNanosecond, inTick := f.TickRate.inner().Units()
	earlier, _ := wide.MulAddDiv(ticks, inTick, roundedUp, inNanosecond)
	return f.GameTime - time.Duration(earlier)
}

// Due returns when one of the frame's ticks fell due, on the clock of Stamp. A
// tick that no clock called for, as under [OnePerFrame], is due at Stamp.
func (f Frame) Due(tick Tick) time.Duration {
	facts := quirk.OfFrame(&f.Quirks)
	if !facts.Timed {
		return f.Stamp
	}
	inNanosecond, inTick := f.TickRate.inner().Units()
	scale := engine.ScaleOf(f.Scale)
	overdue := f.LastTick - tick.Index + f.OwedTicks
	if facts.Early {
		overdue--
	}
	if overdue < 0 {
		return f.Stamp + scale.Undo(time.Duration((inTick-facts.Part)/inNanosecond))
	}
	since, _ := wide.MulAddDiv(overdue, inTick, facts.Part, inNanosecond)
	return f.Stamp - scale.Undo(time.Duration(since))
}

// OnScreen returns when the frame is expected to be shown, on the clock of Stamp, as for a
// camera that predicts. It reports false unless the loop is in step with a display under
// [PaceVblank], or is told show times by [Loop.Presented]. Without those times it takes the
// swap chain to hold no earlier frame.
func (f Frame) OnScreen() (time.Duration, bool) {
	if after := quirk.OfFrame(&f.Quirks).OnScreenAfter; after > 0 {
		return f.Stamp + time.Duration(after), true
	}
	return 0, false
}

// SmoothGameDelta is SmoothDelta in game time, for particles and cameras that move on every frame.
// It follows the scale, and is zero in a pause or a freeze. Where the clock does not decide
// how far the game moves, as when ticks are dropped or stepped, it is GameDelta.
func (f Frame) SmoothGameDelta() time.Duration {
	switch facts := quirk.OfFrame(&f.Quirks); {
	case f.Paused || f.Frozen || f.Forced || f.Limited || f.DroppedTicks > 0 || facts.Demand == headroom.FrameRate:
		return f.GameDelta
	case facts.Demand == headroom.FrameRateTimesScale:
		return engine.ScaleOf(f.Scale).Apply(f.TickRate.Interval())
	default:
		return engine.ScaleOf(f.Scale).Apply(max(f.SmoothDelta-facts.Skipped, 0))
	}
}

// UITick returns the frame as a tick of the UI clock. Give it to a timer.Set in every
// frame, for timers that run in a pause and at no scale.
func (f Frame) UITick() Tick { return Tick{Index: f.Index, Time: f.UITime, Delta: f.Delta} }

// UIMillis returns the UI clock in whole milliseconds, and how many this frame
// added. The remainder carries, so nothing is lost at any frame rate.
func (f Frame) UIMillis() (now, added int64) {
	now = f.UITime.Milliseconds()
	return now, now - (f.UITime - f.Delta).Milliseconds()
}
