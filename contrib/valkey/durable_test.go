package taktvalkey_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/takt/takt"
	taktvalkey "github.com/takt/takt/contrib/valkey"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/testkit/redistest"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// played is a match of two players who send an input in every tick. As JSON, it has about 600 bytes and 36 bytes for each unit.
type played struct {
	Number int
	Inputs [2]*netsync.Inputs[move]
	Units  []unit
}

type move struct{ X, Y int8 }

type unit struct{ X, Y, Health int32 }

func newPlayed(b *testing.B, number, bytes int) *played {
	g := &played{Number: number, Units: slices.Repeat([]unit{{123456, 654321, 100}}, (bytes-600)/36)}
	for i := range g.Inputs {
		var err error
		g.Inputs[i], err = netsync.NewInputs[move](64)
		simtest.Must(b, err)
	}
	return g
}

func (g *played) tick(index int64) {
	for i, inputs := range g.Inputs {
		inputs.Put(index+4, move{int8(index), 1})
		input, _ := inputs.Take(index)
		g.Units[i].X += int32(input.X)
	}
}

// stopwatch times the matches from inside their ticks. They share no lock, which would make them wait for each other.
type stopwatch struct {
	began   time.Time
	matches []timing
	timing  atomic.Bool
	moved   atomic.Int64 // matches that have ticked in their second epoch
}

type timing struct {
	lastTick, stop time.Duration
	lateness       []time.Duration
}

const benchHz = 30

func (w *stopwatch) loopOf(f *fleet.Fleet, g *played, epoch uint64) fleet.LoopConfig {
	t, arrived := &w.matches[g.Number], epoch > 1
	var fleetBegan time.Duration
	return fleet.LoopConfig{TickRate: takt.Hz(benchHz), Tick: func(tick fleet.Tick) error {
		now := time.Since(w.began)
		if fleetBegan == 0 {
			fleetBegan = now - f.Now()
		}
		if w.timing.Load() {
			t.lateness = append(t.lateness, now-fleetBegan-tick.Due)
		}
		if arrived {
			arrived, t.stop = false, now-t.lastTick
			w.moved.Add(1)
		}
		t.lastTick = now
		g.tick(tick.Index)
		return nil
	}}
}

// measure returns the process's share of a core, and the lateness of the ticks in order.
func (w *stopwatch) measure() (cpu float64, lateness []time.Duration) {
	const length = 4500 * time.Millisecond
	for i := range w.matches {
		w.matches[i].lateness = make([]time.Duration, 0, 5*benchHz)
	}
	time.Sleep(time.Second)
	w.timing.Store(true)
	before := cputime.Process()
	time.Sleep(length)
	cpu = (cputime.Process() - before).Seconds() / length.Seconds()
	w.timing.Store(false)
	time.Sleep(100 * time.Millisecond) // for the ticks in progress
	for _, t := range w.matches {
		lateness = append(lateness, t.lateness...)
	}
	slices.Sort(lateness)
	return cpu, lateness
}

func newFleet(b *testing.B) *fleet.Fleet {
	f, err := fleet.New(fleet.Config{Report: func(fleet.Incident) {}})
	simtest.Must(b, err)
	return f
}

func (w *stopwatch) serve(b *testing.B, url string) (host *durable.Host[played], leave func()) {
	store, err := taktvalkey.Open(b.Context(), url)
	simtest.Must(b, err)
	f := newFleet(b)
	host, err = durable.New(f, durable.Config[played]{
		Store: store, Start: func(m *durable.Match[played]) fleet.LoopConfig { return w.loopOf(f, m.State, m.Epoch) },
	})
	simtest.Must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- host.Run(ctx) }()
	return host, func() {
		stop()
		simtest.Must(b, <-ended)
		_ = store.Close() // nothing is left to lose
	}
}

// BenchmarkDurable runs matches on a bare fleet and then on a host, and reports what saving adds. It then
// moves them to a second host in the same process.
func BenchmarkDurable(b *testing.B) {
	for _, size := range []struct{ matches, bytes int }{{1000, 2000}, {1000, 20_000}, {10_000, 2000}} {
		b.Run(fmt.Sprintf("%d×%dkB", size.matches, size.bytes/1000), func(b *testing.B) {
			for b.Loop() {
				saveAndMove(b, size.matches, size.bytes)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func saveAndMove(b *testing.B, matches, bytes int) {
	w := &stopwatch{began: time.Now(), matches: make([]timing, matches)}
	bare := newFleet(b)
	for i := range matches {
		_, err := bare.Add(w.loopOf(bare, newPlayed(b, i, bytes), 1))
		simtest.Must(b, err)
	}
	go func() { _ = bare.Run(b.Context()) }()
	bareCPU, bareLateness := w.measure()
	simtest.Must(b, bare.Shutdown(b.Context()))

	url := redistest.Start(b, redistest.Config{}).URL()
	first, leaveFirst := w.serve(b, url)
	for i := range matches {
		simtest.Must(b, first.Create(b.Context(), fmt.Sprint(i), newPlayed(b, i, bytes)))
	}
	_, leaveSecond := w.serve(b, url)
	defer leaveSecond()
	storeShare := timeStore(b, url)
	cpu, lateness := w.measure()
	b.ReportMetric(100*storeShare(), "store-%core")

	began := time.Now()
	leaveFirst()
	for w.moved.Load() < int64(matches) {
		time.Sleep(time.Millisecond)
	}
	b.ReportMetric(time.Since(began).Seconds(), "deploy-s")
	longest := slices.MaxFunc(w.matches, func(a, b timing) int { return cmp.Compare(a.stop, b.stop) })
	b.ReportMetric(longest.stop.Seconds()*1000, "longest-stop-ms")
	b.ReportMetric(100*(cpu-bareCPU), "%core")
	b.ReportMetric(100*bareCPU, "bare-%core")
	for prefix, late := range map[string][]time.Duration{"": lateness, "bare-": bareLateness} {
		b.ReportMetric(late[len(late)*99/100].Seconds()*1000, prefix+"p99-ms")
		b.ReportMetric(late[len(late)*999/1000].Seconds()*1000, prefix+"p99.9-ms")
	}
}

// BenchmarkLeases reports what servers with no match cost the store. Each reads every other's lease.
func BenchmarkLeases(b *testing.B) {
	for _, servers := range []int{10, 100} {
		b.Run(fmt.Sprint(servers), func(b *testing.B) {
			url := redistest.Start(b, redistest.Config{}).URL()
			for range servers {
				_, leave := new(stopwatch).serve(b, url)
				defer leave()
			}
			storeShare := timeStore(b, url)
			for b.Loop() {
				time.Sleep(3 * time.Second)
			}
			b.ReportMetric(100*storeShare(), "store-%core")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// timeStore returns a function that gives the store's share of a core since now.
func timeStore(b *testing.B, url string) (share func() float64) {
	options, err := redis.ParseURL(url)
	simtest.Must(b, err)
	client := redis.NewClient(options)
	b.Cleanup(func() { _ = client.Close() })
	used := func() (seconds float64) {
		info := client.InfoMap(b.Context(), "cpu")
		for _, name := range []string{"used_cpu_user", "used_cpu_sys"} {
			part, err := strconv.ParseFloat(info.Item("CPU", name), 64)
			simtest.Must(b, err)
			seconds += part
		}
		return seconds
	}
	began, before := time.Now(), used()
	return func() float64 { return (used() - before) / time.Since(began).Seconds() }
}
