package stats

import (
	"context"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
)

func BenchmarkObserve(b *testing.B) {
	for _, c := range []struct {
		name   string
		length time.Duration
	}{{"on-time", 20 * ms}, {"late", 30 * ms}} {
		b.Run(c.name, func(b *testing.B) {
			feed := feeder(newMonitor(b, Config{}), c.length)
			b.ReportAllocs()
			for b.Loop() {
				feed()
			}
		})
	}
}

func BenchmarkRecent(b *testing.B) {
	monitor := newMonitor(b, Config{})
	feed := feeder(monitor, 20*ms)
	b.ReportAllocs()
	for b.Loop() {
		feed()
		monitor.Recent(5 * time.Second)
	}
}

// BenchmarkFrame is a whole frame of a loop on the simulated clock. The difference
// between its cases is what statistics and recording cost the loop's goroutine.
func BenchmarkFrame(b *testing.B) {
	for _, c := range []struct {
		name            string
		measure, record bool
	}{{"bare", false, false}, {"stats", true, false}, {"stats+recording", true, true}} {
		b.Run(c.name, func(b *testing.B) {
			cfg := takt.Config{Clock: clock.NewSim(clock.SimConfig{}), Wait: takt.WaitEco}
			if c.measure {
				cfg.Observers = []takt.Observer{newMonitor(b, Config{})}
			}
			b.ReportAllocs()
			b.StopTimer()
			b.ResetTimer()
			// Flat out, the loop would outrun the writer, and a lost frame costs less.
			// So frames run in rounds that fit the recorder's buffer.
			const round = 4000
			for left := b.N; left > 0; left -= round {
				timeFrames(b, cfg, c.record, min(left, round))
			}
		})
	}
}

func timeFrames(b *testing.B, cfg takt.Config, record bool, frames int) {
	if record {
		recorder, err := capture.NewRecorder(io.Discard, capture.Config{Loop: cfg})
		if err != nil {
			b.Fatal(err)
		}
		defer func() {
			if err := recorder.Close(); err != nil || recorder.Lost() > 0 {
				b.Fatalf("recording lost %d frames: %v", recorder.Lost(), err)
			}
		}()
		cfg.Observers = append([]takt.Observer{recorder}, cfg.Observers...)
	}
	loop, err := takt.New(cfg)
	if err != nil {
		b.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		if frame.Index == 1 {
			b.StartTimer()
		} else if frame.Index > int64(frames) {
			b.StopTimer()
			break
		}
		for tick := range frame.Ticks() {
			_ = tick
		}
	}
}

type tree struct {
	left, right *tree
	_           [16]byte
}

func grow(depth int) *tree {
	if depth == 0 {
		return &tree{}
	}
	return &tree{left: grow(depth - 1), right: grow(depth - 1)}
}

// BenchmarkCausesUnderAllocation runs a real 60 Hz loop that keeps 64 MB of pointers
// and throws away 2 MB a tick, and reports its late frames by cause.
func BenchmarkCausesUnderAllocation(b *testing.B) {
	world, monitor := grow(20), newMonitor(b, Config{})
	loop, err := takt.New(takt.Config{Observers: []takt.Observer{monitor}})
	if err != nil {
		b.Fatal(err)
	}
	for frame := range loop.Frames(b.Context()) {
		for range frame.Ticks() {
			runtime.KeepAlive(grow(15))
		}
		if !b.Loop() {
			break
		}
	}
	if err := loop.Close(); err != nil {
		b.Fatal(err)
	}
	runtime.KeepAlive(world)
	total := monitor.Total()
	for _, cause := range Causes() {
		b.ReportMetric(float64(total.LateBy(cause)), cause.String())
	}
}
