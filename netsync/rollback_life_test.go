package netsync_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func wantDisconnected(t *testing.T, p *program, naming string) {
	t.Helper()
	if wantError(t, p.err, naming); !errors.Is(p.err, netsync.ErrDisconnected) {
		t.Errorf("%v; want ErrDisconnected", p)
	}
}

func TestARematchTakesNothingFromTheLastGame(t *testing.T) {
	t.Parallel()
	for seed := range 4 * *seeds {
		l := playing(t, seed, 2+int(seed%3), 1)
		l.sim.Advance(4 * time.Second)
		old, sockets := slices.Clone(l.at), l.random.Perm(len(l.at))
		// The old game's packets go on arriving right through the new one's start.
		var stale []netsync.Packet[move]
		l.tap = func(from, to int, p netsync.Packet[move]) {
			if from == 1 && to == 0 {
				stale = append(stale, p)
			}
		}
		l.sim.Advance(200 * ms)
		l.tap = nil
		every(l.sim, l.sim.Now(), 90*ms, func() { simtest.Must(t, l.at[0].Receive(1, pick(l.random, stale...), l.sim.Now())) })

		for _, socket := range sockets {
			l.start(socket, seed%2 == 0)
			l.sim.Advance(l.upTo(pick(l.random, 50*ms, 12*time.Second)))
		}
		l.sim.Advance(8 * time.Second)
		l.wantPlaying(sockets...)
		for socket, p := range l.at {
			if p.game == old[socket].game || p.game != l.at[0].game || p.final().LeftAt != [8]int64{} {
				t.Errorf("seed %d: %v is not in one new game with all the others", seed, p)
			}
		}
	}
}

func TestSurvivorsKeepTheMostOfALeaversInputThatAnyHad(t *testing.T) {
	t.Parallel()
	for seed := range 3 * *seeds {
		l := playing(t, seed, 3, 0)
		l.cut = func(from, to int) bool { return from == 2 && to == 0 }
		l.sim.Advance(time.Second)
		l.at[2].stopped = true
		behind, ahead := l.at[0].status.Final, l.at[1].status.Final
		l.sim.Advance(10 * time.Second)
		l.wantPlaying(0, 1)
		if leftAt := l.at[0].final().LeftAt[2]; ahead <= behind || leftAt != int64(len(l.at[2].moves))+1 {
			t.Errorf("with final ticks %d and %d, player 2 left at tick %d; want just after its %d inputs", behind, ahead, leftAt, len(l.at[2].moves))
		}
	}
}

func TestAPlayerMayVanishDuringTheAgreement(t *testing.T) {
	t.Parallel()
	for _, after := range sweep(3, 0, 60*ms, 120*ms, 20*ms, 40*ms, 90*ms, 160*ms, 250*ms) {
		l := playing(t, uint64(after), 5, 0)
		l.cut = func(from, to int) bool { return from == 4 && to != 3 || from == 3 && to == 0 }
		l.sim.Advance(300 * ms)
		simtest.Must(t, l.at[1].GiveUp(4))
		l.sim.Advance(after)
		l.at[3].stopped = true // the only one with the last of player 4's input
		l.sim.Advance(11 * time.Second)
		l.wantPlaying(0, 1, 2)
	}
}

func TestThoseWhoSayThatTheyLeaveAreNotWaitedFor(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 4, 0)
	l.at[0].leave()
	l.at[3].leave()
	l.sim.Advance(500 * ms)
	l.wantPlaying(1, 2)
	l.at[1].Leave()
	l.sim.Advance(500 * ms)
	l.wantPlaying(2)
	for _, player := range []int{0, 1, 3} {
		simtest.Equal(t, "the first tick without the player", l.at[2].final().LeftAt[player], int64(len(l.at[player].moves))+1)
	}
	if !errors.Is(l.at[1].err, netsync.ErrLeft) {
		t.Errorf("%v; want ErrLeft", l.at[1])
	}
}

func TestAPlayerWhoIsGivenUpIsTold(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 3, 0)
	l.at[2].loop.Pause()
	l.sim.Advance(15 * time.Second)
	if s := l.at[0].status; s.Slowest != 2 || s.Waited < 14*time.Second || s.Silence > 200*ms {
		t.Errorf("the status is %+v; want a long wait for player 2, who is not silent", s)
	}
	simtest.Must(t, l.at[0].GiveUp(2))
	l.sim.Advance(500 * ms)
	l.wantPlaying(0, 1)
	wantDisconnected(t, l.at[2], "has given this player up")
	simtest.Equal(t, "the wait", l.at[0].status.Waited, 0)
}

func TestGivingUpAfterAWaitTakesOnlyThePlayerAtFault(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 5, 0)
	l.at[3].stopped, l.at[4].stopped = true, true
	every(l.sim, l.sim.Now(), 5*ms, func() {
		for _, p := range l.at[:3] {
			if p.status.Waited > 2*time.Second {
				simtest.Must(t, p.GiveUp(p.status.Slowest))
			}
		}
	})
	l.sim.Advance(5 * time.Second)
	l.wantPlaying(0, 1, 2)
}

func TestAtMostOneSideOfAPartitionGoesOn(t *testing.T) {
	t.Parallel()
	for players := 2; players <= 5; players++ {
		l := playing(t, 1, players, 0)
		side := func(socket int) bool { return socket < players/2 }
		l.cut = func(from, to int) bool { return side(from) != side(to) }
		l.sim.Advance(11 * time.Second)
		for socket, p := range l.at {
			if side(socket) || players%2 == 0 {
				wantDisconnected(t, p, "too few to go on")
			} else {
				l.wantPlaying(socket)
			}
		}
	}
}

func TestADeafPlayerTakesNobodyWithIt(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 4, 0)
	l.cut = func(from, to int) bool { return to == 0 && from == 1 }
	l.sim.Advance(300 * ms)
	l.cut = func(_, to int) bool { return to == 0 }
	l.sim.Advance(11 * time.Second)
	l.wantPlaying(1, 2, 3)
	wantDisconnected(t, l.at[0], "silent for 10s")
}

func TestAPlayerWhoStallsTooLongDoesNotWin(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 2, 0)
	var queued []netsync.Packet[move]
	l.tap = func(_, _ int, p netsync.Packet[move]) { queued = append(queued, p) }
	l.at[1].stalledUntil = 13 * time.Second
	l.sim.Advance(10900 * ms)
	for _, p := range queued {
		simtest.Must(t, l.at[1].Receive(0, p, l.sim.Now()))
	}
	l.sim.Advance(200 * ms)
	wantDisconnected(t, l.at[0], "player 1 has been silent")
	wantDisconnected(t, l.at[1], "player 0 has been disconnected")
}

func TestAStallOfEveryPeerPutsNobodyOut(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 3, 1)
	for socket, p := range l.at {
		p.stalledUntil = time.Minute + time.Duration(socket)*time.Second
	}
	l.sim.Advance(62 * time.Second)
	l.wantPlaying(0, 1, 2, 3)
}

func TestARestartedPlayerIsNoticedAtOnce(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 3, 0)
	l.start(2, false)
	l.sim.Advance(500 * ms)
	l.at[2].stopped = true // it would wait for the next game
	if l.wantPlaying(0, 1); l.at[0].final().LeftAt[2] == 0 {
		t.Errorf("%v; want player 2 gone", l.at[0])
	}
}

func TestAPlayerWhoNeverJoinsIsNamed(t *testing.T) {
	t.Parallel()
	l := newLobby(t, 1, usualLink, netsync.RollbackConfig[arena, move]{Players: 3, Delay: 2})
	p, _ := l.start(0, false), l.start(1, false)
	l.sim.Advance(59 * time.Second)
	if p.status.Joined || p.status.Slowest != 2 || p.err != nil {
		t.Errorf("%v; want a wait for player 2", p)
	}
	l.sim.Advance(2 * time.Second)
	wantDisconnected(t, p, "player 2 has not joined")
}

func TestADesyncEndsTheGameOnEveryPeer(t *testing.T) {
	t.Parallel()
	for seed := range 10 * *seeds {
		l := playing(t, seed, 2, 1)
		l.at[1].breakAt = 150
		if seed == 0 { // so that no word of it gets to player 1
			l.cut = func(from, _ int) bool { return from == 0 && len(l.at[0].finals) >= 150 }
		}
		l.sim.Advance(12 * time.Second)
		for _, p := range l.at {
			if desync, ok := errors.AsType[*netsync.DesyncError](p.err); p.err == nil || seed > 0 && (!ok || desync.Tick != 150) {
				t.Errorf("seed %d: %v; want a desync at tick 150", seed, p)
			}
		}
	}
}

func TestAShotIsDrawnOnce(t *testing.T) {
	l := playing(t, 1, 2, 0)
	l.onStep = func(p *program, tick takt.Tick, moves []move) {
		for player, m := range moves {
			if m.Shot && !l.at[player].moves[tick.Index-1].Shot {
				t.Fatalf("player %d guessed a shot in tick %d", p.socket, tick.Index)
			}
		}
	}
	l.sim.Advance(5 * time.Second)
	l.wantPlaying(0, 1)
}

func TestTheDelayChangesInAMatch(t *testing.T) {
	t.Parallel()
	l := playing(t, 1, 3, 0)
	p := l.at[1]
	for _, delay := range []int{12, 0, 120, 3} {
		p.setDelay(t, delay)
		l.sim.Advance(4 * time.Second)
		l.wantPlaying(0, 1, 2)
		simtest.Equal(t, "the delay", int64(len(p.moves))-p.loop.Ledger().Ticks, int64(delay))
	}
	simtest.Near(t, "the round trip", p.status.RoundTrip, 80*ms, 10*ms)
}
