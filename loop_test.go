package takt_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/internal/testkit/simulation"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

var ntsc = takt.Ratio(60000, 1001)

// The js/wasm runtime keeps a goroutine of its own for the event loop. No other stack shows gopark.
var jsEventLoop = goleak.IgnoreTopFunction("runtime.gopark")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, jsEventLoop) }

// script is a game that logs its calls, and fails at the one numbered failAt.
type script struct {
	calls  []string
	failAt int
	err    error
	onTick func(takt.Tick)
}

func (s *script) call(name string) error {
	s.calls = append(s.calls, name)
	if len(s.calls) == s.failAt {
		return s.err
	}
	return nil
}

func (s *script) Poll(takt.Frame) error { return s.call("poll") }
func (s *script) Draw(takt.Frame) error { return s.call("draw") }
func (s *script) Present() error        { return s.call("present") }

func (s *script) Update(tick takt.Tick) error {
	if s.onTick != nil {
		s.onTick(tick)
	}
	return s.call("update")
}

func TestRunCallsTheGameInOrder(t *testing.T) {
	order := []string{"poll", "update", "update", "draw", "present", "poll"}
	broken := errors.New("broken")
	for failAt := 1; failAt <= len(order); failAt++ {
		for returned, want := range map[error]error{takt.ErrStop: nil, broken: broken} {
			loop := simtest.NewLoop(t, takt.Config{FrameRate: takt.Hz(30), Clock: clock.NewSim(clock.SimConfig{})})
			game := &script{failAt: failAt, err: returned}
			simtest.Equal(t, "error", loop.Run(t.Context(), game), want)
			simtest.Equal(t, "calls", strings.Join(game.calls, " "), strings.Join(order[:failAt], " "))
		}
	}
}

func TestSuppressDrawSkipsOneDraw(t *testing.T) {
	loop := simtest.NewLoop(t, takt.Config{Clock: clock.NewSim(clock.SimConfig{})})
	game := &script{failAt: 6, err: takt.ErrStop, onTick: func(tick takt.Tick) {
		if tick.Index == 1 {
			loop.SuppressDraw()
		}
	}}
	simtest.Must(t, loop.Run(t.Context(), game))
	simtest.Equal(t, "calls", strings.Join(game.calls, " "), "poll update poll update draw present")
}

func TestEndingCutsARealSleepShort(t *testing.T) {
	for want, end := range map[error]func(*takt.Loop, context.CancelFunc){
		context.Canceled: func(_ *takt.Loop, cancel context.CancelFunc) { cancel() },
		nil:              func(loop *takt.Loop, _ context.CancelFunc) { _ = loop.Close() },
	} {
		loop := simtest.NewLoop(t, takt.Config{TickRate: takt.Every(time.Hour)})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(5*ms, func() { end(loop, cancel) })
		for range loop.Frames(ctx) {
			t.Error("a frame came")
		}
		simtest.Equal(t, "Err", loop.Err(), want)
		cancel()
	}
}

func TestClosedLoopYieldsNothing(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.OnFrame = func(takt.Frame) { simtest.Must(t, rig.Close()) }
	simtest.Equal(t, "frames", len(rig.Play(time.Second)), 1)
	simtest.Equal(t, "frames after Close", len(rig.Play(time.Second)), 0)
	simtest.Must(t, rig.Err())
}

func TestRangingAgainOwesNothing(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.Play(time.Second)
	rig.Sim.Advance(time.Hour)
	for i, frame := range rig.Play(time.Hour + 2*time.Second) {
		simtest.Equal(t, "tick", frame.LastTick, int64(61+i))
	}
	simtest.Equal(t, "dropped", rig.Ledger().DroppedTicks, 0)
}

func TestRunningTwiceAtOnceIsAnError(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.OnFrame = func(takt.Frame) {
		if err := rig.Run(t.Context(), &script{}); err == nil {
			t.Error("a second run began")
		}
	}
	simtest.Equal(t, "frames", len(rig.Play(100*ms)), 6)
	simtest.Must(t, rig.Err())
}

func TestLoopSurvivesAPanicInItsBody(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	func() {
		defer func() { simtest.Equal(t, "panicked", recover() != nil, true) }()
		for range rig.Frames(t.Context()) {
			panic("boom")
		}
	}()
	simtest.Equal(t, "next tick", rig.Play(0)[0].LastTick, 2)
}

func TestTimingAndHeadroomLeaveOutVsync(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Wait: takt.WaitEco}, simtest.Oversleeping(us))
	rig.Update, rig.Draw = 2*ms, 3*ms
	rig.Present = func() { rig.Sim.Advance(10 * ms) }
	simtest.Equal(t, "timing", rig.Play(time.Second)[1].Timing, takt.Timing{
		Ready: 37*ms + us, Deadline: 40 * ms, Start: 40*ms + us, End: 57*ms + us, Interval: 20 * ms,
		Update: 4 * ms, Draw: 3 * ms, Present: 10 * ms, Drawn: true,
	})
	simtest.Near(t, "headroom", rig.Headroom(), 0.65, 1e-6)
}

func TestOtherGoroutinesReadAndControlFreely(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100)}, clock.SimConfig{})
	ctx, cancel := context.WithCancel(t.Context())
	var readers sync.WaitGroup
	for range 3 {
		readers.Go(func() {
			for seen := int64(0); ctx.Err() == nil; runtime.Gosched() {
				frame := rig.Latest()
				if frame.Index < seen || frame.GameTime != time.Duration(frame.LastTick)*10*ms || frame.UITime != frame.Stamp {
					t.Errorf("torn or stale after frame %d: %+v", seen, frame)
					return
				}
				seen = frame.Index
				rig.Pause()
				_, _ = rig.Ledger(), rig.Headroom()
				rig.Resume()
			}
		})
	}
	rig.OnFrame = func(takt.Frame) { runtime.Gosched() }
	last := simtest.Last(rig.Play(20 * time.Second))
	cancel()
	readers.Wait()
	simtest.Equal(t, "latest", rig.Latest().Index, last.Index)
}

func TestRangingAgainWaitsOnlyForTheFrameThatWasNext(t *testing.T) {
	const interval = 20 * time.Millisecond
	for _, gap := range []time.Duration{0, 5 * time.Millisecond, 25 * time.Millisecond, time.Minute} {
		rig := simtest.New(t, takt.Config{TickRate: takt.Every(interval)}, clock.SimConfig{})
		simtest.Equal(t, "the first frame", rig.Play(0)[0].Timing.Start, interval)
		rig.Sim.Advance(gap)
		again := rig.Play(0)[0]
		simtest.Equal(t, fmt.Sprint("its start after a gap of ", gap), again.Timing.Start, interval+max(gap, interval))
		simtest.Equal(t, "its last tick", again.LastTick, 2)
	}
}

func TestLoopInASynctestBubble(t *testing.T) {
	for name, newClock := range map[string]func() clock.Clock{
		"standard": func() clock.Clock { return clock.NewStandard() },
		"default":  func() clock.Clock { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				loop, err := takt.New(takt.Config{TickRate: takt.Hz(30), Clock: newClock()})
				simtest.Must(t, err)
				time.AfterFunc(time.Second+1, func() { simtest.Must(t, loop.Close()) })
				ticks := 0
				for frame := range loop.Frames(t.Context()) {
					ticks += frame.TickCount
				}
				simtest.Equal(t, "ticks", ticks, 30)
			})
		})
	}
}

func TestLoopAbsorbsClockFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault         func(*clock.Sim)
		steps, frames int
	}{
		"a small step back": {func(s *clock.Sim) { s.Jump(1005*ms, -100*ms) }, 1, 120},
		"an hour back":      {func(s *clock.Sim) { s.Jump(1005*ms, -time.Hour) }, 1, 121},
		"suspend":           {func(s *clock.Sim) { s.Suspend(1005*ms, time.Hour) }, 0, 120},
	} {
		t.Run(name, func(t *testing.T) {
			rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
			c.fault(rig.Sim)
			frames := rig.Play(2 * time.Second)
			simtest.Equal(t, "frames", len(frames), c.frames)
			simtest.Equal(t, "ledger", rig.Ledger(),
				takt.Ledger{Elapsed: 2 * time.Second, Simulated: 2 * time.Second, Ticks: rig.Latest().LastTick, ClockSteps: int64(c.steps)})
		})
	}
}

var (
	simSeeds = flag.Uint64("seeds", 1000, "how many seeds TestSimulation runs")
	simFirst = flag.Uint64("seed", 0, "the first seed that TestSimulation runs")
)

// These seeds have found faults that none of the first hundred thousand reaches.
func TestRareSeeds(t *testing.T) {
	for _, seed := range []uint64{118529, 341812, 674419, 979106} {
		if err := simulation.Run(seed); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestSimulation(t *testing.T) {
	for seed := *simFirst; seed < *simFirst+*simSeeds; seed++ {
		if err := simulation.Run(seed); err != nil {
			t.Fatalf("%v\nreplay with: go test -run TestSimulation . -seed %d -seeds 1", err, seed)
		}
	}
}
