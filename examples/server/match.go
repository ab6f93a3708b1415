package main

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/history"
	"github.com/takt/takt/timer"
)

const (
	ticksPerSnapshot = 2
	tickCost         = 20 * time.Microsecond // kept in reserve for each match, so the fleet's room limits their number
)

func tickRate() takt.Rate { return takt.Hz(arena.TickHz) }

// match is saved as JSON. It needs no lock, because all that changes it goes through its loop.
type match struct {
	Started time.Time
	Length  time.Duration
	Secret  secret               // its first server's; it never changes, so any goroutine may read it
	Players [arena.Seats]*player // nil for an empty seat
	Timers  timer.Set[event]

	local `json:"-"`
}

// local is the part of a match that is made afresh at each start.
type local struct {
	server      *server
	epoch       uint64
	sent        *history.Buffer[arena.World]
	rewindTicks int
}

// event has its player's ticket, so it does nothing to whoever takes the seat next.
type event struct {
	Kind   eventKind
	Player wire.Ticket
}

type eventKind uint8

const (
	reloaded eventKind = iota
	respawned
	timedOut
)

func (m *match) setUp(s *server, epoch uint64) {
	rewindTicks := int(timer.GameTime(s.rewind).InTicks(tickRate(), timer.Up))
	sent, _ := history.New[arena.World](rewindTicks + 2) // fails only for a size out of range
	m.local = local{s, epoch, sent, rewindTicks}
	for p := range m.seated {
		p.Inputs.SetEpoch(epoch)
	}
}

func (m *match) tick(tick fleet.Tick) error {
	for fired := range m.Timers.Advance(tick.Tick) {
		m.handle(fired.Payload, tick.Tick)
	}
	if m.isEmpty() || tick.Time >= m.Length {
		return takt.ErrStop
	}
	for p := range m.seated {
		m.play(p, tick.Index)
	}
	if tick.Index%ticksPerSnapshot == 0 {
		m.sendSnapshots(tick.Index)
	}
	return nil
}

func (m *match) handle(e event, tick takt.Tick) {
	switch p := m.playerWith(e.Player); {
	case p == nil:
	case e.Kind == reloaded:
		p.Reloading = false
	case e.Kind == respawned:
		p.spawn(tick)
	case e.Kind == timedOut:
		m.Players[p.Seat] = nil
	}
}

func (m *match) play(p *player, tick int64) {
	input, came := p.Inputs.Take(tick) // if none came, it is the last one's Guess
	if came {
		m.server.count.inputInTime.Inc()
	} else {
		m.server.count.inputMissing.Inc()
	}
	p.Move(input)
	if input.Fire && p.Alive() && !p.Reloading {
		m.fire(p, input)
	}
}

func (m *match) sendSnapshots(tick int64) {
	snapshot := wire.Snapshot{Epoch: m.epoch, Tick: tick}
	for p := range m.seated {
		snapshot.World[p.Seat] = p.Player
	}
	m.sent.Put(tick, snapshot.World) // only what is sent, so that a rewind blends the same states as a client
	for p := range m.seated {
		snapshot.Ticket, snapshot.Seat, snapshot.Ack = p.Ticket, uint8(p.Seat), p.Inputs.Ack()
		m.server.send(p.Address, wire.Encode(snapshot))
	}
}
