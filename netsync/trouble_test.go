package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

func TestAVanishedPlayerStopsAfterASecond(t *testing.T) {
	t.Parallel()
	for _, rate := range []int{5, 20, 60, 128} {
		d := duel{t: t, link: usualLink, tickRate: rate, input: func(takt.Tick) stride { return stride{Walk: 1} }}
		d.start()
		d.run(5 * time.Second)
		var guessed int
		d.served = func(_ takt.Tick, in stride, came bool) {
			if !came {
				guessed += int(in.Walk)
			}
		}
		d.stalledUntil = time.Hour
		d.run(10 * time.Second)
		simtest.Near(t, fmt.Sprint("the ticks walked on a guess at ", rate, " Hz"), guessed, rate, 1)
	}
}

func TestAnInputOfUnknownLengthHoldsFor30Ticks(t *testing.T) {
	q := newInputs(t, 128)
	q.Put(1, "walk")
	simtest.Equal(t, "the last guess, and the tick after", fmt.Sprint(q.Take(31))+fmt.Sprint(q.Take(32)), "walkfalsefalse")
}

func TestJumpsOfOneTickCrossAStreamThatResends(t *testing.T) {
	t.Parallel()
	for _, c := range sweep(2, []struct {
		resend         time.Duration
		loss           float64
		rate, apartFor int
		least          int // 99%, or 98% on a link that needs more than the 300 ms of lead that are kept
	}{
		{200 * ms, 0.01, 60, 10, 792}, {120 * ms, 0.01, 60, 30, 792}, {200 * ms, 0.01, 128, 30, 792}, {200 * ms, 0.003, 60, 30, 792},
		{250 * ms, 0.01, 60, 15, 792}, {300 * ms, 0.01, 30, 7, 784}, {200 * ms, 0.03, 60, 15, 784},
	}...) {
		for seed := range *seeds {
			d := duel{t: t, seed: seed, tickRate: c.rate, link: simlink.Config{Delay: 40 * ms, Jitter: 2 * ms, Loss: c.loss, ResendAfter: c.resend}}
			var ticks, made int
			d.input = func(takt.Tick) stride {
				if ticks++; ticks%c.apartFor == 0 && made < 800 {
					made++
					return stride{Walk: 1, Jump: true}
				}
				return stride{Walk: 1}
			}
			happened := map[time.Duration]bool{}
			d.served = func(_ takt.Tick, in stride, _ bool) {
				if in.Jump {
					happened[in.Made] = true
				}
			}
			d.start()
			d.run(time.Duration(800*c.apartFor/c.rate+5) * time.Second)
			got := fmt.Sprintf("%+v, seed %d: of %d jumps, %d happened, and %d twice, with a margin of %v",
				c, seed, made, len(happened), d.actual.Jumps-len(happened), d.status.Margin)
			if t.Log(got); len(happened) < c.least || d.actual.Jumps != len(happened) {
				t.Fail()
			}
		}
	}
}

func TestTheLeadForAStreamEndsWithItsResends(t *testing.T) {
	t.Parallel()
	link := simlink.Config{Delay: 40 * ms, Loss: 0.01, ResendAfter: 200 * ms}
	d := duel{t: t, link: link}
	d.start()
	d.run(time.Minute)
	simtest.Near(t, "the margin", d.status.Margin, 250*ms, 70*ms)
	link.Loss = 0
	simtest.Must(t, d.up.Set(link))
	simtest.Must(t, d.down.Set(link))
	d.run(100 * time.Second)
	simtest.Near(t, "the margin afterwards", d.status.Margin, 22*ms, 12*ms)

	d.up.Outage(20 * ms)
	d.run(20 * time.Second)
	simtest.Near(t, "the margin after a single resend", d.status.Margin, 22*ms, 15*ms)
}

func TestAChangeOfSpeedIsShownWithNoStepBack(t *testing.T) {
	t.Parallel()
	for _, frameRate := range []int{30, 60, 144, 240} {
		for seed := range 4 * *seeds {
			d := duel{t: t, seed: seed, link: usualLink, frameRate: frameRate}
			d.start()
			d.run(3*time.Second + time.Duration(seed)*17*ms)
			var x float64
			d.drawn = func(shown runner) {
				if step := (shown.X - x) * float64(frameRate) / 60; step < 0 || step > 4 {
					t.Fatalf("at %d frames a second, seed %d: a step of %.2f times the speed", frameRate, seed, step)
				}
				x = shown.X
			}
			d.actual.Speed = 1
			d.run(2 * time.Second)
			previous, latest, _ := d.game.States()
			if x < previous.X || x > latest.X {
				t.Errorf("%v is shown, and the ticks have %v and %v", x, previous.X, latest.X)
			}
		}
	}
}

func TestWhatABlendCannotMixIsShownAtOnce(t *testing.T) {
	t.Parallel()
	for name, blend := range map[string]func(from, to runner, fraction float64) runner{
		"from the first":  blendRunners,
		"from the second": func(from, to runner, fraction float64) runner { return blendRunners(to, from, 1-fraction) },
	} {
		d := duel{t: t, link: simlink.Config{Delay: 40 * ms}, blend: func(from, to runner, fraction float64) runner {
			if math.Abs(to.X-from.X) > 100 {
				return to
			}
			return blend(from, to, fraction)
		}}
		d.start()
		d.run(2 * time.Second)
		d.actual = runner{X: 10, Jumps: 1}
		d.run(100 * ms)
		if shown, _ := d.game.Shown(); shown.Jumps != 1 || shown.X <= 0 || shown.X > 5 {
			t.Errorf("with the jumps %s, %+v is shown; want the jump, and X on its way", name, shown)
		}
		d.actual.X = 1000
		d.run(100 * ms)
		shown, _ := d.game.Shown()
		simtest.Equal(t, "after a teleport", shown.X, 1000)
	}
}

func TestAHitStopCostsNoMoreThanAStall(t *testing.T) {
	t.Parallel()
	for _, link := range []simlink.Config{usualLink, {Delay: 40 * ms}} {
		for _, length := range []time.Duration{25 * ms, 50 * ms, 120 * ms, 200 * ms, 600 * ms} {
			for _, frameRate := range sweep(2, 60, 144, 30) {
				missed := func(stop func(*duel)) int64 {
					d := &duel{t: t, link: link, frameRate: frameRate}
					d.start()
					d.run(10 * time.Second)
					stop(d)
					return d.missedIn(4 * time.Second)
				}
				stalled := missed(func(d *duel) { d.stalledUntil = d.sim.Now() + length })
				frozen := missed(func(d *duel) { simtest.Must(t, d.client.Freeze(length)) })
				if frozen > stalled+1 {
					t.Errorf("%v at %d frames a second: %d inputs missed, and %d in a stall", length, frameRate, frozen, stalled)
				}
			}
		}
	}
}

func TestAShortPauseOfTheClientIsMadeUpQuickly(t *testing.T) {
	t.Parallel()
	d := duel{t: t, link: simlink.Config{Delay: 40 * ms}}
	d.start()
	d.run(10 * time.Second)
	d.client.Pause()
	d.sim.After(120*ms, d.client.Resume)
	d.run(500 * ms)
	simtest.Equal(t, "inputs missed after half a second", d.missedIn(3*time.Second), 0)
}

func TestAnotherTickRateIsAnError(t *testing.T) {
	t.Parallel()
	for server, naming := range map[int]string{64: "is 60 Hz, and the server's is 64 Hz", 30: "the server's is 30 Hz"} {
		d := duel{t: t, link: usualLink, serverRate: server}
		d.start()
		d.sim.Advance(2500 * ms)
		wantError(t, d.err, naming)
	}
	p := newPredicted(t, 1, usualLink, 60, 60)
	p.inFleet, p.rate = true, takt.Hz(64)
	var err error
	p.play(4*time.Second, func(f takt.Frame) { _, err = p.game.Advance(f) }, func(takt.Tick) {})
	wantError(t, err, "the server's is 64 Hz")
}

func TestBothEndsMayChangeTheirTickRate(t *testing.T) {
	t.Parallel()
	d := duel{t: t, link: usualLink}
	d.start()
	d.run(3 * time.Second)
	simtest.Must(t, d.server.SetTickRate(takt.Hz(30)))
	d.run(300 * ms)
	simtest.Must(t, d.client.SetTickRate(takt.Hz(30)))
	d.run(5 * time.Second)
	simtest.Equal(t, "inputs missed afterwards", d.missedIn(5*time.Second), 0)
}
