package main

import (
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
)

const (
	reloadTime  = 200 * time.Millisecond
	respawnTime = maxRewind + 200*time.Millisecond // so that no shot at one life can hurt the next
)

// fire shoots from where the shooter is now, at the others as the shooter saw them.
func (m *match) fire(shooter *player, input arena.Input) {
	shooter.Shots++
	shooter.Reloading = true
	m.after(reloadTime, reloaded, shooter)

	from, to, fraction, ok := m.sent.Rewind(input.Drawn, m.rewindTicks)
	seat, hit := arena.Blend(from, to, fraction).FirstHit(shooter.Seat, shooter.Position, input.Aim)
	if !ok || !hit {
		m.count.miss.Inc()
		return
	}
	m.count.hit.Inc()
	shooter.Hits++
	if victim := m.Players[seat]; victim != nil && victim.Alive() { // it may have left or died since
		victim.Health--
		if !victim.Alive() {
			m.after(respawnTime, respawned, victim)
		}
	}
}
