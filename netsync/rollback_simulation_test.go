package netsync_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

const shortTimeout = 2 * time.Second

func (l *lobby) upTo(most time.Duration) time.Duration {
	return time.Duration(l.random.Int64N(int64(most)))
}

func (l *lobby) cutFor(length time.Duration, cut func(from, to int) bool) {
	l.cut = cut
	l.sim.After(length, func() { l.cut = nil })
}

// disturb does one thing that the game must come through, or end at.
func (l *lobby) disturb() {
	p, other := l.at[l.random.IntN(len(l.at))], l.random.IntN(l.cfg.Players)
	if p == nil || p.stopped {
		return
	}
	cutFor := func(cut func(from, to int) bool) { l.cutFor(l.upTo(2*shortTimeout), cut) }
	switch l.random.IntN(9) {
	case 0:
		pick(l.random, p.leave, p.Leave)()
	case 1:
		p.stopped = true
	case 2: // its last packets reach only one other
		cutFor(func(from, to int) bool { return from == p.socket && to != other })
		l.sim.After(l.upTo(300*ms), pick(l.random, p.leave, func() { p.stopped = true }))
	case 3:
		_ = p.GiveUp(other) // refused for itself, and by a spectator
	case 4:
		l.start(p.socket, false)
	case 5:
		p.stalledUntil = l.sim.Now() + l.upTo(2*shortTimeout)
	case 6:
		side := l.random.Uint64()
		cutFor(func(from, to int) bool { return side>>from&1 != side>>to&1 })
	case 7: // any links at all, each one way
		down := l.random.Uint64() & l.random.Uint64()
		cutFor(func(from, to int) bool { return down>>((8*from+to)%64)&1 == 1 })
	default:
		p.setDelay(l.t, 1+l.random.IntN(20))
	}
}

// rematch has each socket start a new game at a moment of its own.
func (l *lobby) rematch() {
	for socket := range l.at {
		l.sim.After(l.upTo(pick(l.random, 100*ms, 3*time.Second)), func() {
			if old := l.at[socket]; old != nil && l.random.IntN(2) == 0 {
				old.leave()
			}
			l.start(socket, l.random.IntN(2) == 0)
		})
	}
}

// settle waits for as long as a peer may rightly wait.
func (l *lobby) settle() {
	l.sim.Advance(4 * shortTimeout)
	joining := func(p *program) bool { return !p.stopped && !p.status.Joined }
	if slices.ContainsFunc(l.at, joining) {
		l.sim.Advance(time.Minute)
	}
}

func randomLobby(t *testing.T, seed uint64) *lobby {
	random := seeded(seed + 1<<32)
	delay := time.Duration(5+random.IntN(80)) * ms
	link := simlink.Config{Delay: delay, Jitter: delay / 2, Loss: pick(random, 0, 0.05, 0.2), Duplicate: 0.05, Reorder: 0.05}
	return newLobby(t, seed, link, netsync.RollbackConfig[arena, move]{
		Players: 2 + random.IntN(7), Spectators: random.IntN(3), Timeout: shortTimeout,
		Delay: 1 + random.IntN(8), Predict: pick(random, 0, 8, 8, 30),
	})
}

func simulateLobby(t *testing.T, seed uint64) *lobby {
	l := randomLobby(t, seed)
	for range 2 {
		l.rematch()
		if l.sim.Advance(3 * time.Second); l.random.IntN(4) > 0 { // or else the trouble may come while they join
			l.sim.Advance(2 * time.Second)
		}
		for range l.random.IntN(7) {
			l.disturb()
			l.sim.Advance(l.upTo(pick(l.random, ms, 200*ms, shortTimeout+200*ms)))
		}
		l.settle()
		l.wantRight()
	}
	for _, p := range l.all {
		if p.err != nil && !errors.Is(p.err, netsync.ErrDisconnected) && !errors.Is(p.err, netsync.ErrLeft) {
			t.Errorf("%v", p)
		}
	}
	return l
}

func forEachLobby(t *testing.T, simulate func(t *testing.T, seed uint64)) {
	t.Parallel()
	count := 8 * *seeds
	if testing.Short() {
		count = 2
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { simulate(t, seed) })
	}
}

func TestSurvivorsAgreeOrStopWhateverHappens(t *testing.T) {
	forEachLobby(t, func(t *testing.T, seed uint64) { simulateLobby(t, seed) })
}

func TestASimulatedGameGoesTheSameWayEachTime(t *testing.T) {
	t.Parallel()
	first, second := simulateLobby(t, 1), simulateLobby(t, 1)
	if got, want := fmt.Sprint(second.all), fmt.Sprint(first.all); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
