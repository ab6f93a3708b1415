package takt

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/engine"
)

// Config describes a [Loop] or a [Stepper]. The zero value is a 60 Hz game loop.
type Config struct {
	// TickRate is how often the game steps. The default is 60 Hz.
	TickRate Rate
	// FrameRate is how often frames start. The default is TickRate. Under [PaceHost] it is a cap, and the default
	// is no cap. A Stepper never waits, so there it only says how long an ordinary frame is.
	FrameRate Rate
	// Policy says what a frame does when ticks are due.
	Policy Policy
	// Pacing says when a Loop starts a frame. A Stepper heeds PaceHost and PaceServer.
	Pacing Pacing

	// MaxBacklog is how far, in real time, the game may fall behind before whole ticks are dropped. The default of
	// 250 ms is enough to catch up after a hitch, and short enough that an overloaded game still draws. The limit
	// is never less than one tick, one frame, or a wait that the loop chose. [NoBacklogLimit] switches it off.
	MaxBacklog time.Duration
	// MaxCatchUp limits how fast the game catches up after a hitch, as a multiple of normal speed, such as 1.25.
	// It must be above 1. By default the next frame runs all the missed ticks at once. Long frames that keep
	// coming are not limited, or the game would never catch up.
	MaxCatchUp float64
	// KeepJitter makes every tick wait until it is due. By default a tick may run up to 0.4 of a tick early, so
	// that noise in the stamps cannot turn one tick a frame into 0, 2, 0, 2. [PaceServer] implies KeepJitter, and
	// an input.Stamped needs it.
	KeepJitter bool
	// LowLatency shows a key press sooner.
	//
	// Where a tick is a whole number of frames, it keeps the ticks in step with the frames, so that each frame
	// shows as much of the newest tick as it can. With 60 ticks and 60 frames a second, Alpha then stays just
	// under 1. For that the game may run up to 0.2% off real time, which the [Ledger] counts as Adjusted. Ticks
	// are left alone under any time scale but 1, and at most other ratios of ticks to frames.
	//
	// Under [PaceVblank] it also empties the [SwapQueue], and starts each frame just in time for its refresh.
	LowLatency bool
	// SavedTick is the last tick that a saved game ran; the first tick follows it.
	// If only its Index is set, its Time is worked out from TickRate.
	SavedTick Tick

	// The fields below concern only a Loop.

	// MinFrameRate keeps frames coming when ticks cannot keep up, as in fast-forward. A frame runs only the ticks
	// that fit at this rate, judging by the last two frames, and drops the rest. It always runs at least one. A
	// lower frame rate that the game chose drops nothing. The default is no minimum. It needs [CatchUp] with no
	// MaxCatchUp.
	MinFrameRate Rate
	// Wait trades the CPU spent waiting against punctuality.
	Wait Wait
	// Vblank configures [PaceVblank].
	Vblank VblankConfig
	// Unfocused applies after [Loop.SetFocused](false).
	Unfocused UnfocusedConfig
	// Clock tells the time and does the waiting. The default is a system clock
	// that the loop closes with itself. A clock serves one running loop at a time.
	Clock clock.Clock
	// Observers are told of each frame once it has ended. [NewStepper] refuses them.
	Observers []Observer

	// Quirks are set by the presets in packages destiny and xna.
	Quirks Quirks
}

// Quirks switch on the behaviour of a classic engine, where no other setting can reproduce it. The zero value has none.
type Quirks struct {
	// Destiny gives frames and ticks one rate, caps the ticks due at 10, and times each frame from the start of the last.
	Destiny bool
	// DestinyPump waits with Destiny's fixed margins, in place of [Config.Wait].
	DestinyPump bool
	// ForceOneTick is Destiny's flag of that name, which is read once a frame. It may be nil.
	ForceOneTick *atomic.Bool
	// XNA starts a frame when a tick is due, and wants vsync under any pacing.
	XNA bool
}

// UnfocusedConfig says how a loop runs while its window is in the background.
type UnfocusedConfig struct {
	// FrameRate is the most frames a second. The default is 10 Hz.
	FrameRate Rate
	// Pause stops the ticks. By default they go on.
	Pause bool
}

// NoBacklogLimit is the [Config.MaxBacklog] that keeps every tick however late it is.
const NoBacklogLimit time.Duration = math.MaxInt64

const (
	defaultUnfocusedHz = 10
	maxCatchUp         = 1000
	maxSavedIndex      = 1 << 62
)

func (c UnfocusedConfig) resolved() engine.Unfocused {
	return engine.Unfocused{FrameRate: cmp.Or(c.FrameRate, Hz(defaultUnfocusedHz)).inner(), Pause: c.Pause}
}

// settings returns what the engine needs of c, or everything wrong with it.
func (c *Config) settings() (engine.Settings, error) {
	rules, tickRate := engine.Quirks(c.Quirks).Rules(), cmp.Or(c.TickRate, Hz(engine.DefaultHz))
	if rules.OneRate {
		tickRate = cmp.Or(c.FrameRate, tickRate)
	}
	var frameRateErr error
	if c.FrameRate != (Rate{}) {
		frameRateErr = c.FrameRate.check("FrameRate")
	}
	settings := engine.Settings{
		TickRate: tickRate.inner(), FrameRate: c.FrameRate.inner(), Policy: engine.Policy(c.Policy), Pacing: engine.Pacing(c.Pacing),
		MaxBacklog: cmp.Or(c.MaxBacklog, engine.DefaultBacklog), MaxCatchUp: c.MaxCatchUp, KeepJitter: c.KeepJitter,
		LowLatency: c.LowLatency, SavedTick: engine.Tick(c.SavedTick), Rules: rules,
	}
	return settings, errors.Join(
		tickRate.check("TickRate"),
		frameRateErr,
		c.Unfocused.resolved().FrameRate.Check("Unfocused.FrameRate"),
		policyNames.check(c.Policy),
		pacingNames.check(c.Pacing),
		waitNames.check(c.Wait),
		c.checkLimits(),
	)
}

func (c *Config) checkLimits() error {
	switch {
	case c.MaxBacklog < 0:
		return fmt.Errorf("takt: MaxBacklog is %v; want a positive duration, 0 for the default, or NoBacklogLimit", c.MaxBacklog)
	case c.MaxCatchUp != 0 && !(c.MaxCatchUp > 1 && c.MaxCatchUp <= maxCatchUp):
		return fmt.Errorf("takt: MaxCatchUp is %v; want above 1 and at most %d, or 0 for no limit", c.MaxCatchUp, maxCatchUp)
	case c.SavedTick.Index < 0 || c.SavedTick.Index > maxSavedIndex:
		return fmt.Errorf("takt: SavedTick.Index is %d; want from 0 to 2^62", c.SavedTick.Index)
	case c.MinFrameRate != (Rate{}) && !c.MinFrameRate.inner().Valid():
		return c.MinFrameRate.check("MinFrameRate")
	case c.MinFrameRate != (Rate{}) && (c.Policy != CatchUp || c.MaxCatchUp != 0):
		return fmt.Errorf("takt: MinFrameRate is %v; want none, unless Policy is catch-up and there is no MaxCatchUp", c.MinFrameRate)
	case c.SavedTick.Time < 0:
		return fmt.Errorf("takt: SavedTick.Time is %v; want 0 or more", c.SavedTick.Time)
	}
	return nil
}
