package netsync

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
)

// ScaleName names the time scale with which netsync runs a game slightly fast or slow. To use a loop again after leaving
// a server, call loop.RampScale(ScaleName, 1, 0).
const ScaleName = "netsync"

// Scaler is a game whose speed netsync can change: a [*takt.Loop] or a [*takt.Stepper]. The game may have any policy but
// [takt.Variable], whose ticks have no rate.
type Scaler interface {
	RampScale(name string, to float64, over time.Duration) error
}

const (
	maxSteer = 0.05
	// settle is the time constant of steering, in seconds: small errors shrink to a third in it.
	settle = 0.5
)

// steering returns the share by which to slow a game that is ahead seconds beyond its target. A game with long frames is
// steered more gently, or each frame would overshoot.
func steering(ahead, frame, settle float64) float64 {
	return within(ahead/max(settle, 2*frame), maxSteer)
}

// steerer turns a game's distance from its target into a scale. Clients, peers and spectators all steer
// with one, and differ in the target: a lead over the server, the mean of all, or a lag behind the players.
type steerer struct {
	// A game that runs one tick a frame has the speed of its display, not of its clock. Steering in proportion to the
	// error would leave such a game off its target for good. lasting is a leaky integral of the error, which removes
	// most of that offset.
	lasting float64
}

const (
	// An error that persists for about lastingAfter seconds is steered lastingGain times as hard.
	lastingGain, lastingAfter = 12, 30
)

func (s *steerer) scale(f *takt.Frame, ahead, settle float64) float64 {
	slowBy := steering(ahead, f.Delta.Seconds(), settle)
	if !oneTickAFrame(f) {
		return 1 - slowBy
	}
	if math.Abs(s.lasting+slowBy) < maxSteer || s.lasting*slowBy < 0 {
		s.lasting += (lastingGain*slowBy - s.lasting) * min(f.Delta.Seconds(), settle) / lastingAfter
	}
	return 1 - within(s.lasting+slowBy, maxSteer)
}

func oneTickAFrame(f *takt.Frame) bool {
	return f.TickSource == takt.ByFrame
}

func within(x, most float64) float64 { return min(max(x, -most), most) }

func steer(game Scaler, scale float64) error {
	if err := game.RampScale(ScaleName, scale, 0); err != nil {
		return fmt.Errorf("netsync: %w", err)
	}
	return nil
}

var errNilGame = errors.New("netsync: the game is nil; want a *takt.Loop or a *takt.Stepper")
