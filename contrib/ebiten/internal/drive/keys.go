package drive

import "github.com/takt/takt/contrib/ebiten/internal/tickinput"

// Keys are the codes of the keys that control the driver.
type Keys struct{ Overlay, Pause, Step, Speed, SaveRing int64 }

type keys struct {
	Keys
	speed int // an index of speeds
}

// The engine misses a press that is shorter than a tick, so none is slower than this.
var speeds = [...]float64{1, 0.5, 0.25, 4, 2}

// press acts on the keys that went down before the engine's latest Update.
func (k *keys) press(d *Driver) error {
	pressed := func(code int64) bool {
		key := tickinput.Control{Kind: tickinput.Key, Code: code}
		return d.sample.Has(key) && !d.sampleBefore.Has(key)
	}
	if pressed(k.Overlay) {
		d.Readout.Hidden = !d.Readout.Hidden
	}
	if pressed(k.SaveRing) {
		d.saveRing()
	}
	switch {
	case !d.cfg.Controls:
	case pressed(k.Pause) && d.frame.Paused:
		d.Loop.Resume()
	case pressed(k.Pause):
		d.Loop.Pause()
	case pressed(k.Step):
		return d.Loop.Step(1)
	case pressed(k.Speed):
		k.speed = (k.speed + 1) % len(speeds)
		return d.Loop.RampScale("speed key", speeds[k.speed], 0)
	}
	return nil
}
