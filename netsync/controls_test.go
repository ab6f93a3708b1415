package netsync_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// localControls each disturb one game, for a second at most. They are called at its start and at its end.
func localControls(t *testing.T) map[string]func(game *takt.Stepper, begins bool) {
	return map[string]func(*takt.Stepper, bool){
		"a pause": func(game *takt.Stepper, begins bool) {
			if begins {
				game.Pause()
			} else {
				game.Resume()
			}
		},
		"slow motion": func(game *takt.Stepper, begins bool) {
			simtest.Must(t, game.SetScale(map[bool]float64{true: 0.25, false: 1}[begins]))
		},
		"a freeze": func(game *takt.Stepper, begins bool) {
			if begins {
				simtest.Must(t, game.Freeze(120*ms))
			}
		},
		"a reset": func(game *takt.Stepper, _ bool) { game.Reset() },
	}
}

func TestAPredictionIsRightAgainAfterALocalControl(t *testing.T) {
	t.Parallel()
	for name, control := range localControls(t) {
		t.Run(name, func(t *testing.T) {
			for seed := range *seeds {
				p := newPredicted(t, seed, usualLink, 60, 60)
				p.sim.At(4*time.Second, func() { control(p.match.game, true) })
				p.sim.At(5*time.Second, func() { control(p.match.game, false) })
				p.run(12 * time.Second)
				if n := len(p.wrongAt); n > 0 {
					t.Log("it was last wrong at", p.wrongAt[n-1])
				}
				p.wantRightFrom(7 * time.Second)
			}
		})
	}
}

func TestAPredictionWorksWithoutFocus(t *testing.T) {
	t.Parallel()
	for seed := range 4 * *seeds {
		p := newPredicted(t, seed, usualLink, 60, 60)
		p.client.unfocus(t, p.match.game, 4*time.Second, 14*time.Second)
		p.run(20 * time.Second)
		// With a sixth of the packets, a lost one can cost an input.
		if len(p.correctedAt) > 20 || p.jumps != 1 {
			t.Errorf("seed %d: corrected at %v, after %d jumps", seed, p.correctedAt, p.jumps)
		}
		p.wantRightFrom(15 * time.Second)
	}
}

func TestPeersKeepTheirSpeedWhileOneHasNoFocus(t *testing.T) {
	t.Parallel()
	for seed := range 3 * *seeds {
		predict := []int{0, 8, 30}[seed%3]
		g := table{players: 2, delay: max(2, 10-predict), predict: predict, link: usualLink, seed: seed}
		g.start(t)
		g.seats[1].unfocus(t, g.seats[1].game, 4*time.Second, 14*time.Second)
		g.sim.Advance(20 * time.Second)
		g.wantRight(t, 19*60)
	}
}

func TestPeersStayInAgreementThroughOnesLocalControl(t *testing.T) {
	t.Parallel()
	for name, control := range localControls(t) {
		for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceHost} {
			t.Run(name+" under "+pacing.String(), func(t *testing.T) {
				g := table{players: 2, delay: 2, predict: 8, game: takt.Config{Pacing: pacing}, link: usualLink}
				g.start(t)
				g.sim.At(2*time.Second, func() { control(g.seats[1].game, true) })
				g.sim.At(3*time.Second, func() { control(g.seats[1].game, false) })
				g.sim.Advance(6 * time.Second)
				g.wantRight(t, 4*60)
			})
		}
	}
}
