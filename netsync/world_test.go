package netsync_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

const (
	ms           = time.Millisecond
	serverOrigin = 1000 * time.Hour
)

var seeds = flag.Uint64("seeds", 1, "how far to sweep: above 1, each test also tries all its cases")

// sweep returns the first few cases, or all of them in a long sweep.
func sweep[T any](few int, cases ...T) []T {
	if *seeds > 1 {
		return cases
	}
	return cases[:few]
}

// world is a client and a server on a simulated link: by default an 80 ms round
// trip, ±20 ms of jitter each way, 5% loss and clocks 200 ppm apart.
type world struct {
	t      *testing.T
	sim    *clock.Sim
	random *rand.Rand

	// send applies these to the link, so a test may change them at any time.
	link             *simlink.Link
	up, down, jitter time.Duration
	loss             float64
	ppm              int64
	serverShift      time.Duration
	pingEvery        time.Duration
	frameEvery       time.Duration
	// deliver stands between the link and the client.
	deliver func(netsync.Sample)
	// read, if set, takes the place of server.
	read func() netsync.Reading

	server, game *takt.Stepper
	client       *netsync.Client

	frame  takt.Frame
	status netsync.Status
	truth  netsync.Reading // the server, at the frame's stamp
	jumps  int             // since the first
}

func newWorld(t *testing.T, seed uint64) *world {
	t.Helper()
	w := &world{
		t: t, sim: clock.NewSim(clock.SimConfig{}), random: rand.New(rand.NewPCG(seed, 1)),
		up: 40 * ms, down: 40 * ms, jitter: 20 * ms, loss: 0.05, ppm: 200 - 400*int64(seed%2),
		pingEvery: 100 * ms, frameEvery: time.Second / 60,
	}
	w.link = newLink(t, w.sim, seed, simlink.Config{})
	w.startServer(w.random.Int64N(1 << 30))
	w.game = newStepper(t, takt.Config{})
	w.configure(netsync.Config{})
	w.deliver = w.add
	w.sim.At(time.Duration(w.random.Int64N(int64(w.pingEvery))), w.ping)
	return w
}

func newLink(t testing.TB, sim *clock.Sim, seed uint64, cfg simlink.Config) *simlink.Link {
	t.Helper()
	link, err := simlink.New(sim, seed, cfg)
	simtest.Must(t, err)
	return link
}

func newStepper(t testing.TB, cfg takt.Config) *takt.Stepper {
	t.Helper()
	stepper, err := takt.NewStepper(cfg)
	simtest.Must(t, err)
	return stepper
}

func (w *world) configure(cfg netsync.Config) {
	var err error
	w.client, err = netsync.New(w.game, cfg)
	simtest.Must(w.t, err)
}

func (w *world) startServer(tick int64) {
	w.server = newStepper(w.t, takt.Config{Pacing: takt.PaceServer, SavedTick: takt.Tick{Index: tick}})
}

func (w *world) add(s netsync.Sample) { simtest.Must(w.t, w.client.Add(s)) }

func (w *world) readServer() netsync.Reading {
	if w.read != nil {
		return w.read()
	}
	now := w.sim.Now()
	now += serverOrigin + w.serverShift + now*time.Duration(w.ppm)/1e6
	return netsync.Read(w.server.Advance(now), now)
}

// send loses half the link's share of pings in each direction.
func (w *world) send(delay time.Duration, arrive func()) {
	simtest.Must(w.t, w.link.Set(simlink.Config{Delay: delay, Jitter: w.jitter, Loss: 1 - math.Sqrt(1-w.loss)}))
	w.link.Send(arrive)
}

func (w *world) ping() {
	sent := w.sim.Now()
	w.sim.At(sent+w.pingEvery, w.ping)
	w.send(w.up, func() {
		reading := w.readServer()
		w.send(w.down, func() { w.deliver(netsync.Sample{Sent: sent, Received: w.sim.Now(), Server: reading}) })
	})
}

// steer handles one of the client's frames.
func (w *world) steer(frame takt.Frame) {
	before := w.status
	status, err := w.client.Steer(frame)
	simtest.Must(w.t, err)
	w.frame, w.status, w.truth = frame, status, w.readServer()
	if status.Jumped && before.Synced {
		w.jumps++
	}
	if !(status.Scale >= 0.95 && status.Scale <= 1.05) {
		w.t.Fatalf("at %v the scale is %v", frame.Stamp, status.Scale)
	}
	if !status.Jumped && (status.Offset != before.Offset || status.Synced != before.Synced) {
		w.t.Fatalf("at %v the offset went from %d to %d unannounced", frame.Stamp, before.Offset, status.Offset)
	}
}

// run plays for d, and calls the checks in every frame.
func (w *world) run(d time.Duration, checks ...func()) {
	for end := w.sim.Now() + d; w.sim.Now() < end; {
		w.sim.Advance(w.frameEvery)
		w.steer(w.game.Advance(w.sim.Now()))
		for _, check := range checks {
			check()
		}
	}
}

// lead is how many ticks the client really is ahead of the server.
func (w *world) lead() float64 {
	return float64(w.frame.LastTick+w.status.Offset-w.truth.Tick) + w.frame.Alpha - w.truth.Fraction
}

// onTarget owes nothing to the client's estimates: the lead should be the true trip
// out, a tick, and 2.5 times the true mean deviation, which is half the jitter.
func (w *world) onTarget() {
	want := (w.up + time.Second/60 + w.jitter*5/4).Seconds() * w.truth.Speed
	if !w.status.Synced || math.Abs(w.lead()-want) > 1 {
		w.t.Fatalf("at %v the lead is %.2f ticks; want %.2f ± 1 (%+v)", w.frame.Stamp, w.lead(), want, w.status)
	}
}

func (w *world) wantJumps(n int) {
	w.t.Helper()
	if w.jumps != n {
		w.t.Fatalf("%d jumps by %v; want %d", w.jumps, w.frame.Stamp, n)
	}
}

// settled runs test on a number of worlds that have been going for ten seconds.
func settled(t *testing.T, test func(*world)) {
	t.Helper()
	for seed := range max(2, *seeds) {
		w := newWorld(t, seed)
		w.run(10 * time.Second)
		test(w)
	}
}
