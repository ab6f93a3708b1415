package netsync_test

import (
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func TestASpectatorSeesNoTickThatTheSurvivorsDrop(t *testing.T) {
	t.Parallel()
	for player := range 3 { // one of them feeds the spectator
		l := playing(t, 1, 3, 1)
		l.cut = func(from, to int) bool { return from == player && to != 3 }
		l.sim.Advance(12 * time.Second)
		l.wantPlaying((player+1)%3, (player+2)%3, 3)
	}
}

func TestASpectatorNeverHoldsThePlayersUp(t *testing.T) {
	t.Parallel()
	l := newLobby(t, 1, usualLink, netsync.RollbackConfig[arena, move]{Players: 3, Spectators: 2, Delay: 2, Predict: 8})
	for socket := range 4 {
		l.start(socket, false)
	}
	l.sim.Advance(2 * time.Second)
	from := l.at[0].status.Final
	l.at[3].stalledUntil = 90 * time.Second
	l.sim.Advance(20 * time.Second)
	simtest.Near(t, "ticks in 20 s", l.at[0].status.Final-from, 1200, 15)

	late := l.start(4, false)
	l.sim.Advance(15 * time.Second)
	simtest.Near(t, "ticks that the late spectator is behind", l.at[0].status.Final-late.status.Final, 20, 15)
	waited := late.loop.Ledger().Paused
	l.sim.Advance(55 * time.Second)
	simtest.Near(t, "the spectator's waits", late.loop.Ledger().Paused-waited, 0, 200*ms)
	wantDisconnected(t, l.at[3], "4096 ticks behind")

	l.at[0].stopped = true
	l.sim.Advance(11 * time.Second)
	l.at[1].leave()
	l.sim.Advance(2 * time.Second)
	l.wantPlaying(2, 4)
	simtest.Equal(t, "the leavers", late.final().LeftAt, l.at[2].final().LeftAt)
	l.at[2].leave()
	l.sim.Advance(time.Second)
	wantDisconnected(t, late, "every player has left")
}

func TestASpectatorNamesThePlayerAtFault(t *testing.T) {
	t.Parallel()
	for player := range 3 {
		vanishes, pauses := playing(t, 1, 3, 1), playing(t, 1, 3, 1)
		vanishes.at[player].stopped = true
		pauses.at[player].loop.Pause()
		absent := newLobby(t, 1, usualLink, pauses.cfg)
		for socket := range absent.at {
			absent.start(socket, false).stopped = socket == player
		}
		for fault, l := range map[string]*lobby{"vanishes": vanishes, "pauses": pauses, "never joins": absent} {
			l.sim.Advance(3 * time.Second)
			if s := l.at[3].status; s.Slowest != player || s.Waited < 2*time.Second || (s.Silence < time.Second) != (l == pauses) {
				t.Errorf("player %d %s, and the spectator's status is %+v", player, fault, s)
			}
		}
	}
}
