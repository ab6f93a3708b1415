package netsync_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// runner is a player who walks and jumps.
type runner struct {
	X, Speed float64
	Jumps    int
}

// stride is a runner's input. It has no Guess, and Made is different in each tick, as an aim would be.
type stride struct {
	Walk float64
	Jump bool
	Made time.Duration
}

func (r *runner) step(_ takt.Tick, in stride) {
	r.X += r.Speed + in.Walk
	if in.Jump {
		r.Jumps++
	}
}

func blendRunners(from, to runner, fraction float64) runner {
	from.X += (to.X - from.X) * fraction
	return from
}

// duel is the manual's client and server, on steppers, so that a test can replace the server.
type duel struct {
	t                               *testing.T
	seed                            uint64
	link                            simlink.Config
	tickRate, serverRate, frameRate int
	blend                           func(from, to runner, fraction float64) runner
	input                           func(takt.Tick) stride
	served                          func(tick takt.Tick, in stride, came bool)
	drawn                           func(runner)

	sim            *clock.Sim
	up, down       *simlink.Link
	client, server *takt.Stepper
	game           *netsync.Prediction[runner, stride]
	stalledUntil   time.Duration // the client
	status         netsync.Status
	err            error // the first from Advance

	inputs       *netsync.Inputs[stride]
	actual       runner
	latest       takt.Frame
	origin       time.Duration // of the server's clock
	readingEpoch uint64
}

func (d *duel) start() {
	d.tickRate, d.sim = cmp.Or(d.tickRate, 60), clock.NewSim(clock.SimConfig{})
	d.up, d.down = newLink(d.t, d.sim, 2*d.seed, d.link), newLink(d.t, d.sim, 2*d.seed+1, d.link)
	d.client, d.serverRate = newStepper(d.t, takt.Config{TickRate: takt.Hz(d.tickRate)}), cmp.Or(d.serverRate, d.tickRate)
	if d.blend == nil {
		d.blend = blendRunners
	}
	var err error
	d.game, err = netsync.NewPrediction(d.client, netsync.PredictionConfig[runner, stride]{
		Step: (*runner).step, Blend: d.blend, Input: d.read, Ping: d.ping,
		Send: func(b netsync.Batch[stride]) { d.up.Send(func() { d.inputs.PutBatch(b) }) },
	})
	simtest.Must(d.t, err)
	d.inputs, err = netsync.NewInputs[stride](128)
	simtest.Must(d.t, err)
	d.startServer(5000)
	every(d.sim, 0, time.Second/time.Duration(d.serverRate), d.serve)
	every(d.sim, 5*ms, time.Second/time.Duration(cmp.Or(d.frameRate, 60)), d.frame)
}

func (d *duel) startServer(tick int64) {
	d.origin += time.Hour
	d.server = newStepper(d.t, takt.Config{TickRate: takt.Hz(d.serverRate), Pacing: takt.PaceServer, SavedTick: takt.Tick{Index: tick}})
	d.latest = d.server.Advance(d.origin + d.sim.Now())
}

func (d *duel) read(tick takt.Tick) (in stride) {
	if d.input != nil {
		in = d.input(tick)
	}
	in.Made = d.sim.Now()
	return in
}

func (d *duel) ping(sent time.Duration) {
	d.up.Send(func() {
		reading := netsync.Read(d.latest, d.origin+d.sim.Now())
		reading.Epoch = d.readingEpoch
		d.down.Send(func() { _ = d.game.Add(netsync.Sample{Sent: sent, Received: d.sim.Now(), Server: reading}) })
	})
}

func (d *duel) serve() {
	d.latest = d.server.Advance(d.origin + d.sim.Now())
	for tick := range d.latest.Ticks() {
		input, came := d.inputs.Take(tick.Index)
		d.actual.step(tick, input)
		if d.served != nil {
			d.served(tick, input, came)
		}
		state, ack := d.actual, d.inputs.Ack()
		d.down.Send(func() { simtest.Must(d.t, d.game.Correct(tick.Index, state, ack)) })
	}
}

func (d *duel) frame() {
	if d.sim.Now() < d.stalledUntil {
		return
	}
	status, err := d.game.Advance(d.client.Advance(d.sim.Now()))
	d.status, d.err = status, cmp.Or(d.err, err)
	if shown, ok := d.game.Shown(); ok && d.drawn != nil {
		d.drawn(shown)
	}
}

func (d *duel) run(length time.Duration) {
	d.t.Helper()
	d.sim.Advance(length)
	simtest.Must(d.t, d.err)
}

// missedIn runs for a time, and returns how many ticks had no input.
func (d *duel) missedIn(length time.Duration) int64 {
	before := d.inputs.Stats().Missing
	d.run(length)
	return d.inputs.Stats().Missing - before
}
