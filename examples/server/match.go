package main

import (
	"sync"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/netsync"
)

// horizon is how many ticks ahead an input may be.
const horizon = 2 * wire.TickHz

// match is a tug of war: each tick moves the rope by the pulls that came in time
// for it. The lock is between its ticks and the goroutine that reads packets.
type match struct {
	mu     sync.Mutex
	latest netsync.Reading // of the last tick, as it fell due
	pulls  [horizon]int32  // for the ticks to come, by index modulo horizon
	rope   int64
}

func (m *match) tick(tick fleet.Tick) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest = netsync.Reading{Clock: tick.Due, Tick: tick.Index, Speed: wire.TickHz}
	m.rope += int64(m.pulls[tick.Index%horizon])
	m.pulls[tick.Index%horizon] = 0
	return nil
}

// pull keeps an input until its tick.
func (m *match) pull(tick int64, way int8) outcome {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case tick <= m.latest.Tick:
		return inputLate
	case tick > m.latest.Tick+horizon:
		return inputEarly
	}
	m.pulls[tick%horizon] += int32(way)
	return inputInTime
}

func (m *match) read(now time.Duration) (reading netsync.Reading, rope int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.latest.At(now), m.rope
}
