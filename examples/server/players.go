package main

import (
	"net/netip"
	"slices"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/timer"
)

const patience = 5 * time.Second // a player who is silent for longer has left

var spawnPoints = [arena.Seats]arena.Point{{X: 4, Y: 2}, {X: 36, Y: 14}, {X: 15, Y: 10}, {X: 25, Y: 6}}

type player struct {
	arena.Player
	seat      int
	address   netip.AddrPort
	inputs    *netsync.Inputs[arena.Input]
	silence   timer.ID
	reloading bool
}

func (p *player) spawn() { p.Position, p.Health = spawnPoints[p.seat], arena.FullHealth }

// join reports whether the address has a seat, and wakes the match if it was an empty lobby.
func (m *match) join(address netip.AddrPort) bool {
	if m.playerAt(address) != nil {
		return true
	}
	seat := slices.Index(m.players[:], nil)
	if seat < 0 {
		return false
	}
	inputs, _ := netsync.NewInputs[arena.Input](2 * arena.TickHz) // fails only for a size out of range
	inputs.HoldFor(arena.TickHz / 2)                              // a player who vanishes stops walking
	p := &player{seat: seat, address: address, inputs: inputs}
	p.spawn()
	m.timers.Advance(m.loop.LastTick()) // or the timeout would count from before the sleep
	p.silence = m.timers.Timeout(timer.GameTime(patience), event{timedOut, p})
	m.players[seat] = p
	m.loop.Wake()
	return true
}

// queue keeps a player's inputs until their ticks.
func (m *match) queue(address netip.AddrPort, batch netsync.Batch[arena.Input]) {
	p := m.playerAt(address)
	if p == nil {
		m.count.notSeated.Inc()
		return
	}
	m.count.queued.Inc()
	m.timers.Restart(p.silence)
	p.inputs.PutBatch(batch)
}

func (m *match) playerAt(address netip.AddrPort) *player {
	for p := range m.seated {
		if p.address == address {
			return p
		}
	}
	return nil
}

// seated ranges over the players.
func (m *match) seated(yield func(*player) bool) {
	for _, p := range m.players {
		if p != nil && !yield(p) {
			return
		}
	}
}
