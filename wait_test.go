package takt_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

func oversleeping(pattern ...time.Duration) clock.SimConfig {
	return clock.SimConfig{Oversleep: pattern}
}

func TestLateWakesDoNotMoveTheGrid(t *testing.T) {
	for _, cfg := range []takt.Config{{Wait: takt.WaitEco}, {Pacing: takt.PaceServer}} {
		cfg.TickRate = takt.Hz(20)
		frames := simtest.New(t, cfg, oversleeping(ms)).Play(time.Hour)
		simtest.Equal(t, "frames", len(frames), 72_000)
		for _, frame := range frames {
			if frame.TickCount != 1 || frame.Timing.Spin != 0 || frame.Timing.Start != time.Duration(frame.Index)*50*ms+ms {
				t.Fatalf("%+v", frame)
			}
		}
	}
}

func TestPreciseWaitLearnsItsMargin(t *testing.T) {
	cfg := takt.Config{FrameRate: takt.Hz(144), Wait: takt.WaitPrecise}
	frames := simtest.New(t, cfg, oversleeping(100*us, 900*us, 300*us, 1400*us)).Play(10 * time.Second)
	for i := 20; i < len(frames); i++ {
		simtest.Near(t, "interval", frames[i].Timing.Start-frames[i-1].Timing.Start, 6_944_444, 1)
	}
}

func TestOneBadWakeDoesNotWidenTheMargin(t *testing.T) {
	for _, wait := range []takt.Wait{takt.WaitBalanced, takt.WaitPrecise} {
		for outlier := 400; outlier < 404; outlier++ { // whichever sleep of a frame it hits
			pattern := make([]time.Duration, 5000)
			for i := range pattern {
				pattern[i] = 100 * us
			}
			pattern[outlier] = 12 * ms
			frames := simtest.New(t, takt.Config{Wait: wait}, oversleeping(pattern...)).Play(12 * time.Second)

			normal, hit := frames[100].Timing.Spin, 0
			for i, frame := range frames {
				if frame.Timing.Start-frame.Timing.Deadline > 10*ms {
					hit = i
				}
			}
			if hit <= 100 {
				t.Fatal("the outlier made no frame late")
			}
			for _, frame := range frames[hit+1:] {
				simtest.Equal(t, "lateness", frame.Timing.Start, frame.Timing.Deadline)
				simtest.Near(t, fmt.Sprint(wait, " spin"), frame.Timing.Spin, normal, 50*us)
			}
		}
	}
}

func TestBalancedWaitKeepsToItsBudget(t *testing.T) {
	for _, hz := range []int{60, 240, 1000} {
		rig := simtest.New(t, takt.Config{TickRate: takt.Hz(hz)}, clock.SimConfig{Jitter: 3 * ms})
		var spin time.Duration
		for _, frame := range rig.Play(10 * time.Second) {
			spin += frame.Timing.Spin
		}
		if spin > 10*time.Second/20 {
			t.Errorf("%d Hz: spun for %v of 10s", hz, spin)
		}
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

func TestHealthyLoopIsNeverRunningSlowly(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(10), Wait: takt.WaitEco}, oversleeping(us))
	rig.Update = ms
	for _, frame := range rig.Play(10 * time.Minute) {
		simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
	}
}

func TestOneHitchIsNotRunningSlowly(t *testing.T) {
	for policy := takt.CatchUp; policy <= takt.Variable; policy++ {
		rig := simtest.New(t, takt.Config{Policy: policy}, clock.SimConfig{})
		rig.Update = 2 * ms
		rig.Sim.Stall(time.Second, 3*time.Second)
		for _, frame := range rig.Play(6 * time.Second) {
			simtest.Equal(t, "running slowly", frame.RunningSlowly, false)
		}
	}
}

func TestRunningSlowlyClearsAfterTheSameDelay(t *testing.T) {
	for _, policy := range []takt.Policy{takt.CatchUp, takt.Queue, takt.OnePerFrame} {
		for _, overload := range []time.Duration{time.Second, 10 * time.Second, 30 * time.Second} {
			rig := simtest.New(t, takt.Config{Policy: policy}, clock.SimConfig{})
			rig.Update = 25 * ms
			var recovered time.Duration
			rig.OnFrame = func(frame takt.Frame) {
				if frame.Stamp >= overload && recovered == 0 {
					simtest.Equal(t, "running slowly under overload", frame.RunningSlowly, true)
					recovered, rig.Update = frame.Stamp, 0
				}
			}
			var lastSlow time.Duration
			for _, frame := range rig.Play(overload + 3*time.Second) {
				if frame.RunningSlowly {
					lastSlow = frame.Stamp
				}
			}
			simtest.Near(t, "delay", lastSlow-recovered, 490*ms, 11*ms)
		}
	}
}

func TestCatchUpLimitSpacesTicks(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceServer} {
		for _, policy := range []takt.Policy{takt.CatchUp, takt.Queue} {
			cfg := takt.Config{TickRate: takt.Hz(20), MaxBacklog: 5 * time.Second, MaxCatchUp: 1.25, Pacing: pacing, Policy: policy}
			rig := simtest.New(t, cfg, clock.SimConfig{})
			rig.Update = 10 * ms
			rig.Sim.Stall(1020*ms, 2030*ms) // 41 fall due: one runs, 40 are owed
			var previous, level time.Duration
			for _, frame := range rig.Play(15 * time.Second) {
				for _, start := range frame.TickStarts {
					if start-previous < 40*ms {
						t.Fatalf("%v %v: ticks at %v and %v", pacing, policy, previous, start)
					}
					previous = start
					if start > time.Duration(frame.LastTick)*50*ms {
						level = start + 40*ms
					}
				}
			}
			simtest.Equal(t, "level after", level-3050*ms, 8*time.Second)
			simtest.Equal(t, "dropped", rig.Ledger().DroppedTicks, 0)
		}
	}
}

func TestStallIsFollowedByNoBurstOfFrames(t *testing.T) {
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	rig.Sim.Stall(1005*ms, 200*ms)
	frames := rig.Play(2 * time.Second)
	simtest.Equal(t, "ticks after the stall", frames[60].TickCount, 12)
	for _, frame := range frames[61:] {
		simtest.Equal(t, "ticks", frame.TickCount, 1)
		simtest.Equal(t, "start", frame.Timing.Start, takt.Hz(60).Duration(frame.LastTick))
	}
}

func TestQueueDrainsWithoutWaiting(t *testing.T) {
	rig := simtest.New(t, takt.Config{Policy: takt.Queue}, clock.SimConfig{})
	rig.Update = ms
	rig.Sim.Stall(1005*ms, 100*ms)
	frames := rig.Play(2 * time.Second)
	for i, frame := range frames[60:66] {
		simtest.Equal(t, "start", frame.Timing.Start, 1105*ms+time.Duration(i)*ms)
	}
	simtest.Equal(t, "frames", len(frames), 120)
	simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, 120)
}

func TestServerWakesForEachTickAtAnyScale(t *testing.T) {
	rig := simtest.New(t, takt.Config{TickRate: takt.Hz(20), Pacing: takt.PaceServer}, clock.SimConfig{})
	simtest.Must(t, rig.SetScale(1.25))
	for _, frame := range rig.Play(time.Second) {
		simtest.Equal(t, "start", frame.TickStarts[0], time.Duration(frame.Index)*40*ms)
		simtest.Equal(t, "drawn", frame.Timing.Drawn, false)
	}
}

func TestUncappedDoesNotWait(t *testing.T) {
	rig := simtest.New(t, takt.Config{Pacing: takt.PaceUncapped}, clock.SimConfig{Jitter: ms})
	rig.Draw = 2 * ms
	frames := rig.Play(time.Second)
	simtest.Equal(t, "frames", len(frames), 501)
	simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, 60)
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
				takt.Ledger{Elapsed: 2 * time.Second, Simulated: 2 * time.Second, ClockSteps: int64(c.steps)})
		})
	}
}

func TestLateStartSurvivesWakesThatAreAlwaysLate(t *testing.T) {
	sim := clock.NewSim(oversleeping(20 * ms))
	display := simdisplay.New(sim, takt.Hz(144), 0)
	cfg := takt.Config{Wait: takt.WaitEco, Pacing: takt.PaceVblank, Vblank: takt.VblankConfig{Display: display, LateStart: true}}
	last := simtest.Last(simtest.On(t, cfg, sim).Play(time.Second))
	simtest.Equal(t, "ticks", last.LastTick, takt.Hz(60).Ticks(last.Stamp))
}

func TestCoarseClockKeepsOneTickAFrame(t *testing.T) {
	frames := simtest.New(t, takt.Config{}, clock.SimConfig{Resolution: 15625 * us}).Play(time.Minute)
	simtest.Equal(t, "frames", len(frames), 3600)
	for _, frame := range frames {
		simtest.Equal(t, "ticks", frame.TickCount, 1)
	}
}
