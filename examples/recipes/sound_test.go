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

func followTheSoundCard(ctx context.Context, loop *takt.Loop, speaker *card, soundOf func(takt.Tick) time.Duration) error {
	var device *audioclock.Clock
	speaker.placeOf = func(pressedAt time.Duration) time.Duration { return device.SongPosition(pressedAt) }
	device, err := audioclock.New(audioclock.Config{})
	if err != nil {
		return err
	}
	speaker.WriteSilence(device.Level())
	for frame := range loop.Frames(ctx) {
		played, level := speaker.Played(), device.Level()
		device.Report(played, loop.Now()) // better, in the device's callback
		for tick := range frame.Ticks() {
			if speaker.Written()-played < level*3/2 { // after a hitch, skip what is too late to play
				speaker.Write(soundOf(tick))
				device.Wrote(speaker.Written(), tick.Time)
			}
			speed := device.Ratio(speaker.Written(), frame.Due(tick))
			if err := loop.RampScale("audio", speed, 0); err != nil {
				return err
			}
		}
		waiting := speaker.Written() - played
		stopped := frame.Paused || frame.Frozen
		if waiting < level/2 || stopped && waiting < level {
			speaker.WriteSilence(level - waiting)
		}
	}
	return loop.Err()
}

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

	placeOf func(pressedAt time.Duration) time.Duration // asks the recipe's clock
	song    []songPart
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
	err := followTheSoundCard(ctx, g.Loop, &g.card, func(tick takt.Tick) time.Duration {
		g.song = append(g.song, songPart{g.written, tick})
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

func TestFollowTheSoundCard(t *testing.T) {
	eachSoundGame(t, func(t *testing.T, g *soundGame) {
		g.sim.At(time.Second, func() { g.silences = 0 })   // the step has been measured, and the buffer filled for it
		g.sim.At(20*time.Second, func() { g.latency = 0 }) // the level has come down by then
		g.play(t, 2*time.Minute)
		simtest.Equal(t, "underruns", g.underruns, 0)
		simtest.Equal(t, "later silences", g.silences, 0)
		simtest.Equal(t, "ticks whose sound was written", g.writes, g.Latest().LastTick)
		simtest.Near(t, "the latency", g.latency, 0, 45*ms+3*g.step)
	})
}

func TestTheSoundRecoversFromAHitch(t *testing.T) {
	for _, hitch := range []time.Duration{70 * ms, 200 * ms, 2 * time.Second} {
		eachSoundGame(t, func(t *testing.T, g *soundGame) {
			g.sim.Stall(5*time.Second, hitch)
			g.sim.At(5*time.Second+hitch+50*ms, func() {
				g.take()
				g.underruns, g.silences = 0, 0
			})
			g.sim.At(30*time.Second, func() { g.latency = 0 })
			g.play(t, 35*time.Second)
			simtest.Near(t, "the latency at the end", g.latency, 0, 50*ms+3*g.step)
			simtest.Equal(t, "later underruns", g.underruns, 0)
			simtest.Equal(t, "later silences", g.silences, 0)
		})
	}
}

func TestTheSoundGoesOnInAPause(t *testing.T) {
	eachSoundGame(t, func(t *testing.T, g *soundGame) {
		g.sim.At(3*time.Second, func() { g.Pause() })
		g.sim.At(5*time.Second, func() { g.Resume() })
		g.sim.At(8*time.Second, func() { simtest.Must(t, g.Freeze(300*ms)) })
		g.play(t, 15*time.Second)
		simtest.Equal(t, "underruns", g.underruns, 0)
	})
}

func TestAPressHasItsPlaceInTheSongAfterAPauseOrAHitch(t *testing.T) {
	g := &soundGame{card: card{sim: clock.NewSim(clock.SimConfig{}), step: 5 * ms, speed: 1.0005}}
	g.sim.At(5*time.Second, func() { g.Pause() })
	g.sim.At(605*time.Second, func() { g.Resume() })
	g.sim.Stall(610*time.Second, 200*ms)
	for _, second := range []time.Duration{4, 300, 607, 612} {
		g.sim.At(second*time.Second, func() {
			var want time.Duration
			played := g.Played()
			for _, part := range g.song {
				if part.after <= played {
					want = part.tick.Time - max(part.after+part.tick.Delta-played, 0)
				}
			}
			simtest.Near(t, fmt.Sprint("the place at ", g.sim.Now()), g.placeOf(g.sim.Now()), want, g.step)
		})
	}
	g.play(t, 613*time.Second)
}

func TestTheSoundHasNoUnderrunAtAnyRates(t *testing.T) {
	n := 0
	for _, refresh := range []float64{10, 24, 30, 60, 165, 500} {
		for _, ticks := range []int{20, 60, 240} {
			for _, step := range []time.Duration{time.Second * 128 / 96000, 10 * ms, time.Second * 2048 / 48000, time.Second * 4096 / 44100} {
				n++
				g := &soundGame{refresh: refresh, tickRate: takt.Hz(ticks), noise: time.Duration(n%3) * ms, random: rand.New(rand.NewPCG(uint64(n), 0))}
				g.card = card{sim: clock.NewSim(clock.SimConfig{}), step: step, speed: []float64{1, 1.001, 0.999}[n/4%3], playing: time.Duration(n/4%2) * step}
				t.Run(fmt.Sprint(refresh, " Hz,", ticks, " ticks,", step), func(t *testing.T) {
					var skipped int64
					g.sim.At(time.Second, func() { g.silences = 0 }) // the buffer has been filled by then
					if refresh < 24 || step > 50*ms {                // the first level is too low for these
						g.sim.At(time.Second, func() {
							g.take()
							g.underruns, skipped = 0, g.Latest().LastTick-g.writes
						})
					}
					g.play(t, time.Minute)
					simtest.Equal(t, "underruns", g.underruns, 0)
					simtest.Equal(t, "silences", g.silences, 0)
					simtest.Equal(t, "ticks whose sound was written", g.writes+skipped, g.Latest().LastTick)
				})
			}
		}
	}
}

func TestTheSoundFollowsAFallInTheFrameRate(t *testing.T) {
	for _, refresh := range []float64{30, 20, 15, 10} {
		eachSoundGame(t, func(t *testing.T, g *soundGame) {
			g.sim.At(30*time.Second, func() { g.refresh = refresh })
			g.sim.At(31*time.Second, func() { g.take(); g.underruns, g.silences = 0, 0 })
			g.play(t, time.Minute)
			simtest.Near(t, fmt.Sprint("later gaps in the sound at ", refresh, " Hz"), max(g.underruns, g.silences), 0, 1)
		})
	}
}
