package takt_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// instant is a clock whose waits take no time, so that only the loop is measured.
type instant struct{ now time.Duration }

func (c *instant) Now() time.Duration                  { return c.now }
func (c *instant) Sleep(until time.Duration) bool      { c.now = until; return true }
func (c *instant) Spin(to time.Duration) time.Duration { c.now = to; return to }
func (c *instant) Wake()                               {}

// counter is a game that stops after a number of frames.
type counter struct {
	frames int
	sum    time.Duration
}

func (c *counter) Update(tick takt.Tick) error {
	c.sum += tick.Delta
	return nil
}

func (c *counter) Draw(takt.Frame) error {
	c.frames--
	if c.frames <= 0 {
		return takt.ErrStop
	}
	return nil
}

func BenchmarkAdvance(b *testing.B) {
	for name, c := range map[string]struct {
		frame, noise time.Duration
		scale        float64
	}{
		"60Hz": {16_666_667, 1, 1}, "60Hz noisy": {16_666_667, 500 * us, 1}, "144Hz": {6_944_444, 1, 1}, "half speed": {16_666_667, 1, 0.5},
	} {
		b.Run(name, func(b *testing.B) {
			stepper, jitter := simtest.Started(b, takt.Config{}), simtest.Noise(1, c.noise)
			simtest.Must(b, stepper.SetScale(c.scale))
			var offsets [1024]time.Duration
			for i := range offsets {
				offsets[i] = jitter()
			}
			b.ReportAllocs()
			for k := time.Duration(1); b.Loop(); k++ {
				stepper.Advance(k*c.frame + offsets[k%1024])
			}
		})
	}
}

// waysIn each run a number of frames, ticks included.
func waysIn(tb testing.TB, cfg takt.Config) map[string]func(frames int) {
	stepper, loop := simtest.Started(tb, cfg), simtest.NewLoop(tb, cfg)
	var now, sum time.Duration
	return map[string]func(int){
		"Stepper": func(frames int) {
			for range frames {
				now += 16_666_667
				for tick := range stepper.Advance(now).Ticks() {
					sum += tick.Delta
				}
			}
		},
		"Frames": func(frames int) {
			for frame := range loop.Frames(tb.Context()) {
				for tick := range frame.Ticks() {
					sum += tick.Delta
				}
				frames--
				if frames <= 0 {
					break
				}
			}
		},
		"Next": func(frames int) {
			for ctx := tb.Context(); frames > 0; frames-- {
				frame, _ := loop.Next(ctx)
				for tick := range frame.Ticks() {
					sum += tick.Delta
				}
			}
		},
		"Run": func(frames int) { simtest.Must(tb, loop.Run(tb.Context(), &counter{frames: frames})) },
	}
}

func BenchmarkFrame(b *testing.B) {
	for name, run := range waysIn(b, takt.Config{Clock: &instant{}}) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			run(b.N)
		})
	}
}

// BenchmarkRealFrame shows that the system clock's sleeps allocate nothing either.
func BenchmarkRealFrame(b *testing.B) {
	run := waysIn(b, takt.Config{TickRate: takt.Hz(500)})["Frames"]
	b.ReportAllocs()
	run(b.N)
}

func TestFramesAllocateNothing(t *testing.T) {
	for name, run := range waysIn(t, takt.Config{Clock: &instant{}}) {
		few, many := testing.AllocsPerRun(10, func() { run(1) }), testing.AllocsPerRun(10, func() { run(1000) })
		simtest.Equal(t, name+": allocations in 999 more frames", many-few, 0)
	}
}

func TestControlsAllocateNothing(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{Clock: &instant{}})
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() {
		loop.Pause()
		loop.SetFocused(false)
		simtest.Must(t, loop.RampScale("steering", 1.01, 0))
	}), 0)
}
