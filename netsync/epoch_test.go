package netsync_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func (d *duel) setEpoch(epoch uint64, inReadings bool) {
	d.inputs.SetEpoch(epoch)
	if inReadings {
		d.readingEpoch = epoch
	}
}

// checkpoint returns a function that takes the server back to now.
func (d *duel) checkpoint(keepsQueue bool) (restore func()) {
	tick, actual, inputs := d.latest.LastTick, d.actual, reloaded(d.t, d.inputs)
	return func() {
		d.startServer(tick)
		if d.actual = actual; !keepsQueue {
			d.inputs = inputs
		}
	}
}

func TestAPredictionStartsAfreshInANewEpoch(t *testing.T) {
	t.Parallel()
	for _, back := range []time.Duration{100 * ms, 250 * ms, 600 * ms, 1200 * ms, 10 * time.Second} {
		for seed := range 4 * *seeds {
			t.Run(fmt.Sprint(back, " seed ", seed), func(t *testing.T) { goBack(t, seed, back) })
		}
	}
}

// goBack has a player jump in each tick that is later undone, and at no other time.
func goBack(t *testing.T, seed uint64, back time.Duration) {
	inReadings, keepsQueue := seed%2 == 0, seed/2%2 == 1
	d := duel{t: t, seed: seed, link: usualLink}
	d.start()
	d.setEpoch(7, inReadings)
	d.run(5 * time.Second)
	restore := d.checkpoint(keepsQueue)
	d.run(back / 2)
	d.input = func(takt.Tick) stride { return stride{Jump: true} }
	d.run(back / 2)
	d.input = nil
	restore()
	d.setEpoch(8, inReadings)

	from := d.sim.Now()
	var wrongFor, missingFor time.Duration
	d.drawn = func(shown runner) {
		if shown.Jumps != d.actual.Jumps {
			wrongFor = d.sim.Now() - from
		}
	}
	d.served = func(_ takt.Tick, in stride, came bool) {
		if !came {
			missingFor = d.sim.Now() - from
		} else if age := d.sim.Now() - in.Made; in.Made > from && age > 300*ms {
			t.Errorf("an input ran %v after it was made", age)
		}
	}
	d.run(back + 3*time.Second)
	// After so short a way back, the inputs that are on their way may carry straight on from the saved ones.
	if back > 100*ms && (d.actual.Jumps > 0 || wrongFor > 120*ms) || wrongFor > 500*ms || missingFor > 600*ms {
		t.Errorf("%d undone jumps ran, the picture was wrong for %v, and inputs were missing for %v", d.actual.Jumps, wrongFor, missingFor)
	}
	simtest.Near(t, "the server's tick", d.status.ServerTick, float64(d.latest.LastTick), 2)
}

func TestANewEpochThatUndoesNothingLosesNoInput(t *testing.T) {
	t.Parallel()
	for seed := range 6 * *seeds {
		d := duel{t: t, seed: seed, link: usualLink}
		d.start()
		d.setEpoch(1, seed%2 == 0)
		d.run(5 * time.Second)
		d.checkpoint(false)()
		d.setEpoch(2, seed%2 == 0)
		simtest.Equal(t, fmt.Sprint("inputs missed with seed ", seed), d.missedIn(3*time.Second), 0)
	}
}

func TestPacketsOfAnOlderEpochAreIgnored(t *testing.T) {
	t.Parallel()
	d := duel{t: t, link: usualLink}
	d.start()
	d.setEpoch(8, true)
	d.run(3 * time.Second)
	d.drawn = func(shown runner) { simtest.Equal(t, "the picture", shown, runner{}) }
	every(d.sim, d.sim.Now(), 20*ms, func() { // a server that has not noticed that it was replaced
		now, tick := d.sim.Now(), d.latest.LastTick
		simtest.Must(t, d.game.Correct(tick+2, runner{X: 99}, netsync.Ack{Epoch: 7}))
		reading := netsync.Read(d.latest, d.origin+now)
		reading.Tick, reading.Epoch = reading.Tick+600, 7
		simtest.Must(t, d.game.Add(netsync.Sample{Sent: now - 80*ms, Received: now, Server: reading}))
		d.inputs.PutBatch(netsync.Batch[stride]{Epoch: 7, Run: 1, First: tick + 1, Inputs: []stride{{Walk: 1}}})
	})
	simtest.Equal(t, "inputs missed", d.missedIn(5*time.Second), 0)
}

func TestAPredictionOutlastsAServerThatLosesItsEpoch(t *testing.T) {
	t.Parallel()
	for epoch, heals := range map[uint64]time.Duration{0: 1500 * ms, 1: 3 * time.Second} {
		d := duel{t: t, link: usualLink}
		d.start()
		d.setEpoch(8, true)
		d.run(3 * time.Second)
		var err error
		d.inputs, err = netsync.NewInputs[stride](128)
		simtest.Must(t, err)
		d.startServer(0)
		d.actual.X = 5
		d.setEpoch(epoch, true)
		d.run(heals)
		simtest.Equal(t, "inputs missed", d.missedIn(2*time.Second), 0)
		shown, _ := d.game.Shown()
		simtest.Equal(t, "the picture", shown, d.actual)
	}
}
