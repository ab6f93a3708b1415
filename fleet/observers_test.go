package fleet_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

// digest is a match whose state depends on the order of all that it is told.
type digest uint64

func (d *digest) take(tick takt.Tick, data []byte) {
	for _, b := range data {
		*d = *d*1_000_003 + digest(b)
	}
	*d = *d*1_000_003 + digest(tick.Index) + digest(tick.Time) + digest(tick.Delta)
}

type recordedMatch struct {
	*fleet.Loop
	ring  *capture.Ring
	state digest
	given int // bytes of input and messages
}

func (r *rig) addRecorded(observers ...takt.Observer) *recordedMatch {
	m, noise := new(recordedMatch), simtest.Noise(1, 40*us)
	var err error
	m.ring, err = capture.NewRing(30*time.Second, capture.Config{Header: make([]byte, 8)})
	simtest.Must(r.t, err)
	m.Loop, err = r.Add(fleet.LoopConfig{Observers: append(observers, m.ring), Tick: func(tick fleet.Tick) error {
		input := binary.AppendVarint(make([]byte, 13), int64(noise()))
		m.state.take(tick.Tick, input)
		m.given += len(input)
		r.sim.Advance(50*us + noise())
		simtest.Must(r.t, m.ring.Input(tick.Index, input))
		m.ring.Checksum(tick.Index, uint64(m.state))
		if tick.Index%300 == 0 {
			return m.ring.Checkpoint(binary.LittleEndian.AppendUint64(nil, uint64(m.state)))
		}
		return nil
	}})
	simtest.Must(r.t, err)
	return m
}

func (m *recordedMatch) send(t testing.TB, message []byte) {
	simtest.Must(t, m.Post(func() {
		simtest.Must(t, m.ring.Message(message))
		m.state.take(takt.Tick{Index: m.LastTick().Index}, message)
		m.given += len(message)
		if string(message) == "crash" {
			panic("a bad message")
		}
	}))
}

func (m *recordedMatch) replay(t *testing.T) (state digest, checksums int64) {
	var file bytes.Buffer
	_, err := m.ring.WriteTo(&file)
	simtest.Must(t, err)
	reader, err := capture.NewReader(&file)
	simtest.Must(t, err)
	state = digest(binary.LittleEndian.Uint64(reader.Header()))
	for frame := range reader.Replay() {
		for _, message := range reader.Messages() {
			state.take(takt.Tick{Index: frame.LastTick - int64(frame.TickCount)}, message)
		}
		for tick := range frame.Ticks() {
			state.take(tick, reader.Input(tick.Index))
			reader.Verify(tick.Index, uint64(state))
		}
	}
	simtest.Must(t, reader.Err())
	return state, reader.Verified()
}

func TestAMatchReplaysWithItsMessagesThroughEveryControlAndTrouble(t *testing.T) {
	for _, last := range []string{"stop", "crash"} {
		r := simulate(t, clock.SimConfig{Jitter: 200 * us, Seed: 1})
		m := r.addRecorded()
		for at := ms; at < 60*time.Second; at += 71 * ms {
			r.sim.At(at, func() { m.send(t, []byte{byte(at / ms)}); m.send(t, nil) })
		}
		for at, control := range []func(){
			m.Pause, m.Resume, func() { m.SleepUntil(math.MaxInt64) }, m.Wake, func() { m.SleepUntil(m.LastTick().Index + 3) },
			func() { _ = m.SetTickRate(takt.Hz(25)) }, func() { _ = m.SetTickRate(takt.Hz(144)) }, func() { r.sim.Advance(700 * ms) },
		} {
			r.sim.At(time.Duration(40+at)*time.Second, control)
		}
		r.sim.At(60003*ms, func() { m.send(t, []byte(last)); m.Stop() })
		r.runFor(61 * time.Second)
		state, checksums := m.replay(t)
		simtest.Equal(t, "the state after a "+last, state, m.state)
		simtest.Equal(t, "it was checked", checksums > 2000, true)
	}
}

func TestAnObserverIsToldHowEachTickWent(t *testing.T) {
	r, witness := simulate(t, clock.SimConfig{}), new(simtest.Witness)
	m := r.add(fleet.LoopConfig{TickRate: takt.Hz(50), Observers: []takt.Observer{witness}, Tick: r.costing(3 * ms)})
	r.sim.Stall(time.Second, time.Second)
	r.runFor(3 * time.Second)
	var dropped int64
	for i, tick := range m.ticks {
		frame, timing := witness.Frames[i], witness.Timings[i]
		simtest.Equal(t, "tick", slices.Collect(frame.Ticks())[0], tick.Tick)
		simtest.Equal(t, "due and cost", [2]time.Duration{timing.Deadline, timing.Update}, [2]time.Duration{tick.Due, 3 * ms})
		dropped += frame.DroppedTicks
	}
	simtest.Equal(t, "dropped", dropped, m.Ledger().DroppedTicks)
}

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// BenchmarkRing gives the memory of a 30 s ring of a 60 Hz match, beyond 30 s of its input and messages.
func BenchmarkRing(b *testing.B) {
	const count, length = 20, 119 * time.Second // just before it forgets a checkpoint
	for b.Loop() {
		r, matches := simulate(b, clock.SimConfig{Jitter: 200 * us}), []*recordedMatch{}
		for range count {
			m := r.addRecorded()
			for at := ms; at < length; at += 250 * ms {
				r.sim.At(at, func() { m.send(b, make([]byte, 40)) })
			}
			matches = append(matches, m)
		}
		r.runFor(length)
		with := liveHeap()
		for _, m := range matches {
			*m.ring = capture.Ring{}
		}
		b.ReportMetric(float64((with-liveHeap())/count-matches[0].given*30/119)/1000, "kB")
		runtime.KeepAlive(matches)
	}
}

func TestAMatchsOwnLongTickIsNotBlamedOnTheMachine(t *testing.T) {
	r := simulate(t, clock.SimConfig{})
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, err)
	late := monitor.LateFrames()
	r.add(fleet.LoopConfig{Observers: []takt.Observer{monitor}, Tick: func(tick fleet.Tick) error {
		if tick.Index%50 == 0 {
			r.sim.Advance(40 * ms)
		}
		return nil
	}})
	r.runFor(3 * time.Second)
	var causes []string
	for range len(late) {
		causes = append(causes, (<-late).Cause.String())
	}
	simtest.Equal(t, "the causes", fmt.Sprint(causes), "[update update update]")
}
