package netsync

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
)

// ScaleName is the time scale that a [Client] or [Peers] steers with. Set it back to 1
// after leaving a game.
const ScaleName = "netsync"

// Scaler is what is steered: a [*takt.Loop] or a [*takt.Stepper], under any
// policy but [takt.Variable], whose ticks have no rate.
type Scaler interface {
	RampScale(name string, to float64, over time.Duration) error
}

const (
	maxSteer = 0.05
	// settle is the time constant of steering, in seconds: small errors shrink to a third in it.
	settle = 0.5
)

// steering returns the share by which to slow down, if so many seconds ahead. Long
// frames are steered more gently, or each would overshoot.
func steering(ahead, frame, settle float64) float64 {
	return within(ahead/max(settle, 2*frame), maxSteer)
}

// steerer turns a game's distance from its target into a scale. Clients, peers and spectators all steer
// with one, and differ in the target: a lead over the server, the mean of all, or a lag behind the players.
type steerer struct {
	// A game that runs one tick a frame has the speed of its display, not of its clock.
	// Steering by the distance alone would leave it off its target for good.
	lasting float64
}

const (
	// A distance that lasts is steered by so many times as much, after about so many seconds.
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
