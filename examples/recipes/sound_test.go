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

type Speaker interface {
	Played() time.Duration  // how much sound the card has played in all
	Written() time.Duration // how much sound it has been given in all, silence included
	Write(sound Sound)
	WriteSilence(length time.Duration)
}

// Sound stands for the reader's samples. Only their length matters here.
type Sound = time.Duration

func newAudioClock() (*audioclock.Clock, error) {
	audio, err := audioclock.New(audioclock.Config{})
	if err != nil {
		return nil, err
	}
	return audio, nil
}

func followTheSoundCard(ctx context.Context, loop *takt.Loop, audio *audioclock.Clock, speaker Speaker, soundOf func(takt.Tick) Sound) error {
	speaker.WriteSilence(audio.Level())
	for frame := range loop.Frames(ctx) {
		// 1. Tell the clock where the card is.
		played, level := speaker.Played(), audio.Level()
		audio.Report(played, loop.Now())

		for tick := range frame.Ticks() {
			// 2. Write the tick's sound, unless the buffer is already too full.
			sound := soundOf(tick)
			if speaker.Written()-played < level*3/2 {
				speaker.Write(sound)
				audio.Wrote(speaker.Written(), tick.Time)
			}
			// 3. Run the game a little faster or slower, to hold the buffer at its level.
			ratio := audio.Ratio(speaker.Written(), frame.Due(tick))
			if err := loop.RampScale("audio", ratio, 0); err != nil {
				return err
			}
		}

		// 4. Top up with silence if the buffer is about to run out.
		buffered := speaker.Written() - played
		stopped := frame.Paused || frame.Frozen
		if buffered < level/2 || stopped && buffered < level {
			speaker.WriteSilence(level - buffered)
		}
	}
	return loop.Err()
}

func placeOfAPress(audio *audioclock.Clock, pressedAt time.Duration) time.Duration {
	heard := audio.SongPosition(pressedAt)
	return heard
}

func followASong(ctx context.Context, loop *takt.Loop, audio *audioclock.Clock, player *card, drawNotes func(time.Duration)) error {
	for frame := range loop.Frames(ctx) {
		audio.Report(player.Played(), loop.Now())
		drawNotes(audio.Position(frame.Stamp))
	}
	return loop.Err()
}

func offBeat(audio *audioclock.Clock, pressedAt, beat time.Duration) time.Duration {
	heard := audio.Position(pressedAt)
	return heard - heard.Round(beat) // negative if the press was early
}

func TestFollowASong(t *testing.T) {
	player := &card{sim: clock.NewSim(clock.SimConfig{}), step: 23 * ms, speed: 1, written: time.Hour}
	loop := newLoop(t, takt.Config{Clock: player.sim})
	audio, err := newAudioClock()
	simtest.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	player.sim.At(10*time.Second, cancel)
	var notes picture
	err = followASong(ctx, loop, audio, player, func(place time.Duration) { notes.draw(place.Seconds()) })
	simtest.Equal(t, "the recipe's end", err, context.Canceled)
	notes.movesBy(t, 1.0/60, 0.0005) // the player's own position moves by 0 or 23 ms

	beatHeardAt := 9500*ms + player.stepAt(0) - player.step
	for _, off := range []time.Duration{-30 * ms, 40 * ms} {
		simtest.Near(t, "the press", offBeat(audio, beatHeardAt+off, 500*ms), off, 2*ms)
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
			simtest.Near(t, fmt.Sprint("the place at ", g.sim.Now()), placeOfAPress(g.audio, g.sim.Now()), want, g.step)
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
