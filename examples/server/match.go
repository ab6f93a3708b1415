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
	tickCost         = 20 * time.Microsecond // kept in reserve for each lobby
)

// match needs no lock, because everything reaches it through its loop.
type match struct {
	loop        *fleet.Loop
	players     [arena.Seats]*player // nil for an empty seat
	timers      timer.Set[event]
	sent        *history.Buffer[arena.World]
	rewindTicks int
	count       *counters
	send        sendFunc
}

// event points to its player, so it does nothing to whoever takes the seat next.
type event struct {
	kind   eventKind
	player *player
}

type eventKind uint8

const (
	reloaded eventKind = iota
	respawned
	timedOut
)

func admitMatch(f *fleet.Fleet, name string, rewind time.Duration, count *counters, send sendFunc) (*match, error) {
	rate := takt.Hz(arena.TickHz)
	rewindTicks := int(timer.GameTime(rewind).InTicks(rate, timer.Up))
	sent, err := history.New[arena.World](rewindTicks + 2)
	if err != nil {
		return nil, err
	}
	m := &match{sent: sent, rewindTicks: rewindTicks, count: count, send: send}
	m.loop, err = f.Admit(fleet.LoopConfig{Name: name, TickRate: rate, Reserve: tickCost, Tick: m.tick})
	return m, err
}

func (m *match) tick(tick fleet.Tick) error {
	for fired := range m.timers.Advance(tick.Tick) {
		switch p := fired.Payload.player; fired.Payload.kind {
		case reloaded:
			p.reloading = false
		case respawned:
			p.spawn()
		case timedOut:
			m.players[p.seat] = nil
		}
	}
	if m.players == [arena.Seats]*player{} {
		tick.Loop.SleepUntil(m.timers.NextDue()) // with no timer, until a join wakes it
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

func (m *match) play(p *player, tick int64) {
	input, came := p.inputs.Take(tick)
	if came {
		m.count.inputInTime.Inc()
	} else {
		m.count.inputMissing.Inc()
		input.Fire = false // it is the last input again, and its aim is out of date
	}
	p.Move(input)
	if input.Fire && p.Alive() && !p.reloading {
		m.fire(p, input)
	}
}

func (m *match) sendSnapshots(tick int64) {
	snapshot := wire.Snapshot{Tick: tick}
	for p := range m.seated {
		snapshot.World[p.seat] = p.Player
	}
	m.sent.Put(tick, snapshot.World) // only what is sent, so that a rewind blends the same states as a client
	for p := range m.seated {
		snapshot.Seat, snapshot.Ack = uint8(p.seat), p.inputs.Ack()
		m.send(p.address, wire.Encode(snapshot))
	}
}
