package simtest

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// Started returns a stepper whose origin is zero.
func Started(tb testing.TB, cfg takt.Config) *takt.Stepper {
	tb.Helper()
	stepper, err := takt.NewStepper(cfg)
	Must(tb, err)
	stepper.Advance(0)
	return stepper
}

// NewLoop returns a loop that is closed when the test ends.
func NewLoop(tb testing.TB, cfg takt.Config) *takt.Loop {
	tb.Helper()
	loop, err := takt.New(cfg)
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, loop.Close()) })
	return loop
}

// Next returns a loop's next frame.
func Next(tb testing.TB, loop *takt.Loop) takt.Frame {
	tb.Helper()
	frame, err := loop.Next(tb.Context())
	Must(tb, err)
	return frame
}

// PlayEach runs a loop on a perfect simulated clock for a time.
func PlayEach(tb testing.TB, cfg takt.Config, length time.Duration, each func(*takt.Loop, *clock.Sim, takt.Frame)) takt.Ledger {
	tb.Helper()
	sim := clock.NewSim(clock.SimConfig{})
	cfg.Clock = sim
	loop := NewLoop(tb, cfg)
	for frame := range loop.Frames(tb.Context()) {
		each(loop, sim, frame)
		if frame.UITime >= length {
			break
		}
	}
	return loop.Ledger()
}

// Witness keeps what an observer is told.
type Witness struct {
	Frames  []takt.Frame
	Timings []takt.Timing
}

// Observe implements takt.Observer.
func (w *Witness) Observe(f takt.Frame, t takt.Timing) {
	w.Frames, w.Timings = append(w.Frames, f), append(w.Timings, t)
}

// Noise returns seeded times within ±limit.
func Noise(seed uint64, limit time.Duration) func() time.Duration {
	random := rand.New(rand.NewPCG(seed, 0))
	return func() time.Duration { return time.Duration(random.Int64N(int64(2*limit))) - limit }
}

// Oversleeping describes a clock whose sleeps end late by these times, in turn.
func Oversleeping(pattern ...time.Duration) clock.SimConfig {
	return clock.SimConfig{Oversleep: pattern}
}

// Balances reports whether a ledger's terms add up.
func Balances(l takt.Ledger) bool {
	return l.Elapsed == l.Simulated+l.Owed+l.Dropped+l.Paused+l.Adjusted
}
