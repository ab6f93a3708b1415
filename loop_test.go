package takt_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestMain(m *testing.M) {
	// The js/wasm runtime keeps a goroutine of its own for the event loop.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("runtime.handleEvent"))
}

func newLoop(tb testing.TB, cfg takt.Config) *takt.Loop {
	tb.Helper()
	loop, err := takt.New(cfg)
	simtest.Must(tb, err)
	tb.Cleanup(func() { simtest.Must(tb, loop.Close()) })
	return loop
}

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
			loop := newLoop(t, takt.Config{FrameRate: takt.Hz(30), Clock: clock.NewSim(clock.SimConfig{})})
			game := &script{failAt: failAt, err: returned}
			simtest.Equal(t, "error", loop.Run(t.Context(), game), want)
			simtest.Equal(t, "calls", strings.Join(game.calls, " "), strings.Join(order[:failAt], " "))
		}
	}
}

func TestSuppressDrawSkipsOneDraw(t *testing.T) {
	loop := newLoop(t, takt.Config{Clock: clock.NewSim(clock.SimConfig{})})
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
		loop := newLoop(t, takt.Config{TickRate: takt.Every(time.Hour)})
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
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Wait: takt.WaitEco}, oversleeping(us))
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
