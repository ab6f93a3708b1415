package main

import (
	"net/netip"
	"slices"
	"time"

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
	Key       wire.Key
	Address   netip.AddrPort
	Inputs    *netsync.Inputs[arena.Input]
	Silence   timer.ID
	Reloading bool
}

func (p *player) spawn() { p.Position, p.Health = spawnPoints[p.Seat], arena.FullHealth }

// join reports whether the player has a seat. One who has it already may have a new address.
func (m *match) join(address netip.AddrPort, key wire.Key) bool {
	if p := m.playerWith(key); p != nil {
		p.Address = address
		return true
	}
	seat := slices.Index(m.Players[:], nil)
	if seat < 0 {
		return false
	}
	inputs, _ := netsync.NewInputs[arena.Input](2 * arena.TickHz) // fails only for a size out of range
	p := &player{Seat: seat, Key: key, Address: address, Inputs: inputs}
	p.spawn()
	p.Silence = m.Timers.Timeout(timer.GameTime(patience), event{Kind: timedOut, Player: key})
	m.Players[seat] = p
	return true
}

// queue keeps a player's inputs until their ticks.
func (m *match) queue(in wire.Inputs) {
	p := m.playerWith(in.Key)
	if p == nil {
		m.count.notSeated.Inc()
		return
	}
	m.count.queued.Inc()
	m.Timers.Restart(p.Silence)
	p.Inputs.PutBatch(netsync.Batch[arena.Input]{
		Run: in.Run, Serial: in.Serial, First: in.First, Epoch: in.Epoch, Interval: in.Interval, Inputs: in.Inputs[:in.Count],
	})
}

func (m *match) playerWith(key wire.Key) *player {
	for p := range m.seated {
		if p.Key == key {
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
