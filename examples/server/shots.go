package main

import (
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/timer"
)

const (
	reloadTime  = 200 * time.Millisecond
	respawnTime = time.Second
)

// fire shoots from where the shooter is now, at the others as the shooter saw them.
func (m *match) fire(shooter *player, input arena.Input) {
	shooter.Shots++
	shooter.Reloading = true
	m.Timers.After(timer.GameTime(reloadTime), event{reloaded, shooter.Ticket})

	from, to, fraction, _ := m.sent.Rewind(input.Drawn, m.rewindTicks)
	seen := from.Blend(to, fraction)
	seat, hit := seen.FirstHit(shooter.Seat, shooter.Position, input.Aim)
	if !hit {
		m.server.count.miss.Inc()
		return
	}
	m.server.count.hit.Inc()
	shooter.Hits++
	victim := m.Players[seat]
	if victim == nil || !victim.Alive() || victim.Teleports != seen[seat].Teleports {
		return // the life that was hit is over
	}
	victim.Health--
	if !victim.Alive() {
		m.Timers.After(timer.GameTime(respawnTime), event{respawned, victim.Ticket})
	}
}

// hits returns the score of each seat.
func (m *match) hits() (bySeat [arena.Seats]uint32) {
	for p := range m.seated {
		bySeat[p.Seat] = p.Hits
	}
	return bySeat
}
