package x11

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/xvfb"
)

// lastTiming remembers how the previous frame went.
type lastTiming struct{ takt.Timing }

func (l *lastTiming) Observe(_ takt.Frame, timing takt.Timing) { l.Timing = timing }

// phase returns how far t is from Xvfb's nearest refresh.
func phase(server xvfb.Server, t time.Duration) time.Duration { return t - t.Round(server.Period) }

func newLoop(tb testing.TB, config takt.Config) *takt.Loop {
	tb.Helper()
	config.Pacing = takt.PaceVblank
	loop, err := takt.New(config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = loop.Close() })
	return loop
}

// The test judges the loop's plans, not its wakes, so a busy machine only makes it slower.
func TestLoopFollowsXvfbAndOutlivesIt(t *testing.T) {
	for _, hz := range []int{60, 144} {
		t.Run(fmt.Sprint(hz, "Hz"), func(t *testing.T) {
			t.Parallel()
			server := xvfb.Start(t, hz)
			source := mustOpen(t, configFor(server))
			var last lastTiming
			timer := takt.Hz(100)
			loop := newLoop(t, takt.Config{
				TickRate: timer, Vblank: takt.VblankConfig{Display: source}, Observers: []takt.Observer{&last},
			})
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()

			inPhase, onTimer := 0, 0
			for range loop.Frames(ctx) {
				switch {
				case inPhase >= 40:
					server.Kill()
					if last.Interval == timer.Interval() {
						onTimer++
					}
				case (last.Interval-server.Period).Abs() < server.Period/100 && phase(server, last.Deadline).Abs() < server.Period/4:
					inPhase++
				default:
					inPhase = 0
				}
				if onTimer == 30 {
					break
				}
			}
			if err := loop.Err(); err != nil {
				t.Fatalf("%v, after %d frames in phase and %d on the timer", err, inPhase, onTimer)
			}
			<-source.done
			wantError(t, source.Err(), server.Display)
		})
	}
}

// BenchmarkPhase compares two ways to start frames against Xvfb's true grid: takt's loop, and
// waking on each vblank event. Run it with -benchtime 1200x or so.
func BenchmarkPhase(b *testing.B) {
	for _, hz := range []int{60, 144} {
		server := xvfb.Start(b, hz)
		b.Run(fmt.Sprint(hz, "Hz/loop"), func(b *testing.B) {
			const settle = 120 // frames
			loop := newLoop(b, takt.Config{Vblank: takt.VblankConfig{Display: mustOpen(b, configFor(server))}})
			var starts []time.Duration
			for frame := range loop.Frames(b.Context()) {
				if frame.Index <= settle {
					continue
				}
				starts = append(starts, now())
				if !b.Loop() {
					break
				}
			}
			reportPhase(b, server, starts)
		})
		b.Run(fmt.Sprint(hz, "Hz/raw"), func(b *testing.B) {
			w, err := connect(b.Context(), configFor(server))
			if err != nil {
				b.Fatal(err)
			}
			defer func() { _ = w.Socket.Close() }()
			var starts []time.Duration
			for b.Loop() {
				if _, err := w.await(); err != nil {
					b.Fatal(err)
				}
				starts = append(starts, now())
			}
			reportPhase(b, server, starts)
		})
	}
}

// reportPhase gives the median phase (bias), the distance from the grid (error), and the
// distance from the median phase (jitter), which is what an Offset cannot remove.
func reportPhase(b *testing.B, server xvfb.Server, starts []time.Duration) {
	b.Helper()
	report := func(name string, p float64, of func(phase time.Duration) time.Duration) time.Duration {
		var values []time.Duration
		for _, start := range starts {
			values = append(values, of(phase(server, start)))
		}
		slices.Sort(values)
		value := measure.Percentile(values, p/100)
		b.ReportMetric(float64(value)/1e3, name+"-µs")
		return value
	}
	bias := report("bias", 50, func(phase time.Duration) time.Duration { return phase })
	for _, p := range []float64{50, 99} {
		report(fmt.Sprint("error-p", p), p, time.Duration.Abs)
		report(fmt.Sprint("jitter-p", p), p, func(phase time.Duration) time.Duration { return (phase - bias).Abs() })
	}
}
