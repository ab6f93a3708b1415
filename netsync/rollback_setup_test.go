package netsync_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

func TestPeersWhoAreSetUpDifferentlySayHow(t *testing.T) {
	type config = netsync.RollbackConfig[ball, int64]
	for _, c := range []struct {
		namings [2]string
		loop    takt.Config
		spoil   func(*config)
		clock   time.Duration
	}{
		{namings: [2]string{"9 with", "9 with"}, loop: takt.Config{SavedTick: takt.Tick{Index: 9}}},
		{namings: [2]string{"20ms", "20ms"}, loop: takt.Config{TickRate: takt.Hz(50)}},
		{namings: [2]string{"Players is 3 for player 1", "Players is 2 for player 0"}, spoil: func(c *config) { c.Players = 3 }},
		{namings: [2]string{"player 1 has no Checksum", "disconnected"}, spoil: func(c *config) { c.Over, c.Checksum = nil, nil }},
		{namings: [2]string{"such as Loop.Now", "such as Loop.Now"}, clock: 50 * 365 * 24 * time.Hour},
	} {
		loops := []*takt.Stepper{newStepper(t, takt.Config{}), newStepper(t, c.loop)}
		games, errs := make([]*netsync.Rollback[ball, int64], 2), make([]error, 2)
		var now time.Duration
		for player := range games {
			cfg := config{
				Players: 2, Player: player, Delay: 2, Step: stepAll, Input: func(takt.Tick) int64 { return 1 },
				Over: func(b *ball) bool { return b.Sum != 0 }, Checksum: func(b *ball, _ takt.Tick) uint64 { return b.Sum },
				Send: func(to int, p netsync.Packet[int64]) {
					if to < len(games) {
						_ = games[to].Receive(player, p, c.clock+now)
					}
				},
			}
			if player == 1 && c.spoil != nil {
				c.spoil(&cfg)
			}
			games[player], errs[player] = netsync.NewRollback(loops[player], cfg)
			simtest.Must(t, errs[player])
		}
		for i := range 40 {
			now += 10 * ms
			_, errs[i%2] = games[i%2].Advance(loops[i%2].Advance(now))
		}
		wantError(t, errs[0], c.namings[0])
		wantError(t, errs[1], c.namings[1])
	}
}

func TestARematchMayHaveFewerPlayers(t *testing.T) {
	t.Parallel()
	l := round(t, 1, 3, 0)
	l.at[2].stopped = true
	var stale netsync.Packet[move]
	l.tap = func(from, to int, p netsync.Packet[move]) {
		if from == 1 && to == 0 && len(p.Departures) > 0 {
			stale = p
		}
	}
	l.onResult = func(p *program) {
		if p.Result().LeftAt[2] != 0 {
			l.cfg.Players = 2
			next := l.start(p.socket, true)
			every(l.sim, l.sim.Now(), 300*ms, func() { simtest.Must(t, next.Receive(1-p.socket, stale, l.sim.Now())) })
		}
	}
	l.sim.Advance(25 * time.Second)
	simtest.Equal(t, "results", l.wantOneResult(), 4)
}

func TestAMistakeInPlayersIsNamedOnBothSides(t *testing.T) {
	t.Parallel()
	for seed := range 4 * *seeds {
		l := newLobby(t, seed, usualLink, netsync.RollbackConfig[arena, move]{Players: 3, Delay: 2})
		l.cut = func(from, to int) bool { return from == 2 && to == 0 } // player 0 knows no such address
		l.mistaken = true
		l.start(1, false)
		l.start(2, false)
		l.cfg.Players = 2
		l.start(0, false)
		l.cfg.Players = 3
		l.sim.Advance(time.Second)
		wantError(t, l.at[0].err, "Players is 3 for player 1")
		wantError(t, l.at[1].err, "Players is 2 for player 0")
	}
}
