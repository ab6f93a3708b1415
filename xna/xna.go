// Package xna reproduces the game loop of XNA Game Studio on takt's engine.
//
//	loop, err := takt.New(xna.V2())
//	...
//	err = loop.Run(ctx, game) // game has Update and Draw
//
// Building with -tags takt_profile turns [V1] and [V2] into [Profile], as XNA's
// profile build configuration did. It changes no other loop.
//
// XNA's names map to takt's like this:
//
//	ElapsedGameTime, TotalGameTime   Tick.Delta and Tick.Time in Update;
//	                                 Frame.GameDelta and Frame.GameTime in Draw
//	TargetElapsedTime                Config.TickRate, Loop.SetTickRate
//	MaxElapsedTime                   Config.MaxBacklog
//	IsRunningSlowly                  Frame.RunningSlowly; Loop.Latest has it in Update
//	ResetElapsedTime                 Loop.Reset
//	SuppressDraw                     Loop.SuppressDraw
//	IsActive, InactiveSleepTime      Loop.SetFocused, Config.Unfocused
//	SynchronizeWithVerticalRetrace   Loop.WantsVsync
//	Exit                             return takt.ErrStop
package xna

import (
	"time"

	"github.com/takt/takt"
)

const longestCatchUp = 500 * time.Millisecond

// V1 returns the loop of XNA 1.0: update until caught up, then draw again and
// again until the next update is due.
func V1() takt.Config { return fixedStep(takt.PaceUncapped) }

// V2 returns the loop of XNA 2.0: update until caught up, draw once, and wait
// until the next update is due.
func V2() takt.Config { return fixedStep(takt.PaceCapped) }

// Profile returns the loop for measuring: a variable step with vsync off and no
// waiting, one update and one draw, flat out.
func Profile() takt.Config {
	return takt.Config{Policy: takt.Variable, Pacing: takt.PaceUncapped, MaxBacklog: longestCatchUp}
}

func fixedStep(pacing takt.Pacing) takt.Config {
	if profileBuild {
		return Profile()
	}
	return takt.Config{Pacing: pacing, MaxBacklog: longestCatchUp, KeepJitter: true, Quirks: takt.Quirks{XNA: true}}
}
