// Package simtest runs loops on the simulated clock, for the project's tests.
package simtest

import (
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// Rig is a loop, its clock, and a game with fixed costs.
type Rig struct {
	*takt.Loop
	Sim *clock.Sim
	// Update is the cost of a tick, and Draw that of a draw.
	Update, Draw time.Duration
	// Present, if set, is called after each draw.
	Present func()
	// OnFrame, if set, is called at the start of each frame.
	OnFrame func(takt.Frame)

	tb     testing.TB
	played []Played
}

// Played is one frame as it went.
type Played struct {
	takt.Frame
	Timing     takt.Timing
	TickStarts []time.Duration
}

// New returns a rig that is closed when the test ends.
func New(tb testing.TB, cfg takt.Config, faults clock.SimConfig) *Rig {
	tb.Helper()
	return On(tb, cfg, clock.NewSim(faults))
}

// On is New for a clock that the caller has made.
func On(tb testing.TB, cfg takt.Config, sim *clock.Sim) *Rig {
	tb.Helper()
	r := &Rig{Sim: sim, tb: tb}
	cfg.Clock, cfg.Observers = sim, append(cfg.Observers, r)
	r.Loop = NewLoop(tb, cfg)
	return r
}

// Observe implements takt.Observer.
func (r *Rig) Observe(frame takt.Frame, timing takt.Timing) {
	last := &r.played[len(r.played)-1]
	last.Frame, last.Timing = frame, timing // an ended frame has no pointer to its loop, so it can be compared
}

// Play runs the loop until its UI clock reaches end, and returns the frames.
func (r *Rig) Play(end time.Duration) []Played {
	r.played = nil
	for frame := range r.Frames(r.tb.Context()) {
		if r.OnFrame != nil {
			r.OnFrame(frame)
		}
		played := Played{Frame: frame}
		for range frame.Ticks() {
			played.TickStarts = append(played.TickStarts, r.Sim.Now())
			r.Sim.Advance(r.Update)
		}
		r.played = append(r.played, played)
		if !frame.SkipDraw {
			r.Sim.Advance(r.Draw)
			r.EndWork()
			if r.Present != nil {
				r.Present()
			}
		}
		if frame.UITime >= end {
			break
		}
	}
	return r.played
}

// Last returns the last of the frames.
func Last(frames []Played) Played { return frames[len(frames)-1] }

// Failer is what a testing.TB and a rapid.T have in common.
type Failer interface {
	Helper()
	Fatal(...any)
}

// Must ends the test on an error.
func Must(tb Failer, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Equal ends the test unless got is want.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s = %v, want %v", what, got, want)
	}
}

// Allocations counts what a function allocates in its second call. Now and then the runtime adds one of
// its own, so this is the least of several tries. Each calls prepare for a function with fresh state.
func Allocations(prepare func() func()) int {
	least := math.MaxInt
	for try := 0; try < 5 && least > 0; try++ {
		least = min(least, int(testing.AllocsPerRun(1, prepare())))
	}
	return least
}

// Near ends the test unless got is within tolerance of want.
func Near[T ~int | ~int64 | ~float64](tb testing.TB, what string, got, want, tolerance T) {
	tb.Helper()
	if near := got >= want-tolerance && got <= want+tolerance; !near { // so that NaN fails
		tb.Fatalf("%s = %v, want %v ± %v", what, got, want, tolerance)
	}
}

// Sweep returns the cases of a long simulation: all, or under -short only the first. The race detector
// makes a simulation twenty times as slow, and more cases on one goroutine give it nothing more to find.
func Sweep[T any](cases ...T) []T {
	if testing.Short() {
		return cases[:1]
	}
	return cases
}

// Seeds is Sweep for a number of seeds.
func Seeds(n uint64) uint64 {
	if testing.Short() {
		return 1
	}
	return n
}

// SkipWithoutStacks skips a test that needs a loop's stacks.
func SkipWithoutStacks(tb testing.TB) {
	if runtime.GOARCH == "wasm" {
		tb.Skip("there are no stacks in WebAssembly")
	}
}
