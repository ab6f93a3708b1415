package main

import (
	"net/netip"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/timer"
)

const patience = 5 * time.Second // a player who is silent for longer has left

var spawnPoints = [arena.Seats]arena.Point{{X: 4, Y: 2}, {X: 36, Y: 14}, {X: 15, Y: 10}, {X: 25, Y: 6}}

type player struct {
	arena.Player
	Seat      int
	Ticket    wire.Ticket
	Address   netip.AddrPort
	Inputs    *netsync.Inputs[arena.Input]
	Silence   timer.ID
	Reloading bool
}

func (p *player) spawn(tick takt.Tick) {
	p.Position, p.Health = spawnPoints[p.Seat], arena.FullHealth
	p.Teleport(tick)
}

// join seats a player, if there is room. One who has a seat already may have a new address.
func (m *match) join(address netip.AddrPort, ticket wire.Ticket) {
	if p := m.playerWith(ticket); p != nil {
		p.Address = address
		return
	}
	seat := slices.Index(m.Players[:], nil)
	if seat < 0 {
		return
	}
	inputs, _ := netsync.NewInputs[arena.Input](2 * arena.TickHz) // fails only for a size out of range
	inputs.SetEpoch(m.epoch)
	p := &player{Seat: seat, Ticket: ticket, Address: address, Inputs: inputs}
	p.spawn(m.Timers.Now())
	p.Silence = m.Timers.Timeout(timer.GameTime(patience), event{timedOut, ticket})
	m.Players[seat] = p
}

// queue keeps a player's inputs until their ticks.
func (m *match) queue(in wire.Inputs) {
	if p := m.playerWith(in.Ticket); p != nil {
		m.Timers.Restart(p.Silence)
		p.Inputs.PutBatch(in.Batch())
	}
}

func (m *match) playerWith(ticket wire.Ticket) *player {
	for p := range m.seated {
		if p.Ticket == ticket {
			return p
		}
	}
	return nil
}

func (m *match) isEmpty() bool { return m.Players == [arena.Seats]*player{} }

// seated ranges over the players.
func (m *match) seated(yield func(*player) bool) {
	for _, p := range m.Players {
		if p != nil && !yield(p) {
			return
		}
	}
}
