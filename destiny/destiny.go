// Package destiny reproduces the time control of Destiny 1 on takt's engine,
// quirks and all.
//
// [Capped], [Vblank] and [Server] return a takt.Config for each of its modes:
//
//	cfg := destiny.Capped()
//	cfg.Policy = takt.Queue     // optional: the fixed clock off
//	cfg.FrameRate = takt.Hz(60) // optional: the one interval of frames and ticks
//	cfg.Clock = clock.NewTSC()  // optional: the time stamp counter
//	loop, err := takt.New(cfg)
//
// As shipped, the fixed clock is on: every frame runs exactly one tick, so a slow
// frame slows the game. With it off, ticks that fall due together are queued, and
// run back to back in frames that have SkipInput set. Under lasting overload the
// queue never drains, and input is never sampled. takt.Queue without this preset
// has no such fault.
//
// The rest of the package is what only Destiny has: the published [Record], the
// truncating [UIClock], the [Globals] that convert seconds to ticks, and the later
// time base of [Units]. Its two jobs are in package job.
package destiny

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt"
)

const (
	// FrameInterval is the length of a frame and of a tick: two refreshes at 59.94 Hz.
	FrameInterval = 33366 * time.Microsecond
	// ResourceJobGap is the least time between starts of the resource-event job.
	ResourceJobGap = 15 * time.Millisecond
)

// Capped returns the configuration of mode 3: each frame starts one interval after
// the last one started, less the 13 µs by which Destiny may start a frame early.
func Capped() takt.Config {
	return takt.Config{
		TickRate:   takt.Every(FrameInterval),
		Policy:     takt.OnePerFrame,
		MaxBacklog: takt.NoBacklogLimit, // the caps are counts, not times
		KeepJitter: true,
		Quirks:     takt.Quirks{Destiny: true, DestinyPump: true},
	}
}

// Vblank returns the configuration of mode 2: a frame on every second refresh of
// a 59.94 Hz display, and on the nearest whole number of refreshes of any other.
// It paces as Capped does while no refresh has come for 21.683 ms.
func Vblank(display takt.Display) takt.Config {
	cfg := Capped()
	cfg.Pacing, cfg.Vblank.Display = takt.PaceVblank, display
	return cfg
}

// Server returns the configuration of mode 1: the same waiting as Capped, with nothing drawn.
func Server() takt.Config {
	cfg := Capped()
	cfg.Pacing = takt.PaceServer
	return cfg
}

// ForceOneTick gives cfg the force-one-tick flag, and returns it, lowered. While
// it is raised, the accumulator counts one tick a frame whatever time has passed.
// Call it before making the loop; the flag is safe from any goroutine.
func ForceOneTick(cfg *takt.Config) *atomic.Bool {
	if cfg.Quirks.ForceOneTick == nil {
		cfg.Quirks.ForceOneTick = new(atomic.Bool)
	}
	return cfg.Quirks.ForceOneTick
}
