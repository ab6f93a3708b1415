package netsync_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// usualLink has an 80 ms round trip, and loses 5% of the packets each way.
var usualLink = simlink.Config{Delay: 40 * ms, Jitter: 20 * ms, Loss: 0.05}

// end is one end of a link. While it is stalled, what arrives waits for it.
type end struct {
	sim          *clock.Sim
	link         *simlink.Link
	stalledUntil time.Duration

	unfocused bool
	frames    int
}

// unfocus has a 60 Hz game make 10 frames a second for a time, as a Loop does without focus. Packets still arrive.
func (e *end) unfocus(t *testing.T, game *takt.Stepper, from, until time.Duration) {
	e.sim.At(from, func() { e.unfocused = true; simtest.Must(t, game.SetFrameRate(takt.Hz(10))) })
	e.sim.At(until, func() { e.unfocused = false; game.ClearFrameRate() })
}

// makesFrame is asked once for each frame that is due.
func (e *end) makesFrame() bool {
	e.frames++
	return e.sim.Now() >= e.stalledUntil && (!e.unfocused || e.frames%6 == 0)
}

func (e *end) deliver(arrive func()) {
	e.link.Send(func() { e.sim.At(max(e.sim.Now(), e.stalledUntil), arrive) })
}

// match is a real Loop or fleet, and a client whose frames are events on the same clock.
type match struct {
	t              *testing.T
	sim            *clock.Sim
	rate           takt.Rate
	inFleet        bool
	server, client end
	game           *takt.Stepper
	frameRate      takt.Rate
	read           func() netsync.Reading
	inputs         *netsync.Inputs[int64]
}

func newMatch(t *testing.T, seed uint64, link simlink.Config, game takt.Config, frameRate takt.Rate) *match {
	sim := clock.NewSim(clock.SimConfig{})
	inputs, err := netsync.NewInputs[int64](2 * int(game.TickRate.Hz()))
	simtest.Must(t, err)
	m := &match{
		t: t, sim: sim, rate: game.TickRate, game: newStepper(t, game), frameRate: frameRate, inputs: inputs,
		server: end{sim: sim, link: newLink(t, sim, 2*seed, link)}, client: end{sim: sim, link: newLink(t, sim, 2*seed+1, link)},
	}
	sim.Advance(time.Duration(seeded(seed).Int64N(int64(time.Second))))
	return m
}

func (m *match) ping(sent time.Duration, add func(netsync.Sample) error) {
	m.server.deliver(func() {
		reading := m.read()
		m.client.deliver(func() { _ = add(netsync.Sample{Sent: sent, Received: m.sim.Now(), Server: reading}) }) // a stall may outlast the limit
	})
}

// play runs the client's frames and the server's ticks until the clock reads until.
func (m *match) play(until time.Duration, frame func(takt.Frame), tick func(takt.Tick)) {
	ctx, cancel := context.WithCancel(m.t.Context())
	defer cancel()
	m.sim.At(until, cancel)
	var next func(int64)
	next = func(i int64) {
		m.sim.At(m.frameRate.Duration(i), func() {
			if m.sim.Now() >= until {
				return
			}
			if m.client.makesFrame() {
				frame(m.game.Advance(m.sim.Now()))
			}
			next(i + 1)
		})
	}
	next(int64(math.Ceil(m.sim.Now().Seconds()) * m.frameRate.Hz()))

	if m.inFleet {
		f, err := fleet.New(fleet.Config{Clock: m.sim, Report: func(fleet.Incident) {}})
		simtest.Must(m.t, err)
		loop, err := f.Add(fleet.LoopConfig{TickRate: m.rate, Tick: func(t fleet.Tick) error { tick(t.Tick); return nil }})
		simtest.Must(m.t, err)
		m.read = loop.Reading
		_ = f.Run(ctx)
		return
	}
	loop, err := takt.New(takt.Config{TickRate: m.rate, Pacing: takt.PaceServer, Clock: m.sim})
	simtest.Must(m.t, err)
	m.read = func() netsync.Reading { return netsync.Read(loop.Latest(), loop.Now()) }
	for f := range loop.Frames(ctx) {
		for t := range f.Ticks() {
			tick(t)
		}
	}
}
