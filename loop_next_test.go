package takt_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

func TestNextAndFramesGiveTheSameFrames(t *testing.T) {
	var seen [2]simtest.Witness
	for way := range seen {
		sim := clock.NewSim(clock.SimConfig{Jitter: ms})
		sim.Stall(100*ms, 400*ms)
		loop := simtest.NewLoop(t, takt.Config{FrameRate: takt.Hz(144), Clock: sim, Observers: []takt.Observer{&seen[way]}})
		body := func(frame takt.Frame) bool {
			for range frame.Ticks() {
				sim.Advance(ms)
			}
			loop.EndWork()
			sim.Advance(2 * ms)
			return frame.Index < 100
		}
		if way == 0 {
			loop.Frames(t.Context())(body)
		}
		for way == 1 && body(simtest.Next(t, loop)) {
			continue
		}
		simtest.Must(t, loop.Close())
		simtest.Equal(t, "frames observed, the last included", len(seen[way].Frames), 100)
		_, err := loop.Next(t.Context())
		simtest.Equal(t, "Next after Close", err, takt.ErrClosed)
	}
	simtest.Equal(t, "the same", slices.Equal(seen[0].Frames, seen[1].Frames) && slices.Equal(seen[0].Timings, seen[1].Timings), true)
}

func TestNextWorksFromAnyGoroutineAndOnLockedThreads(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(500)})
	for k := range int64(10) {
		var caller sync.WaitGroup
		caller.Go(func() {
			if k%2 == 0 {
				runtime.LockOSThread()
				defer runtime.UnlockOSThread()
			}
			if frame, err := loop.Next(t.Context()); err != nil || frame.Index != k+1 {
				t.Errorf("call %d gave frame %d, %v", k+1, frame.Index, err)
			}
		})
		caller.Wait()
	}
}

func TestACancelledNextLosesNoTick(t *testing.T) {
	sim, seen := clock.NewSim(clock.SimConfig{}), new(simtest.Witness)
	loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Hz(100), Clock: sim, Observers: []takt.Observer{seen}})
	simtest.Next(t, loop)
	ctx, cancel := context.WithCancel(t.Context())
	sim.At(15*ms, func() { cancel(); sim.Wake() })
	_, err := loop.Next(ctx)
	simtest.Equal(t, "error", err, context.Canceled)
	sim.Advance(35 * ms)
	simtest.Equal(t, "ticks", simtest.Next(t, loop).TickCount, 4)
	simtest.Equal(t, "frames observed", len(seen.Frames), 1)
}

func TestEachContextCutsARealNextShort(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Every(time.Hour)})
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 2*ms)
		_, err := loop.Next(ctx)
		simtest.Equal(t, "error", err, context.DeadlineExceeded)
		cancel()
	}
	time.AfterFunc(2*ms, func() { _ = loop.Close() })
	_, err := loop.Next(t.Context())
	simtest.Equal(t, "error", err, takt.ErrClosed)
}

func TestNextInsideARangeIsAnError(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.OnFrame = func(takt.Frame) {
		if _, err := rig.Next(t.Context()); err == nil {
			t.Error("Next made a frame")
		}
	}
	simtest.Equal(t, "frames", len(rig.Play(100*ms)), 6)
}

// meddler is a clock, a display, an observer and a context that all call back into the loop.
type meddler struct {
	*clock.Sim
	context.Context
	meddle func()
}

func (m *meddler) Now() time.Duration              { m.meddle(); return m.Sim.Now() }
func (m *meddler) Wake()                           { m.meddle(); m.Sim.Wake() }
func (m *meddler) Err() error                      { m.meddle(); return nil }
func (m *meddler) Observe(takt.Frame, takt.Timing) { m.meddle() }

func (m *meddler) Refresh(time.Duration) (takt.Refresh, bool) {
	m.meddle()
	return takt.Refresh{}, false
}

// A failure is a deadlock.
func TestNoUsersCodeRunsUnderTheLock(t *testing.T) {
	m := &meddler{Sim: clock.NewSim(clock.SimConfig{}), Context: context.Background()}
	loop := simtest.NewLoop(t, takt.Config{Clock: m, Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: m}})
	m.meddle = func() { loop.Ledger() }
	m.At(20*ms, loop.Pause)
	m.At(40*ms, func() { simtest.Must(t, loop.Close()) })
	for range loop.Frames(m) {
		continue
	}
	simtest.Equal(t, "frames", loop.Latest().Index, 2)
}

func TestAPanicInTheDisplaySurfaces(t *testing.T) {
	display := &meddler{meddle: func() { panic("boom") }}
	rig := simtest.New(t, takt.Config{Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: display}}, clock.SimConfig{})
	defer func() {
		simtest.Equal(t, "the panic surfaced", recover() == "boom", true)
		simtest.Must(t, rig.Close())
	}()
	rig.Play(time.Second)
}

func TestHeadroomFollowsHowOftenTicksAreAskedFor(t *testing.T) {
	for name, c := range map[string]struct {
		cfg    takt.Config
		scale  float64
		update time.Duration
		want   float64
	}{
		"fast-forward":  {takt.Config{}, 4, 8 * ms, -0.92},
		"slow motion":   {takt.Config{}, 0.5, 8 * ms, 0.76},
		"variable":      {takt.Config{Policy: takt.Variable, FrameRate: takt.Hz(240)}, 3, 5 * ms, -0.2},
		"one per frame": {takt.Config{Policy: takt.OnePerFrame, FrameRate: takt.Hz(240)}, 2, 5 * ms, -1.4},
	} {
		monitor, err := stats.New(stats.Config{IgnoreGC: true})
		simtest.Must(t, err)
		c.cfg.Observers = []takt.Observer{monitor}
		rig := simtest.New(t, c.cfg, clock.SimConfig{})
		rig.Update = c.update
		simtest.Must(t, rig.SetScale(c.scale))
		rig.Play(5 * time.Second)
		simtest.Near(t, name+": the loop's", rig.Headroom(), c.want, 1e-6)
		simtest.Near(t, name+": the monitor's", monitor.Total().Headroom, c.want, 1e-6)
	}
}

func TestQueuedTicksGoOnAsSoonAsAFreezeEnds(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(30), FrameRate: takt.Hz(1), Policy: takt.Queue, Clock: sim})
	simtest.Must(t, err)
	var ran []time.Duration
	for frame := range loop.Frames(t.Context()) {
		if frame.TickCount > 0 {
			ran = append(ran, frame.Stamp)
		}
		if frame.Index == 3 {
			simtest.Must(t, loop.Freeze(25*ms))
		}
		if len(ran) == 4 {
			break
		}
	}
	simtest.Near(t, "the tick after the freeze", ran[3], ran[2]+25*ms, time.Microsecond)
}
