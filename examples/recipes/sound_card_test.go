package recipes

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/audioclock"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

// songPart is a tick's sound, and how much had been written before it.
type songPart struct {
	after time.Duration
	tick  takt.Tick
}

// card is a sound card that takes a whole step from its buffer at once. It underruns if less is there.
type card struct {
	sim   *clock.Sim
	step  time.Duration
	speed float64
	// playing is the part of what it has taken that it does not count as played: nothing or a step.
	playing time.Duration

	steps          int
	taken, written time.Duration
	writes         int64
	underruns      int
	silences       int
	latency        time.Duration // the longest that a write has waited to be heard

	making takt.Tick // whose sound the next Write gives
	song   []songPart
}

func (c *card) stepAt(n int) time.Duration {
	return time.Duration((float64(n) + 0.3) * float64(c.step) / c.speed)
}

func (c *card) take() {
	for ; c.stepAt(c.steps) <= c.sim.Now(); c.steps++ {
		if c.written-c.taken < c.step {
			c.underruns++
		} else {
			c.taken += c.step
		}
	}
}

func (c *card) Played() time.Duration {
	c.take()
	return max(c.taken-c.playing, 0)
}

func (c *card) Written() time.Duration { return c.written }

func (c *card) Write(length time.Duration) {
	c.take()
	c.latency = max(c.latency, c.stepAt(c.steps)-c.sim.Now()+c.written-c.taken)
	c.song = append(c.song, songPart{c.written, c.making})
	c.written += length
	c.writes++
}

func (c *card) WriteSilence(length time.Duration) {
	c.take()
	c.written += length
	c.silences++
}

// soundGame follows the recipe on a simulated clock.
type soundGame struct {
	*takt.Loop
	card
	audio    *audioclock.Clock
	refresh  float64 // of a display that paces the game, in Hz, or 0 for the default pacing
	tickRate takt.Rate
	noise    time.Duration
	random   *rand.Rand
}

// Observe waits for the display after each frame.
func (g *soundGame) Observe(takt.Frame, takt.Timing) {
	if g.refresh == 0 {
		return
	}
	now := g.sim.Now()
	next := time.Duration(float64(int(now.Seconds()*g.refresh+1e-6)+1) / g.refresh * 1e9)
	g.sim.Advance(next - now + time.Duration(g.random.Float64()*float64(g.noise)))
}

func (g *soundGame) play(t *testing.T, length time.Duration) {
	cfg := takt.Config{TickRate: g.tickRate, Clock: g.sim, Observers: []takt.Observer{g}}
	if g.refresh > 0 {
		cfg.Pacing = takt.PaceHost
	}
	g.Loop = newLoop(t, cfg)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	g.sim.At(length, cancel)
	var err error
	g.audio, err = newAudioClock()
	simtest.Must(t, err)
	err = followTheSoundCard(ctx, g.Loop, g.audio, &g.card, func(tick takt.Tick) time.Duration {
		g.making = tick
		return tick.Delta
	})
	simtest.Equal(t, "the recipe's end", err, context.Canceled)
	g.take()
}

// eachSoundGame tries each display with each of the card's steps, and takes the other choices in turn.
func eachSoundGame(t *testing.T, test func(*testing.T, *soundGame)) {
	n := 0
	for _, refresh := range simtest.Sweep(59.94, 0, 50, 60, 75, 120, 144) {
		for _, step := range []time.Duration{10 * ms, 5 * ms, 20 * ms, time.Second * 1024 / 44100, 50 * ms} {
			for range 2 {
				g := &soundGame{refresh: refresh, noise: time.Duration(n%3) * ms, random: rand.New(rand.NewPCG(uint64(n), 0))}
				g.card = card{
					sim:  clock.NewSim(clock.SimConfig{Jitter: g.noise, Seed: uint64(n)}),
					step: step, speed: []float64{1, 1.0005, 0.9995, 1.0001, 0.9999, 1.001, 0.999}[n%7], playing: time.Duration(n%2) * step,
				}
				t.Run(fmt.Sprint(refresh, " Hz,", step, ",", n), func(t *testing.T) { test(t, g) })
				n++
			}
		}
	}
}
