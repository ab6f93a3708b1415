package main

import (
	"maps"
	"math"
	"net/netip"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/netsync"
)

const (
	horizon  = 2 * wire.TickHz // how many ticks ahead an input may be
	seats    = 8
	patience = 5 * wire.TickHz // ticks of silence after which a player has left
)

// match is a tug of war: each tick moves the rope by the pulls that came in time for it.
// It needs no lock, because everything reaches it through its loop.
type match struct {
	loop    *fleet.Loop
	players map[netip.AddrPort]int64 // the tick at which each was last heard
	latest  netsync.Reading          // of the last tick, as it fell due
	pulls   [horizon]int32           // for the ticks to come, by index modulo horizon
	rope    int64
}

// join seats a player, and wakes the match if it was an empty lobby.
func (m *match) join(player netip.AddrPort, now time.Duration) outcome {
	if _, seated := m.players[player]; !seated && len(m.players) == seats {
		return matchFull
	}
	m.players[player] = m.latest.At(now).Tick
	m.loop.Wake()
	return joined
}

func (m *match) tick(tick fleet.Tick) error {
	maps.DeleteFunc(m.players, func(_ netip.AddrPort, heard int64) bool { return tick.Index-heard > patience })
	if len(m.players) == 0 {
		tick.Loop.SleepUntil(math.MaxInt64)
	}
	m.latest = netsync.Reading{Clock: tick.Due, Tick: tick.Index, Speed: wire.TickHz}
	m.rope += int64(m.pulls[tick.Index%horizon])
	m.pulls[tick.Index%horizon] = 0
	return nil
}

// pull keeps an input until its tick.
func (m *match) pull(player netip.AddrPort, tick int64, way int8) outcome {
	if _, seated := m.players[player]; !seated {
		return notSeated
	}
	m.players[player] = m.latest.Tick
	switch {
	case tick <= m.latest.Tick:
		return inputLate
	case tick > m.latest.Tick+horizon:
		return inputEarly
	}
	m.pulls[tick%horizon] += int32(way)
	return inputInTime
}
