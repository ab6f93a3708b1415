package scene

import "time"

const (
	slowScale = 0.2
	slowRamp  = 400 * time.Millisecond
	hitch     = 100 * time.Millisecond
)

// Controls is what a [takt.Loop] and a [takt.Stepper] have in common that the keys need.
type Controls interface {
	Pause()
	Resume()
	Step(n int) error
	RampScale(name string, to float64, over time.Duration) error
}

const help = "space pause   n next tick   s slow motion   i interpolation   h hitch"

// Press acts on a typed character.
func (s *Scene) Press(key rune, game Controls) error {
	switch key {
	case ' ':
		s.paused = !s.paused
		if s.paused {
			game.Pause()
		} else {
			game.Resume()
		}
	case 'n', 'N':
		s.paused = true // Step pauses the game
		return game.Step(1)
	case 's', 'S':
		s.slow = !s.slow
		if s.slow {
			return game.RampScale("slow motion", slowScale, slowRamp)
		}
		return game.RampScale("slow motion", 1, slowRamp)
	case 'i', 'I':
		s.jerky = !s.jerky
	case 'h', 'H':
		// Busy, because a browser's event handler may not sleep.
		for began := time.Now(); time.Since(began) < hitch; {
			continue
		}
	}
	return nil
}

// Switches returns which keys are on, of those that a second press undoes.
func (s *Scene) Switches() (paused, slow, interpolated bool) {
	return s.paused, s.slow, !s.jerky
}
