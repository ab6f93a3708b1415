package drive

import "github.com/takt/takt/contrib/ebiten/internal/tickinput"

// Keys are the codes of the keys that control a game or a replay.
type Keys struct{ Overlay, Pause, Step, Speed, SaveRing int64 }

// controls are what the keys act on: the game's loop, or a replay's pace.
type controls interface {
	togglePause()
	step() error
	setSpeed(speed float64) error
}

var speeds = [...]float64{1, 0.5, 0.25, 4, 2}

// pressKeys acts on the keys that went down before the engine's latest Update.
func (s *Session) pressKeys(input tickinput.Sample, c controls) error {
	pressed := func(code int64) bool { return input.Has(tickinput.Of(tickinput.KeyPress, 0, code)) }
	keys := &s.cfg.Keys
	if pressed(keys.Overlay) {
		s.Readout.Hidden = !s.Readout.Hidden
	}
	if pressed(keys.SaveRing) {
		s.saveRing()
	}
	switch {
	case !s.cfg.Controls:
	case pressed(keys.Pause):
		c.togglePause()
	case pressed(keys.Step):
		return c.step()
	case pressed(keys.Speed):
		s.speed = (s.speed + 1) % len(speeds)
		return c.setSpeed(speeds[s.speed])
	}
	return nil
}

func (d *Driver) togglePause() {
	d.pauseKeys.forget()
	if d.frame.Paused {
		d.Loop.Resume()
	} else {
		d.Loop.Pause()
	}
}

func (d *Driver) step() error {
	d.pauseKeys.forget()
	return d.Loop.Step(1)
}

func (d *Driver) setSpeed(speed float64) error { return d.Loop.RampScale("speed key", speed, 0) }
