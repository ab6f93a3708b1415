package netsync_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// move has a held key and a shot of one tick.
type move struct {
	Walk int64
	Shot bool
}

func (m move) Guess() move { return move{Walk: m.Walk} }

// arena depends on every input, on the tick that it ran in, and on who has left when.
type arena struct {
	Sum    uint64
	Ticks  int64
	LeftAt [8]int64
}

func (a *arena) step(tick takt.Tick, moves []move) {
	a.Ticks++
	for _, m := range moves {
		a.Sum = a.Sum*31 + uint64(m.Walk*tick.Index) + uint64(tick.Time)
		if m.Shot {
			a.Sum++
		}
	}
}

func (a *arena) left(tick takt.Tick, player int) {
	a.LeftAt[player], a.Sum = tick.Index, a.Sum*31+uint64(player)
}

// lobby is a network of sockets, on which one game follows another.
type lobby struct {
	t      *testing.T
	sim    *clock.Sim
	random *rand.Rand
	link   *simlink.Link
	cfg    netsync.RollbackConfig[arena, move]

	mistaken bool // the peers' configs differ, so Receive may fail

	// Each of these may be nil.
	cut      func(from, to int) bool
	tap      func(from, to int, packet netsync.Packet[move])
	onStep   func(p *program, tick takt.Tick, moves []move)
	onResult func(p *program)

	at    []*program // by socket: the latest
	all   []*program
	games map[uint64][]*program // by Packet.Game and player
}

// program is one Rollback and its frames. Like the recipe, it returns at the result or the first error.
type program struct {
	*netsync.Rollback[arena, move]
	socket       int
	loop         *takt.Stepper
	stopped      bool
	stalledUntil time.Duration
	breakAt      int64 // a tick that it gets wrong
	delay        int

	game   uint64
	moves  []move  // its own, by tick from 1, as the manual says they take effect
	finals []arena // by tick from 1
	status netsync.RollbackStatus
	err    error
}

func newLobby(t *testing.T, seed uint64, link simlink.Config, cfg netsync.RollbackConfig[arena, move]) *lobby {
	sim := clock.NewSim(clock.SimConfig{})
	return &lobby{
		t: t, sim: sim, random: seeded(seed), link: newLink(t, sim, seed, link), cfg: cfg,
		at: make([]*program, cfg.Players+cfg.Spectators), games: map[uint64][]*program{},
	}
}

// playing returns a lobby in which a game has run for two seconds.
func playing(t *testing.T, seed uint64, players, spectators int) *lobby {
	l := newLobby(t, seed, usualLink, netsync.RollbackConfig[arena, move]{Players: players, Spectators: spectators, Delay: 2, Predict: 8})
	for socket := range l.at {
		l.start(socket, false)
	}
	l.sim.Advance(2 * time.Second)
	return l
}

// start replaces the program on a socket, and may keep its loop.
func (l *lobby) start(socket int, sameLoop bool) *program {
	p := &program{socket: socket, loop: newStepper(l.t, takt.Config{}), delay: l.cfg.Delay, moves: make([]move, l.cfg.Delay)}
	if old := l.at[socket]; old != nil {
		if old.stopped = true; sameLoop {
			p.loop = old.loop
		}
	}
	var err error
	p.Rollback, err = netsync.NewRollback(p.loop, l.configOf(p))
	simtest.Must(l.t, err)
	l.at[socket], l.all = p, append(l.all, p)

	interval := takt.Hz(pick(l.random, 60, 60, 30, 144)).Interval()
	var frame func()
	frame = func() {
		if p.stopped {
			return
		}
		if l.sim.Now() >= p.stalledUntil {
			p.status, p.err = p.Advance(p.loop.Advance(l.sim.Now()))
			p.stopped = p.err != nil || p.Result() != nil
		}
		if p.Result() != nil && l.onResult != nil {
			l.onResult(p)
		}
		l.sim.After(interval, frame)
	}
	l.sim.After(0, frame)
	return p
}

func (l *lobby) configOf(p *program) netsync.RollbackConfig[arena, move] {
	cfg := l.cfg
	cfg.Player, cfg.Left = p.socket, (*arena).left
	cfg.Step = func(a *arena, tick takt.Tick, moves []move) {
		if l.onStep != nil {
			l.onStep(p, tick, moves)
		}
		if a.step(tick, moves); tick.Index == p.breakAt {
			a.Sum++
		}
	}
	cfg.Checksum = func(a *arena, _ takt.Tick) uint64 {
		p.finals = append(p.finals, *a)
		return a.Sum
	}
	cfg.Input = func(tick takt.Tick) move {
		var last move
		if len(p.moves) > 0 {
			last = p.moves[len(p.moves)-1]
		}
		for len(p.moves) < int(tick.Index)+p.delay-1 {
			p.moves = append(p.moves, move{Walk: last.Walk})
		}
		next := move{Walk: pick(l.random, last.Walk, last.Walk, l.random.Int64N(3)), Shot: l.random.IntN(20) == 0}
		p.moves = append(p.moves, next)
		return next
	}
	cfg.Send = func(to int, packet netsync.Packet[move]) { l.send(p, to, packet) }
	return cfg
}

func (l *lobby) send(from *program, to int, packet netsync.Packet[move]) {
	if from.game = packet.Game; from.socket < l.cfg.Players {
		if l.games[packet.Game] == nil {
			l.games[packet.Game] = make([]*program, l.cfg.Players)
		}
		l.games[packet.Game][from.socket] = from
	}
	if l.tap != nil {
		l.tap(from.socket, to, packet)
	}
	if l.cut != nil && l.cut(from.socket, to) {
		return
	}
	l.link.Send(func() {
		if p := l.at[to]; p != nil && !p.stopped && l.sim.Now() >= p.stalledUntil {
			if err := p.Receive(from.socket, packet, l.sim.Now()); !l.mistaken {
				simtest.Must(l.t, err)
			}
		}
	})
}

// leave makes no more frames, as a program that is closed.
func (p *program) leave() {
	if !p.stopped {
		p.Leave()
		p.stopped = true
	}
}

func (p *program) setDelay(t *testing.T, ticks int) {
	simtest.Must(t, p.SetDelay(ticks))
	p.delay = ticks
}

func (p *program) final() (a arena) {
	if len(p.finals) > 0 {
		a = p.finals[len(p.finals)-1]
	}
	return a
}

func (p *program) String() string {
	return fmt.Sprintf("peer %d (%+v, leavers %v, error %v)", p.socket, p.status, p.final().LeftAt, p.err)
}

// wantPlaying checks that these sockets' programs are still in a game, and then that all is right.
func (l *lobby) wantPlaying(sockets ...int) {
	l.t.Helper()
	l.wantRight()
	for _, socket := range sockets {
		if p := l.at[socket]; p.stopped {
			l.t.Fatalf("at %v, %v has stopped", l.sim.Now(), p)
		}
	}
}

// wantRight checks that every program still running moves on, and that
// its final states, and those of any spectator of its game, are those of one offline run.
func (l *lobby) wantRight() {
	l.t.Helper()
	before := map[*program]int{}
	for _, p := range l.at {
		before[p] = len(p.finals)
	}
	l.sim.Advance(time.Second)
	for _, p := range l.at {
		if p.stopped {
			continue
		}
		if len(p.finals) == before[p] {
			l.t.Fatalf("at %v, %v is still waiting", l.sim.Now(), p)
		}
		want := l.offline(p)
		for _, other := range l.all {
			if other.game != p.game || other.stopped && other.socket < l.cfg.Players {
				continue
			}
			for i := range min(len(want), len(other.finals)) {
				if other.finals[i] != want[i] {
					l.t.Fatalf("after tick %d, %v has %v; want %v, as for %v", i+1, other, other.finals[i], want[i], p)
				}
			}
		}
	}
}

// offline runs p's game with every input in time. It takes from p only when each player left.
func (l *lobby) offline(p *program) (states []arena) {
	var a arena
	for i := range p.finals {
		tick, moves := takt.Tick{Index: int64(i + 1), Time: takt.Hz(60).Duration(int64(i + 1))}, make([]move, l.cfg.Players)
		for player, source := range l.games[p.game] {
			if p.final().LeftAt[player] == tick.Index {
				a.left(tick, player)
			}
			if a.LeftAt[player] == 0 {
				moves[player] = source.moves[i]
			}
		}
		a.step(tick, moves)
		states = append(states, a)
	}
	return states
}
