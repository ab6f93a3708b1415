package netsync_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// table is a game among peers on one simulated clock. Each player's input is a function of the tick.
type table struct {
	players, delay, predict int
	game                    takt.Config
	frameRates              []int // by player; the default is 60
	link                    simlink.Config
	seed                    uint64
	breakAt                 int64 // a tick that the last player gets wrong

	sim   *clock.Sim
	seats []*seat
}

type seat struct {
	end
	game     *takt.Stepper
	rollback *netsync.Rollback[ball, int64]
	frame    takt.Frame
	status   netsync.RollbackStatus
	err      error
	final    ball // the state after status.Final
	finalAt  int64

	rollbacks, replayed int
}

func inputOf(player int, tick int64) int64 { return (tick / int64(3+player) * 7) % 5 }

func stepAll(b *ball, tick takt.Tick, inputs []int64) {
	for _, input := range inputs {
		b.step(tick, input)
	}
}

func (g *table) start(t *testing.T) {
	g.sim, g.seats = clock.NewSim(clock.SimConfig{}), make([]*seat, g.players)
	for player := range g.seats {
		s := &seat{end: end{sim: g.sim, link: newLink(t, g.sim, g.seed*10+uint64(player), g.link)}}
		cfg, rate := g.game, takt.Hz(60)
		if g.frameRates != nil {
			rate = takt.Hz(g.frameRates[player])
			cfg.FrameRate = rate
		}
		game := newStepper(t, cfg)
		var err error
		s.rollback, err = netsync.NewRollback(game, g.configOf(t, player, s))
		simtest.Must(t, err)
		s.game, g.seats[player] = game, s
		every(g.sim, time.Duration(player*70+int(g.seed*3))*ms, rate.Interval(), func() {
			if !s.makesFrame() {
				return
			}
			s.frame = game.Advance(g.sim.Now())
			s.status, s.err = s.rollback.Advance(s.frame)
			s.rollbacks, s.replayed = s.rollbacks+min(s.status.Replayed, 1), s.replayed+s.status.Replayed
		})
	}
}

func (g *table) configOf(t *testing.T, player int, s *seat) netsync.RollbackConfig[ball, int64] {
	return netsync.RollbackConfig[ball, int64]{
		Players: g.players, Player: player, Delay: g.delay, Predict: g.predict, Start: ball{X: 5},
		Step: func(b *ball, tick takt.Tick, inputs []int64) {
			stepAll(b, tick, inputs)
			if tick.Index == g.breakAt && player == g.players-1 {
				b.Sum++
			}
		},
		Input: func(tick takt.Tick) int64 { return inputOf(player, tick.Index+int64(g.delay)) },
		Checksum: func(b *ball, tick takt.Tick) uint64 {
			s.final, s.finalAt = *b, tick.Index
			return b.Sum
		},
		Send: func(to int, p netsync.Packet[int64]) {
			other := g.seats[to]
			other.deliver(func() { simtest.Must(t, other.rollback.Receive(player, p, g.sim.Now())) })
		},
	}
}

// wantRight compares each peer's final state with a game that had every input in time.
func (g *table) wantRight(t *testing.T, leastTicks int64) {
	t.Helper()
	first := g.game.SavedTick.Index + 1
	for player, s := range g.seats {
		want, inputs := ball{X: 5}, make([]int64, g.players)
		for index := first; index <= s.status.Final; index++ {
			for i := 0; i < g.players && index >= first+int64(g.delay); i++ {
				inputs[i] = inputOf(i, index)
			}
			stepAll(&want, takt.Tick{Index: index, Time: takt.Hz(60).Duration(index)}, inputs)
		}
		if s.err != nil || s.final != want || s.finalAt != s.status.Final || s.finalAt-first < leastTicks {
			t.Errorf("%+v: player %d has %v at tick %d (%v); want %v, after %d ticks or more", *g, player, s.final, s.finalAt, s.err, want, leastTicks)
		}
		if g.predict == 0 && s.rollbacks > 0 {
			t.Errorf("player %d rolled back in lockstep", player)
		}
	}
}

func TestPeersReachTheStateOfAPerfectLink(t *testing.T) {
	t.Parallel()
	for seed := range 6 * *seeds {
		random := seeded(seed)
		g := table{players: 2 + random.IntN(3), predict: pick(random, 0, 1, 8, 120), seed: seed, link: usualLink}
		g.delay = max(10-g.predict, pick(random, 0, 2, 120))
		g.link.Duplicate, g.link.Reorder = 0.05, 0.02
		g.game = takt.Config{SavedTick: takt.Tick{Index: pick[int64](random, 0, 7, 5000)}, LowLatency: pick(random, false, true)}
		g.frameRates = []int{60, pick(random, 30, 144), 60, 75}
		g.start(t)
		g.sim.Advance(3 * time.Second)
		trouble := pick(random, 100*ms, time.Second, 6*time.Second)
		if seed%2 == 0 {
			g.seats[0].link.Outage(trouble)
		} else {
			g.seats[1].stalledUntil = g.sim.Now() + trouble
		}
		g.sim.Advance(trouble + 7*time.Second)
		g.wantRight(t, 8*60)
	}
}

func TestPeersNameTheFirstTickThatDiffers(t *testing.T) {
	t.Parallel()
	for seed := range 5 * *seeds {
		g := table{players: 3, delay: 2, predict: 8, link: usualLink, seed: seed, breakAt: 100 + int64(seed%50)}
		g.start(t)
		g.sim.Advance(4 * time.Second)
		for player, s := range g.seats {
			got, _ := errors.AsType[*netsync.DesyncError](s.err)
			if got == nil || got.Tick != g.breakAt || got.Player == player || (got.Player == 2) == (got.Other == 2) {
				t.Errorf("player %d has the error %v; want one between player 2 and another at tick %d", player, s.err, g.breakAt)
			}
		}
	}
}

func TestLockstepKeepsItsSpeedWithLittleDelayToSpare(t *testing.T) {
	t.Parallel()
	for seed := range 3 * *seeds {
		g := table{players: 2, delay: 4, link: simlink.Config{Delay: 47 * ms, Jitter: 2 * ms}, seed: seed}
		g.start(t)
		g.sim.Advance(10 * time.Second)
		from := g.seats[0].frame.LastTick
		g.sim.Advance(20 * time.Second)
		simtest.Near(t, "ticks in 20 s", g.seats[0].frame.LastTick-from, 1200, 2)
	}
}

func TestPeersWithOneTickAFrameRollBackAlike(t *testing.T) {
	t.Parallel()
	for _, rates := range [][]int{{60, 58}, {62, 60}, {59, 59}} {
		for seed := range *seeds {
			g := table{players: 2, predict: 12, game: takt.Config{Policy: takt.OnePerFrame}, frameRates: rates, link: usualLink, seed: seed}
			g.start(t)
			g.sim.Advance(10 * time.Second)
			a, b := g.seats[0], g.seats[1]
			a.rollbacks, a.replayed, b.rollbacks, b.replayed = 0, 0, 0, 0
			from := a.frame.LastTick
			g.sim.Advance(30 * time.Second)
			depths := [2]float64{float64(a.replayed) / float64(a.rollbacks), float64(b.replayed) / float64(b.rollbacks)}
			speed := float64(a.frame.LastTick-from) / 30
			if !(math.Abs(depths[0]-depths[1]) < 1) || math.Abs(speed-float64(rates[0]+rates[1])/2) > 0.3 {
				t.Errorf("at %v frames a second they roll back %.2f ticks, and run %.2f a second", rates, depths, speed)
			}
		}
	}
}

func TestARollbackNamesThePeerThatItWaitsFor(t *testing.T) {
	g := table{players: 3, delay: 2, predict: 8, link: usualLink}
	g.start(t)
	g.sim.Advance(time.Second)
	g.seats[2].stalledUntil = time.Hour
	g.sim.Advance(time.Second)
	s := g.seats[0]
	if !s.frame.Limited || s.status.Slowest != 2 || s.frame.LastTick != s.status.Final+8 ||
		(s.status.Waited-800*ms).Abs() > 100*ms || (s.status.Silence-950*ms).Abs() > 80*ms {
		t.Errorf("at tick %d the status is %+v; want a wait for player 2, 8 ticks beyond the final one, for most of a second", s.frame.LastTick, s.status)
	}
}

func TestAMisusedRollbackSaysHow(t *testing.T) {
	type config = netsync.RollbackConfig[ball, int64]
	var sent netsync.Packet[int64]
	good := config{
		Players: 2, Delay: 2, Step: stepAll, Input: func(takt.Tick) int64 { return 0 },
		Send: func(_ int, p netsync.Packet[int64]) { sent = p },
	}
	for naming, spoil := range map[string]func(*config){
		"Send is nil":      func(c *config) { c.Send = nil },
		"Players is 1":     func(c *config) { c.Players = 1 },
		"Player is 2":      func(c *config) { c.Player = 2 },
		"Spectators is -1": func(c *config) { c.Spectators = -1 },
		"which Over needs": func(c *config) { c.Over = func(*ball) bool { return true } },
		"Timeout is 1ms":   func(c *config) { c.Timeout = ms },
		"Delay is 121":     func(c *config) { c.Delay = 121 },
		"Predict is -1":    func(c *config) { c.Predict = -1 },
		"no tick could ":   func(c *config) { c.Delay = 0 },
	} {
		cfg := good
		spoil(&cfg)
		_, err := netsync.NewRollback(newStepper(t, takt.Config{}), cfg)
		wantError(t, err, naming)
	}

	game := newStepper(t, takt.Config{})
	r, err := netsync.NewRollback(game, good)
	simtest.Must(t, err)
	_, err = r.Advance(game.Advance(0))
	simtest.Must(t, err)
	var decoded netsync.Packet[int64]
	text, err := json.Marshal(sent)
	simtest.Must(t, errors.Join(err, json.Unmarshal(text, &decoded)))
	simtest.Equal(t, "a packet after JSON", fmt.Sprint(decoded), fmt.Sprint(sent))

	wantError(t, r.Receive(0, sent, 0), "from player 0")
	for naming, spoil := range map[string]func(*netsync.Packet[int64]){
		"Session is 0":     func(p *netsync.Packet[int64]) { p.Session = 0 },
		"Players is 0":     func(p *netsync.Packet[int64]) { p.Players = 0 },
		"2000 sums":        func(p *netsync.Packet[int64]) { p.Sums = make([]uint64, 2000) },
		"FirstInput is -1": func(p *netsync.Packet[int64]) { p.FirstInput = -1 },
		"2 departures":     func(p *netsync.Packet[int64]) { p.Departures = make([]netsync.Departure[int64], 2) },
		"player 7 left":    func(p *netsync.Packet[int64]) { p.Departures = []netsync.Departure[int64]{{Player: 7}} },
	} {
		packet := sent
		spoil(&packet)
		wantError(t, r.Receive(1, packet, 0), naming)
	}
	wantError(t, r.SetDelay(0), "no tick could ")
	wantError(t, r.GiveUp(0), "give up player 0")
	frame := game.Advance(ms)
	_, err = r.Advance(frame)
	simtest.Must(t, err)
	_, err = r.Advance(frame)
	wantError(t, err, "frame 1 has come twice")
	game.SetTickLimit(100)
	_, err = r.Advance(game.Advance(100 * ms))
	wantError(t, err, "the tick limit")
	_, err = r.Advance(game.Advance(200 * ms))
	wantError(t, err, "for every frame")
}
