package drive

import (
	"errors"

	"github.com/takt/takt"
)

// The engine's tick rates that give a frame no Update, and exactly one.
const noUpdate, oneUpdate = 0, -1

// engineRate lets the game and the driver share the engine's one tick rate. While the game's code runs, the rate is the
// game's own, so ebiten.TPS and SetTPS work as usual. Between frames, when the engine reads it, the rate is the
// driver's.
type engineRate struct {
	engine  Engine
	games   int  // the game's own rate
	set     int  // what the driver last gave the engine
	changed bool // games has changed since the loop was last told
}

// lend gives the game its own rate.
func (r *engineRate) lend() {
	r.notice()
	r.ask(r.games)
}

// ask sets the rate for the engine to read.
func (r *engineRate) ask(tps int) {
	r.notice()
	r.set = tps
	r.engine.SetTPS(tps)
}

// notice takes in the game's own call of SetTPS.
func (r *engineRate) notice() {
	if now := r.engine.TPS(); now != r.set {
		r.games, r.set, r.changed = now, now, true
	}
}

// tickRate returns the game's, or the host's frame rate if the game wants an Update in every frame or none.
func (r *engineRate) tickRate(host takt.Rate) takt.Rate {
	if r.games > 0 {
		return takt.Hz(r.games)
	}
	return host
}

func (r *engineRate) apply(loop *takt.Loop, latest *takt.Frame) error {
	scale := 1.0
	if r.games == noUpdate {
		scale = 0
	}
	if latest.Index == 0 && r.games <= 0 { // the host's rate is not known yet
		return loop.RampScale("SetTPS", scale, 0)
	}
	return errors.Join(loop.SetTickRate(r.tickRate(latest.FrameRate)), loop.RampScale("SetTPS", scale, 0))
}
