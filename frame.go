package takt

import (
	"iter"
	"math"
	"time"

	"github.com/takt/takt/internal/engine"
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

// Frame says which ticks one pass of the loop is to run, and what every clock reads. It is a value, so later
// frames do not change it. The loop counts the frame's ticks as run whether or not you range over [Frame.Ticks].
type Frame struct {
	// Index counts frames from 1. The call that sets a Stepper's origin gives 0.
	Index int64

	// Stamp is the real clock's reading for this frame. A Loop that is on time
	// uses the frame's deadline, which is free of the noise of waking.
	Stamp time.Duration
	// Delta is the real time since the last frame. It is never negative. It comes
	// from the stamps, so to see how evenly a Loop's frames really start, use an [Observer].
	Delta time.Duration
	// SmoothDelta is Delta with the noise filtered out, for things that move in every frame in real time, such as
	// menus. For game time, use [Frame.SmoothGameDelta]. The sum of SmoothDelta keeps to real time. Under
	// [PaceHost] the time of a missed refresh is spread over later frames, and under other pacings it comes at
	// once.
	SmoothDelta time.Duration
	// UITime is the sum of every Delta: unscaled, and running while paused.
	UITime time.Duration
	// GameTime is the game clock after this frame's ticks. It stops at the longest
	// Duration, 292 years, and ticks go on.
	GameTime time.Duration
	// GameDelta is the game time that this frame's ticks cover.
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
	// far from the state before the latest tick to the state after it. A freeze holds it just under 1.
	Alpha float64

	// TickRate and FrameRate are the rates that the frame ran under. Under [PaceHost], FrameRate is the host's
	// rate as learnt so far, or the cap if that is lower.
	TickRate, FrameRate Rate
	// Scale is the product of all time scales, averaged over the frame in a ramp.
	Scale float64
	// Paused is set after Pause or Step, and while [UnfocusedConfig.Pause] applies.
	Paused bool
	// Forced is set when Step or Sprint, not the clock, called for the ticks.
	Forced bool
	// Reset is set on the first frame after a call of Reset.
	Reset bool
	// Limited is set when the limit of SetTickLimit is holding back a tick.
	Limited bool
	// Frozen is set when all of the frame's time was in a Freeze.
	Frozen bool
	// Unfocused is set after SetFocused(false).
	Unfocused bool

	// RunningSlowly is set while the game cannot keep up. One hitch does not set
	// it, and it clears half a second after recovery.
	RunningSlowly bool
	// SkipDraw is set when there is no need to draw: on a server, and on most
	// frames of a sprint.
	SkipDraw bool
	// SkipInput is set when input is not to be polled. Only the Destiny preset
	// sets it, on a frame that runs a queued tick.
	SkipInput bool

	// A game seldom needs the rest. They are for code that places things exactly
	// between ticks or stores frames, as packages interp, input and capture do.

	// Pacing is the one in force.
	Pacing Pacing
	// Cap is the shortest frame that the game allows under [PaceHost], by its frame rate or for lost focus. It is zero for none.
	Cap time.Duration
	// TickSource says what calls for the game's ticks.
	TickSource TickSource
	// Early is set if the latest tick ran before it was due, to keep noise out of the pattern of ticks.
	Early bool
	// FramesPerTick is set while [Config.LowLatency] holds ticks in step with frames. If a tick is
	// no whole number of frames, it is the fewest frames that take a whole number of ticks.
	FramesPerTick uint8
	// Destiny is zero except under the Destiny preset.
	Destiny DestinyCount
	// Skipped is the part of Delta that the game did not play, because it passed in a freeze or before a control
	// resumed or sped up the game.
	Skipped time.Duration
	// StartDelay is how long after Stamp the frame really starts, when [Config.LowLatency] delays it to get
	// fresher input. ScreenDelay is how long after Stamp the frame is expected on screen, or zero if that is not
	// known: see [Frame.OnScreen].
	StartDelay, ScreenDelay time.Duration
	// Remainders are the parts of a tick and of a nanosecond that Alpha and GameTime round off.
	Remainders Remainders

	meter *meter // a Loop's, to tell the cost of ticks from that of drawing
}

// TickSource says what calls for a game's ticks. It follows from the [Policy].
type TickSource uint8

const (
	// ByClock ticks fall due as time passes, however many frames there are: [CatchUp] and [Queue].
	ByClock TickSource = iota
	// ByFrame counts each frame as one tick times the scale: [OnePerFrame].
	ByFrame
	// EveryFrame runs one tick in each frame, at any scale: [Variable], and Destiny's fixed clock.
	// The tick brings the game up to the frame's stamp, so there is nothing to interpolate.
	EveryFrame
)

// Remainders make a frame's times exact. A tick is seldom a whole number of nanoseconds, so they count in a finer
// unit. If [Rate.Cycle] gives n ticks in d nanoseconds, then a nanosecond is n units and a tick is d units.
type Remainders struct {
	// NextTick is how far time has gone towards the first tick that is not due yet. Unlike Alpha, it is not
	// smoothed. In an Early frame, that tick has already run. [Frame.Due] uses NextTick to work out when a tick
	// fell due.
	NextTick int64
	// GameTime is how far the frame's GameTime was rounded up. It is set only in a frame of several ticks.
	// Once the game clock has stopped at the longest Duration, it is the Time of the frame's first tick instead.
	GameTime int64
}

// DestinyCount is how Destiny's accumulator counted a frame. Package destiny publishes it.
type DestinyCount struct {
	// Accumulated is the number of ticks that fell due.
	Accumulated uint8
	// FixedClock is set if the frame ran one tick whatever that number. ForcedOne is set if the force-one-tick flag was up.
	FixedClock, ForcedOne bool
}

// copyFrom fills in the frame from the engine's, which is a type of its own because the engine cannot import this package.
func (f *Frame) copyFrom(e *engine.Frame) {
	f.Index, f.Stamp, f.Delta, f.SmoothDelta, f.UITime = e.Index, e.Stamp, e.Delta, e.SmoothDelta, e.UITime
	f.GameTime, f.GameDelta = e.GameTime, e.GameDelta
	f.TickCount, f.LastTick, f.OwedTicks, f.DroppedTicks, f.Alpha = e.TickCount, e.LastTick, e.OwedTicks, e.DroppedTicks, e.Alpha
	f.TickRate, f.FrameRate, f.Scale = Rate(e.TickRate), Rate(e.FrameRate), e.Scale
	f.Paused, f.Forced, f.Reset, f.Limited, f.Frozen = e.Paused, e.Forced, e.Reset, e.Limited, e.Frozen
	f.RunningSlowly, f.SkipDraw, f.SkipInput = e.RunningSlowly, e.SkipDraw, e.SkipInput
	f.Unfocused, f.Cap = e.Unfocused, e.Cap
	f.Pacing, f.TickSource, f.Early, f.FramesPerTick = Pacing(e.Pacing), TickSource(e.TickSource), e.Early, e.FramesPerTick
	f.Skipped, f.StartDelay, f.ScreenDelay = e.Skipped, e.StartDelay, e.ScreenDelay
	f.Destiny, f.Remainders = DestinyCount(e.Destiny), Remainders(e.Remainders)
}

// Ticks yields the frame's ticks in order. If you break out of the range, the remaining ticks do not come again.
func (f Frame) Ticks() iter.Seq[Tick] {
	return func(yield func(Tick) bool) {
		if f.TickCount <= 0 {
			return
		}
		began, step := f.meter.beginTicks(), f.step()
		for behind := int64(f.TickCount) - 1; behind >= 0; behind-- {
			f.meter.beginTick(f.LastTick - behind)
			if !yield(Tick{f.LastTick - behind, f.timeBefore(behind), step}) {
				break
			}
		}
		f.meter.endTicks(f.Index, began)
	}
}

// step returns the Delta of the frame's ticks.
func (f *Frame) step() time.Duration {
	if f.TickSource == EveryFrame && f.TickCount == 1 {
		return f.GameDelta
	}
	return f.TickRate.Interval()
}

// timeBefore returns the game clock that many ticks before the frame's last.
func (f *Frame) timeBefore(ticks int64) time.Duration {
	if ticks == 0 || !f.TickRate.inner().Valid() {
		return f.GameTime
	}
	roundedUp := f.Remainders.GameTime
	if f.GameTime == math.MaxInt64 { // it has stopped, so count on from the first tick
		return wide.Add(time.Duration(roundedUp), f.TickRate.Duration(int64(f.TickCount)-1-ticks))
	}
	inNanosecond, inTick := f.TickRate.inner().Cycle()
	earlier, _ := wide.MulAddDiv(ticks, inTick, roundedUp, inNanosecond)
	return f.GameTime - time.Duration(earlier)
}

// Due returns when one of the frame's ticks fell due, on the clock of Stamp. A
// tick that no clock called for, as under [OnePerFrame], is due at Stamp.
func (f Frame) Due(tick Tick) time.Duration {
	inNanosecond, inTick := f.TickRate.inner().Cycle()
	scale := engine.ScaleOf(f.Scale)
	if f.TickSource != ByClock || f.Forced || scale == 0 || inTick == 0 {
		return f.Stamp
	}
	overdue := f.LastTick - tick.Index + f.OwedTicks
	if f.Early {
		overdue--
	}
	if overdue < 0 {
		return wide.AddSigned(f.Stamp, scale.Undo(time.Duration((inTick-f.Remainders.NextTick)/inNanosecond)))
	}
	since, _ := wide.MulAddDiv(overdue, inTick, f.Remainders.NextTick, inNanosecond)
	return wide.AddSigned(f.Stamp, -scale.Undo(time.Duration(since))) // near a scale of zero, that may be centuries ago
}

// OnScreen returns when the frame is expected to be shown, on the clock of Stamp, as for a
// camera that predicts. It reports false while [Loop.SwapQueue] is [Unknown]. Without the show
// times of [Loop.Presented], it leaves out any refreshes that a compositor adds.
func (f Frame) OnScreen() (time.Duration, bool) {
	if f.ScreenDelay > 0 {
		return f.Stamp + f.ScreenDelay, true
	}
	return 0, false
}

// SmoothGameDelta is SmoothDelta in game time, for particles and cameras that move on every frame.
// It follows the scale, and is zero in a pause or a freeze. Where the clock does not decide
// how far the game moves, as when ticks are dropped or stepped, it is GameDelta.
func (f Frame) SmoothGameDelta() time.Duration {
	switch {
	case f.Paused || f.Frozen || f.Forced || f.Limited || f.DroppedTicks > 0 || f.TickSource == EveryFrame:
		return f.GameDelta
	case f.TickSource == ByFrame:
		return engine.ScaleOf(f.Scale).Apply(f.TickRate.Interval())
	default:
		return engine.ScaleOf(f.Scale).Apply(max(f.SmoothDelta-f.Skipped, 0))
	}
}

// UITick returns the frame as a tick of the UI clock. Give it to a timer.Set in every frame, for timers that run
// in a pause and ignore the time scale.
func (f Frame) UITick() Tick { return Tick{Index: f.Index, Time: f.UITime, Delta: f.Delta} }

// UIMillis returns the UI clock in whole milliseconds, and how many this frame
// added. The remainder carries, so nothing is lost at any frame rate.
func (f Frame) UIMillis() (now, added int64) {
	now = f.UITime.Milliseconds()
	return now, now - (f.UITime - f.Delta).Milliseconds()
}
