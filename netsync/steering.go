package netsync

import (
	"errors"
	"fmt"
	"time"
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
	return min(max(ahead/max(settle, 2*frame), -maxSteer), maxSteer)
}

func steer(game Scaler, scale float64) error {
	if err := game.RampScale(ScaleName, scale, 0); err != nil {
		return fmt.Errorf("netsync: %w", err)
	}
	return nil
}

var errNilGame = errors.New("netsync: the game is nil; want a *takt.Loop or a *takt.Stepper")
