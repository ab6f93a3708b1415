package netsync_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/audioclock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// stall is one stall of one end of a match.
type stall struct {
	of                  string // "the client", "the server", or "the server's tick", while pings are still answered
	length              time.Duration
	tickRate, frameRate int
	inFleet, lowLatency bool
	pacing              takt.Pacing
	byHand              bool // with Put and the last few inputs in each packet, in place of a Sender
	link                simlink.Config
	seed                uint64
	eachFrame           func(*match, takt.Frame, netsync.Status)
}

const stallAt = 5 * time.Second

// heal returns how long after the stall the last tick ran without a fresh input, or an input was refused.
func (s stall) heal(t *testing.T) (took time.Duration) {
	m := newMatch(t, s.seed, s.link, takt.Config{TickRate: takt.Hz(s.tickRate), LowLatency: s.lowLatency, Pacing: s.pacing}, takt.Hz(s.frameRate))
	m.inFleet = s.inFleet
	client, err := netsync.New(m.game, netsync.Config{})
	simtest.Must(t, err)
	sender, err := netsync.NewSender[int64](client, 0)
	if s.byHand {
		client, err = netsync.New(m.game, netsync.Config{})
	}
	simtest.Must(t, err)

	// An input is the time at which it was made.
	ended, made := stallAt+s.length, map[int64]int64{}
	frame := func(f takt.Frame) {
		status, err := client.Steer(f)
		simtest.Must(t, err)
		if s.eachFrame != nil {
			s.eachFrame(m, f, status)
		}
		if status.Ping {
			m.ping(f.Stamp, client.Add)
		}
		for tick := range f.Ticks() {
			if index := tick.Index + status.Offset; status.Synced {
				made[index] = int64(f.Stamp)
				sender.Put(index, made[index])
				if s.byHand {
					m.server.deliver(func() {
						if !m.inputs.Put(index, int64(f.Stamp)) {
							took = max(took, m.sim.Now()-ended)
						}
					})
				}
			}
		}
		if batch, ok := sender.Next(f); ok && !s.byHand {
			m.server.deliver(func() { m.inputs.PutBatch(batch) })
		}
	}

	var usualAge time.Duration
	stalled := false
	m.sim.At(stallAt, func() {
		if s.of == "the client" {
			m.client.stalledUntil = ended
		}
	})
	m.play(ended+4*time.Second, frame, func(tick takt.Tick) {
		if now := m.sim.Now(); now >= stallAt && !stalled && s.of != "the client" {
			stalled, ended = true, now+s.length
			if s.of == "the server" {
				m.server.stalledUntil = ended
			}
			m.sim.Advance(s.length)
		}
		input, came := m.inputs.Take(tick.Index)
		age := m.sim.Now() - time.Duration(input)
		if m.sim.Now() < stallAt && came {
			usualAge = max(usualAge, age)
		} else if !came || input != made[tick.Index] || age > usualAge+100*ms {
			took = max(took, m.sim.Now()-ended)
		}
		if ack := m.inputs.Ack(); !s.byHand && tick.Index%2 == 0 {
			m.client.deliver(func() { simtest.Must(t, sender.Acknowledge(ack)) })
		}
	})
	return took
}

func pick[T any](random *rand.Rand, of ...T) T { return of[random.IntN(len(of))] }

func randomStall(seed uint64) stall {
	random := seeded(seed)
	s := stall{
		of: pick(random, "the client", "the server", "the server's tick"), seed: seed,
		length:   50*ms + time.Duration(random.Int64N(int64(pick(random, 400*ms, time.Second, 4*time.Second, 30*time.Second)))),
		tickRate: pick(random, 15, 20, 30, 60, 64, 128), frameRate: pick(random, 30, 60, 75, 144, 240),
		inFleet: pick(random, false, true), lowLatency: pick(random, false, true), byHand: pick(random, false, true),
		link: pick(random, usualLink, simlink.Config{}, simlink.Config{Delay: 70 * ms, Jitter: 2 * ms}),
	}
	if pick(random, false, true) {
		s.pacing = takt.PaceHost
	}
	if s.byHand && s.link.Loss > 0 { // nothing would resend an input
		s.link = simlink.Config{Delay: 40 * ms}
	}
	return s
}

func TestInputsReachTheirTicksWithinASecondOfAnyStall(t *testing.T) {
	t.Parallel()
	var worst time.Duration
	for seed := range 50 * *seeds {
		s := randomStall(seed)
		took := s.heal(t)
		if took > time.Second {
			t.Errorf("it took %v: %+v", took, s)
		}
		worst = max(worst, took)
	}
	t.Log("the worst took", worst)
}

func TestTheReportedStallsHeal(t *testing.T) {
	t.Parallel()
	link := simlink.Config{Delay: 40 * ms}
	for _, s := range []stall{
		{of: "the server", length: 2 * time.Second, tickRate: 30, frameRate: 30, byHand: true, link: link},
		{of: "the client", length: 450 * ms, tickRate: 60, frameRate: 60, byHand: true, link: link},
	} {
		if took := s.heal(t); took > time.Second {
			t.Errorf("it took %v: %+v", took, s)
		}
	}
}

func TestNoInputIsLateAtAnyUsualPairOfRates(t *testing.T) {
	t.Parallel()
	for _, tickRate := range []int{15, 30, 60, 128} {
		for _, frameRate := range []int{30, 60, 144, 240} {
			for seed := range *seeds {
				s := stall{of: "the client", tickRate: tickRate, frameRate: frameRate, byHand: true, lowLatency: seed%2 == 1, seed: seed}
				if took := s.heal(t); took > 0 {
					t.Errorf("an input was late on loopback: %+v", s)
				}
			}
		}
	}
}

func TestASoundCardIsNotTakenForASlowServer(t *testing.T) {
	t.Parallel()
	for _, of := range []string{"the client", "the server"} {
		for seed := range *seeds {
			device, err := audioclock.New(audioclock.Config{Level: 70 * ms})
			simtest.Must(t, err)
			var jumps int
			var fastest float64
			written := 70 * ms
			s := stall{of: of, length: 2 * time.Second, tickRate: 60, frameRate: 60, link: usualLink, seed: seed}
			s.eachFrame = func(m *match, f takt.Frame, status netsync.Status) {
				played := f.Stamp - time.Second + f.Stamp/5000 // 200 ppm fast
				device.Report(played, f.Stamp)
				written = max(written, played+35*ms)
				for tick := range f.Ticks() {
					written += tick.Delta
					simtest.Must(t, m.game.RampScale("audio", device.Ratio(written, f.Due(tick)), 0))
				}
				if fastest = max(fastest, f.Scale); status.Jumped {
					jumps++
				}
			}
			took := s.heal(t)
			if got := fmt.Sprintf("%d jumps, at up to %.3f, healed in %v", jumps-1, fastest, took); jumps != 2 || fastest > 1.0501 || took > time.Second {
				t.Errorf("after a stall of %s: %s; want one, at up to 1.05, within 1s", of, got)
			}
		}
	}
}

func TestAClientJumpsInTheVeryFrameAfterItsStall(t *testing.T) {
	w := newWorld(t, 1)
	w.run(5 * time.Second)
	w.sim.Advance(450 * ms)
	w.run(w.frameEvery, w.onTarget)
	w.wantJumps(1)
}
