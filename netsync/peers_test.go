package netsync_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// player is one of several peers, with a clock of its own.
type player struct {
	sim    *clock.Sim
	ppm    int64
	game   *takt.Stepper
	peers  *netsync.Peers
	frame  takt.Frame
	status netsync.PeerStatus
	inputs []*netsync.Inputs[string] // from each player, in lockstep
	gone   bool
}

func (p *player) now() time.Duration {
	return time.Duration(p.ppm)*time.Hour + p.sim.Now() + p.sim.Now()*time.Duration(p.ppm)/1e6
}

func (p *player) tick() float64 {
	r := netsync.Read(p.frame, p.now())
	return float64(r.Tick) + r.Fraction
}

func every(sim *clock.Sim, from, interval time.Duration, do func()) {
	sim.At(from, func() { do(); every(sim, from+interval, interval, do) })
}

// startPlayers starts each a little after the last. With an input delay, they play in lockstep.
func startPlayers(t *testing.T, seed uint64, count int, inputDelay int64) (*clock.Sim, []*player) {
	sim, random, players := clock.NewSim(clock.SimConfig{}), seeded(seed), make([]*player, count)
	link := newLink(t, sim, seed, simlink.Config{})
	send := func(from, to int, loss float64, arrive func()) {
		simtest.Must(t, link.Set(simlink.Config{Delay: time.Duration(15+18*(from+to)) * ms, Jitter: 10 * ms, Loss: loss}))
		if !players[to].gone {
			link.Send(arrive)
		}
	}
	for i := range players {
		p := &player{sim: sim, ppm: []int64{200, -200, 70, -130}[i], game: newStepper(t, takt.Config{})}
		var err error
		p.peers, err = netsync.NewPeers(p.game)
		simtest.Must(t, err)
		players[i] = p
		for j := range players {
			p.inputs = append(p.inputs, newInputs(t, 120))
			every(sim, time.Second+time.Duration(random.Int64N(1e8)), 100*ms, func() {
				if sent := p.now(); j != i {
					send(i, j, 0.03, func() {
						reading := netsync.Read(players[j].frame, players[j].now())
						send(j, i, 0.03, func() {
							simtest.Must(t, p.peers.Add(j, netsync.Sample{Sent: sent, Received: p.now(), Server: reading}))
						})
					})
				}
			})
		}
		var sentUpTo int64
		every(sim, time.Duration(i)*90*ms, []time.Duration{16667, 6944, 16683, 33333}[i]*time.Microsecond, func() {
			limit := int64(math.MaxInt64)
			for j := 0; j < count && inputDelay > 0; j++ {
				limit = min(limit, p.inputs[j].Confirmed())
				for tick := sentUpTo + 1; tick <= p.frame.LastTick+inputDelay; tick++ {
					send(i, j, 0, func() { players[j].inputs[i].Put(tick, "") })
				}
			}
			sentUpTo = p.frame.LastTick + inputDelay
			p.game.SetTickLimit(limit)
			p.frame = p.game.Advance(p.now())
			p.status, err = p.peers.Steer(p.frame)
			simtest.Must(t, err)
			for tick := range p.frame.Ticks() {
				for _, from := range p.inputs {
					if _, ok := from.Take(tick.Index); !ok && inputDelay > 0 {
						t.Fatalf("player %d ran tick %d without an input", i, tick.Index)
					}
				}
			}
		})
	}
	return sim, players
}

func TestPeersSettleOnOneTickAtRealSpeed(t *testing.T) {
	t.Parallel()
	for _, inputDelay := range []int64{0, 12} {
		for seed := range 2 * *seeds {
			sim, players := startPlayers(t, seed, 2+int(seed%3), inputDelay)
			sim.Advance(15 * time.Second)
			from, waited := players[0].tick(), players[0].game.Ledger().Paused
			for range 600 {
				sim.Advance(100 * ms)
				var ticks []float64
				for _, p := range players {
					ticks = append(ticks, p.tick())
				}
				if slices.Max(ticks)-slices.Min(ticks) > 0.5 {
					t.Fatalf("seed %d: at %v the ticks are %.2f", seed, sim.Now(), ticks)
				}
			}
			speed := (players[0].tick() - from) / 3600
			waited = players[0].game.Ledger().Paused - waited
			if math.Abs(speed-1) > 0.001 || waited > 0 {
				t.Errorf("seed %d, %d peers: the speed is %.5f, with %v at the limit", seed, len(players), speed, waited)
			}
		}
	}
}

func TestASilentPeerIsLeftOut(t *testing.T) {
	sim, players := startPlayers(t, 1, 3, 0)
	sim.Advance(15 * time.Second)
	if got := players[0].status.Peers; got != 2 {
		t.Errorf("%d peers; want 2", got)
	}
	players[2].gone = true
	players[2].game.Pause()
	sim.Advance(3 * time.Second)
	if got := players[0].status; got.Peers != 1 || math.Abs(got.Ahead) > 0.5 {
		t.Errorf("got %+v; want one peer, and level with it", got)
	}
}

func TestPeersAreBounded(t *testing.T) {
	_, err := netsync.NewPeers(nil)
	wantError(t, err, "nil")
	peers, err := netsync.NewPeers(newStepper(t, takt.Config{}))
	simtest.Must(t, err)
	for id := range 256 {
		simtest.Must(t, peers.Add(id, steadySample(0)))
	}
	wantError(t, peers.Add(-1, steadySample(1)), "peer -1 would be one too many")
	wantError(t, peers.Add(0, netsync.Sample{Sent: time.Second}), "Sent is 1s")
	simtest.Must(t, peers.Add(-1, steadySample(101))) // the others have been forgotten
}
