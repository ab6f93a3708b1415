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
	tickCost         = 20 * time.Microsecond // kept in reserve for each match
)

func tickRate() takt.Rate { return takt.Hz(arena.TickHz) }

// match needs no lock, because everything reaches it through its loop. Its exported fields move with it.
type match struct {
	Players  [arena.Seats]*player // nil for an empty seat
	Timers   timer.Set[event]
	NextTick int64 // zero after a sleep

	number      uint32
	isLobby     bool
	loop        *fleet.Loop
	sent        *history.Buffer[arena.World]
	rewindTicks int
	count       *counters
	send        sendFunc
}

// event has its player's key, so it does nothing to whoever takes the seat next.
type event struct {
	Kind   eventKind
	Player wire.Key
	Tick   int64 // that it is meant for, if that is fixed
}

type eventKind uint8

const (
	reloaded eventKind = iota
	respawned
	timedOut
)

func (s *server) newMatch(number uint32) *match {
	rewindTicks := int(timer.GameTime(s.rewind).InTicks(tickRate(), timer.Up))
	sent, _ := history.New[arena.World](rewindTicks + 2) // fails only for a size out of range
	return &match{number: number, sent: sent, rewindTicks: rewindTicks, count: s.count, send: s.send}
}

func (m *match) after(length time.Duration, kind eventKind, p *player) {
	ticks := timer.GameTime(length).InTicks(tickRate(), timer.Up)
	m.Timers.After(timer.Ticks(ticks), event{kind, p.Key, m.Timers.Now().Index + ticks})
}

func (m *match) tick(tick fleet.Tick) error {
	if m.NextTick != 0 && tick.Index != m.NextTick {
		m.count.tickOutOfOrder.Inc()
	}
	m.NextTick = tick.Index + 1
	for fired := range m.Timers.Advance(tick.Tick) {
		m.handle(fired.Payload, tick.Index)
	}
	if m.isEmpty() && !m.isLobby {
		return takt.ErrStop
	}
	if m.isEmpty() {
		m.NextTick = 0
		tick.Loop.SleepUntil(m.Timers.NextDue()) // with no timer, until a join wakes it
		return nil
	}
	for p := range m.seated {
		m.play(p, tick.Index)
	}
	if tick.Index%ticksPerSnapshot == 0 {
		m.sendSnapshots(tick.Index)
	}
	return nil
}

func (m *match) handle(e event, tick int64) {
	if e.Tick != 0 && e.Tick != tick {
		m.count.timerOffTick.Inc()
	}
	switch p := m.playerWith(e.Player); {
	case p == nil:
	case e.Kind == reloaded:
		p.Reloading = false
	case e.Kind == respawned:
		p.spawn()
	case e.Kind == timedOut:
		m.Players[p.Seat] = nil
	}
}

func (m *match) play(p *player, tick int64) {
	input, came := p.Inputs.Take(tick)
	if came {
		m.count.inputInTime.Inc()
	} else {
		m.count.inputMissing.Inc()
	}
	p.Move(input)
	if input.Fire && p.Alive() && !p.Reloading {
		m.fire(p, input)
	}
}

func (m *match) sendSnapshots(tick int64) {
	snapshot := wire.Snapshot{Tick: tick}
	for p := range m.seated {
		snapshot.World[p.Seat] = p.Player
	}
	m.sent.Put(tick, snapshot.World) // only what is sent, so that a rewind blends the same states as a client
	for p := range m.seated {
		snapshot.Seat, snapshot.Ack = uint8(p.Seat), p.Inputs.Ack()
		m.send(p.Address, wire.Encode(snapshot))
	}
}
