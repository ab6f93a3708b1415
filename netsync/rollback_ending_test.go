package netsync_test

import (
	"errors"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

const roundTicks = 150

// over depends on the inputs, so a guess may end a round that goes on.
func (a *arena) over() bool {
	return a.Ticks >= roundTicks && a.Sum>>8%4 == 0 || a.Ticks == roundTicks+20
}

func (l *lobby) startRound() {
	l.cfg.Over = (*arena).over
	for socket := range l.at {
		l.sim.After(l.upTo(100*ms), func() { l.start(socket, false) })
	}
}

// nearTheEnd calls f once in each game, at some moment of its last ticks or of the agreement after them.
func (l *lobby) nearTheEnd(f func()) {
	done := map[uint64]bool{}
	l.onStep = func(p *program, tick takt.Tick, _ []move) {
		if tick.Index == roundTicks-10 && !done[p.game] {
			done[p.game] = true
			l.sim.After(l.upTo(700*ms), f)
		}
	}
}

// outage cuts some or all of the links for up to a second.
func (l *lobby) outage() {
	socket, down := l.random.IntN(len(l.at)), l.random.Uint64()
	l.cutFor(pick(l.random, 300*ms, time.Second), pick(l.random,
		func(_, _ int) bool { return true },
		func(from, _ int) bool { return from == socket },
		func(_, to int) bool { return to == socket },
		func(from, to int) bool { return down>>((8*from+to)%64)&1 == 1 },
	))
}

// wantOneResult checks that all who have a result of one game have the same, and that it is their last final state.
func (l *lobby) wantOneResult() (results int) {
	l.t.Helper()
	first := map[uint64]*program{}
	for _, p := range l.all {
		if p.Result() == nil {
			continue
		}
		if results++; first[p.game] == nil {
			first[p.game] = p
		}
		if other := first[p.game]; *p.Result() != *other.Result() || *p.Result() != p.final() || !l.cfg.Over(p.Result()) || p.err != nil {
			l.t.Fatalf("%v has the result %v, and %v has %v", p, p.Result(), other, other.Result())
		}
	}
	return results
}

func TestAnOutageOnlyDelaysTheEndAndTheRematch(t *testing.T) {
	forEachLobby(t, func(t *testing.T, seed uint64) {
		const rounds = 2
		l := randomLobby(t, seed)
		l.cfg.Timeout = 0
		played := make([]int, len(l.at))
		l.onResult = func(p *program) {
			if want := l.offline(p); *p.Result() != want[len(want)-1] {
				t.Errorf("%v has the result %v; want %v", p, p.Result(), want[len(want)-1])
			}
			if played[p.socket]++; played[p.socket] < rounds {
				l.start(p.socket, true)
			}
		}
		if seed%4 == 0 {
			every(l.sim, l.upTo(4*time.Second), 4*time.Second, l.outage)
		} else {
			l.nearTheEnd(l.outage)
		}
		l.startRound()
		l.sim.Advance(2 * time.Minute)
		if got := l.wantOneResult(); got != rounds*len(l.at) {
			t.Errorf("%d results; want %d on each socket: %v", got, rounds, l.all)
		}
	})
}

func TestNoTwoResultsDifferWhateverHappensAtTheEnd(t *testing.T) {
	forEachLobby(t, func(t *testing.T, seed uint64) {
		l := randomLobby(t, seed)
		l.startRound()
		if seed%3 == 0 { // a desync that the last packets must bring to light
			l.cfg.Over = func(a *arena) bool { return a.Ticks == roundTicks }
			l.sim.Advance(100 * ms)
			l.at[l.random.IntN(l.cfg.Players)].breakAt = roundTicks - l.random.Int64N(2)
		}
		l.nearTheEnd(func() {
			for range 1 + l.random.IntN(4) {
				l.sim.After(l.upTo(200*ms), l.disturb)
			}
		})
		l.sim.Advance(2 * time.Minute)
		l.wantOneResult()
		for _, p := range l.at {
			if !p.stopped {
				t.Errorf("%v is still waiting", p)
			}
		}
	})
}

func round(t *testing.T, seed uint64, players, spectators int) *lobby {
	l := newLobby(t, seed, usualLink, netsync.RollbackConfig[arena, move]{Players: players, Spectators: spectators, Delay: 2, Predict: 8})
	l.startRound()
	l.sim.Advance(time.Second)
	return l
}

func TestTheEndTakesOnlyAFewTrips(t *testing.T) {
	t.Parallel()
	l := round(t, 1, 3, 1)
	for l.at[0].status.Final < roundTicks || !new(l.at[0].final()).over() {
		l.sim.Advance(10 * ms)
	}
	l.sim.Advance(600 * ms)
	simtest.Equal(t, "results", l.wantOneResult(), 4)
}

func TestADesyncInTheLastTickLeavesNobodyAResult(t *testing.T) {
	t.Parallel()
	for seed := range 4 * *seeds {
		l := newLobby(t, seed, usualLink, netsync.RollbackConfig[arena, move]{
			Players: 2, Spectators: 2, Delay: 2, Predict: 8, Over: func(a *arena) bool { return a.Ticks == roundTicks },
		})
		for socket := range l.at {
			l.start(socket, false)
		}
		l.at[1].breakAt = roundTicks
		l.sim.Advance(5 * time.Second)
		for _, p := range l.at {
			if desync, ok := errors.AsType[*netsync.DesyncError](p.err); !ok || desync.Tick != roundTicks || p.Result() != nil {
				t.Errorf("seed %d: %v; want a desync in the last tick", seed, p)
			}
		}
	}
}

func TestPeersWhoDifferOnlyInOverHaveADesync(t *testing.T) {
	t.Parallel()
	l := newLobby(t, 1, usualLink, netsync.RollbackConfig[arena, move]{Players: 2, Delay: 2, Predict: 8})
	l.start(0, false)
	l.cfg.Over = (*arena).over
	l.start(1, false)
	l.sim.Advance(5 * time.Second)
	for _, p := range l.at {
		wantError(t, p.err, "state differs")
	}
}

func TestLeavingComesThroughAnOutage(t *testing.T) {
	t.Parallel()
	for _, outage := range []time.Duration{0, time.Second, time.Hour} {
		l := playing(t, 1, 2, 0)
		l.cutFor(outage, func(_, _ int) bool { return true })
		l.at[1].Leave()
		l.sim.Advance(min(outage, 2*time.Second) + 300*ms)
		if !errors.Is(l.at[1].err, netsync.ErrLeft) {
			t.Errorf("after an outage of %v, %v; want ErrLeft", outage, l.at[1])
		}
		if outage <= time.Second {
			l.wantPlaying(0)
		}
	}
}
