package engine_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

var ntsc = takt.Ratio(60000, 1001)

func TestNoDrift(t *testing.T) {
	for _, c := range []struct {
		ticks, frames takt.Rate
		length        time.Duration
		want          int64
	}{
		{takt.Hz(60), takt.Hz(30), time.Hour, 216_000},
		{takt.Hz(60), takt.Hz(60), time.Hour, 216_000},
		{takt.Hz(60), takt.Hz(144), time.Hour, 216_000},
		{ntsc, takt.Hz(60), 1001 * time.Second, 60_000},
	} {
		t.Run(fmt.Sprint(c.ticks, " at ", c.frames), func(t *testing.T) {
			stepper := simtest.Started(t, takt.Config{TickRate: c.ticks})
			var frame takt.Frame
			var ticks int64
			for k := range c.frames.Ticks(c.length) {
				frame = stepper.Advance(c.frames.Duration(k + 1))
				ticks += int64(frame.TickCount)
			}
			simtest.Equal(t, "ticks", ticks, c.want)
			simtest.Equal(t, "game time", frame.GameTime, c.length)
			simtest.Equal(t, "ledger", stepper.Ledger(), takt.Ledger{Elapsed: c.length, Simulated: c.length, Ticks: frame.LastTick})
		})
	}
}

func TestTenYearsUp(t *testing.T) {
	const block, blocks = 1001 * time.Second, 315_270 // just over ten years
	stepper := simtest.Started(t, takt.Config{TickRate: ntsc, MaxBacklog: takt.NoBacklogLimit})
	for k := range time.Duration(blocks) {
		stepper.Advance((k + 1) * block)
	}
	for k := int64(1); k <= 1000; k++ {
		frame := stepper.Advance(blocks*block + ntsc.Duration(k))
		want := takt.Tick{Index: blocks*60_000 + k, Time: frame.Stamp, Delta: 16_683_333}
		if got := slices.Collect(frame.Ticks()); !slices.Equal(got, []takt.Tick{want}) {
			t.Fatalf("ticks = %v, want %v", got, want)
		}
	}
	simtest.Equal(t, "adjusted", stepper.Ledger().Adjusted, 0)
}

func TestLongGapDropsAndReports(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	frame := stepper.Advance(8 * time.Hour)
	simtest.Equal(t, "ticks", frame.TickCount, 15)
	simtest.Equal(t, "dropped", frame.DroppedTicks, 1_727_985)
	simtest.Equal(t, "dropped time", stepper.Ledger().Dropped, 8*time.Hour-250*ms)
	simtest.Equal(t, "next frame", stepper.Advance(8*time.Hour+takt.Hz(60).Duration(1)).TickCount, 1)
}

func TestOverloadStaysBounded(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	var dropped int64
	for now := 20 * ms; now < time.Minute; {
		frame := stepper.Advance(now)
		if frame.TickCount > 15 || stepper.Ledger().Owed > 17*ms {
			t.Fatalf("at %v: %d ticks, ledger %+v", now, frame.TickCount, stepper.Ledger())
		}
		dropped += frame.DroppedTicks
		now += max(time.Duration(frame.TickCount)*20*ms, ms)
	}
	simtest.Near(t, "dropped: 10 a second once the limit is reached", dropped, 590, 15)
	simtest.Equal(t, "ledger's count", stepper.Ledger().DroppedTicks, dropped)
}

func TestBacklogLimitIsRealTime(t *testing.T) {
	for name, c := range map[string]struct {
		cfg         takt.Config
		scale       float64
		frames      takt.Rate
		least, most int
		total       int64
	}{
		"fast ticks":   {takt.Config{TickRate: takt.Hz(1000)}, 1, takt.Hz(60), 16, 17, 10_000},
		"slow ticks":   {takt.Config{TickRate: takt.Hz(1)}, 1, takt.Hz(60), 0, 1, 10},
		"slow frames":  {takt.Config{TickRate: takt.Hz(7), FrameRate: takt.Hz(2)}, 1, takt.Hz(2), 3, 4, 70},
		"fast-forward": {takt.Config{}, 50, takt.Hz(60), 50, 50, 30_000},
	} {
		t.Run(name, func(t *testing.T) {
			stepper := simtest.Started(t, c.cfg)
			simtest.Must(t, stepper.SetScale(c.scale))
			var frame takt.Frame
			for k := range c.frames.Ticks(10 * time.Second) {
				frame = stepper.Advance(c.frames.Duration(k + 1))
				if frame.TickCount < c.least || frame.TickCount > c.most || frame.DroppedTicks != 0 {
					t.Fatalf("frame %d: %d ticks, %d dropped", frame.Index, frame.TickCount, frame.DroppedTicks)
				}
			}
			simtest.Equal(t, "ticks", frame.LastTick, c.total)
		})
	}
}

func TestSmallStepBackIsHeld(t *testing.T) {
	stepper, err := takt.NewStepper(takt.Config{})
	simtest.Must(t, err)
	stepper.Advance(100 * ms)
	for _, c := range [][2]time.Duration{{116, 16}, {110, 0}, {112, 0}, {132, 16}} {
		simtest.Equal(t, "delta", stepper.Advance(c[0]*ms).Delta, c[1]*ms)
	}
	simtest.Equal(t, "steps", stepper.Ledger().ClockSteps, 1)
}

func TestLargeStepBackReanchors(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{})
	stepper.Advance(100 * ms)
	frame := stepper.Advance(-time.Hour)
	simtest.Equal(t, "delta", frame.Delta, 0)
	simtest.Equal(t, "ticks", frame.TickCount, 0)
	for k := range int64(60) {
		simtest.Equal(t, "ticks", stepper.Advance(-time.Hour+takt.Hz(60).Duration(k+1)).TickCount, 1)
	}
	simtest.Equal(t, "steps", stepper.Ledger().ClockSteps, 1)
}

func TestExtremeStampsAreAbsorbed(t *testing.T) {
	stamps := []time.Duration{math.MinInt64, math.MaxInt64, 0, math.MaxInt64, math.MinInt64, 1, 2}
	for policy := takt.CatchUp; policy <= takt.Variable; policy++ {
		for _, scale := range []float64{0, 1e-9, 1, 1e6} {
			for _, limit := range []time.Duration{0, takt.NoBacklogLimit} {
				stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(1e6), Policy: policy, MaxBacklog: limit})
				simtest.Must(t, stepper.SetScale(scale))
				for _, stamp := range stamps {
					f := stepper.Advance(stamp)
					if min(f.Delta, f.SmoothDelta, f.GameTime, f.UITime) < 0 || f.TickCount < 0 || f.DroppedTicks < 0 || f.Alpha >= 1 {
						t.Fatalf("%v at scale %v: %+v", policy, scale, f)
					}
				}
			}
		}
	}
}

func TestSavedGameGoesOnAsIfNeverSaved(t *testing.T) {
	rate := takt.Hz(60)
	for _, saved := range []takt.Tick{{Index: 1000}, {Index: 1000, Time: rate.Duration(1000)}} {
		for tick := range simtest.Started(t, takt.Config{SavedTick: saved}).Advance(100 * ms).Ticks() {
			simtest.Equal(t, "time", tick.Time, rate.Duration(tick.Index))
		}
	}
	frame := simtest.Started(t, takt.Config{SavedTick: takt.Tick{Index: 7, Time: time.Hour}}).Advance(100 * ms)
	simtest.Equal(t, "tick", frame.LastTick, 13)
	simtest.Equal(t, "time after another rate", frame.GameTime, time.Hour+100*ms)
}

func TestQueueRunsOneTickAFrame(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.Queue})
	for owed := int64(4); owed >= 0; owed-- {
		frame := stepper.Advance(50 * ms)
		simtest.Equal(t, "ticks", frame.TickCount, 1)
		simtest.Equal(t, "owed", frame.OwedTicks, owed)
		simtest.Equal(t, "input skipped", frame.SkipInput, false)
	}
	next, _ := stepper.NextTick()
	simtest.Equal(t, "next tick", next, 60*ms)
}

func TestOnePerFrameIgnoresTheClock(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.OnePerFrame})
	simtest.Equal(t, "short frame", stepper.Advance(ms).TickCount, 1)
	simtest.Equal(t, "long frame", stepper.Advance(time.Second).TickCount, 1)
	simtest.Equal(t, "ledger", stepper.Ledger(), takt.Ledger{Elapsed: time.Second, Simulated: 20 * ms, Adjusted: 980 * ms, Ticks: 2})
	simtest.Must(t, stepper.SetScale(0.5))
	simtest.Equal(t, "alpha at half speed", stepper.Advance(2*time.Second).Alpha, 0.5)
	simtest.Equal(t, "second frame at half speed", stepper.Advance(3*time.Second).TickCount, 1)
}

func TestVariableStepsByTheFrame(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.Variable})
	only := func(f takt.Frame) takt.Tick {
		simtest.Equal(t, "ticks", f.TickCount, 1)
		return slices.Collect(f.Ticks())[0]
	}
	simtest.Equal(t, "step", only(stepper.Advance(7*ms)), takt.Tick{Index: 1, Time: 7 * ms, Delta: 7 * ms})
	simtest.Equal(t, "no time, no tick", stepper.Advance(7*ms).TickCount, 0)
	simtest.Must(t, stepper.SetScale(2))
	simtest.Equal(t, "cut step", only(stepper.Advance(1007*ms)), takt.Tick{Index: 2, Time: 507 * ms, Delta: 500 * ms})
	simtest.Equal(t, "ledger", stepper.Ledger(),
		takt.Ledger{Elapsed: 1007 * ms, Simulated: 507 * ms, Dropped: 1500 * ms, Adjusted: -time.Second, Ticks: 2, DroppedTicks: 150})
}

func TestTicksBeyondTheLargestInt32AreDropped(t *testing.T) {
	for _, backlog := range []time.Duration{takt.NoBacklogLimit, 24 * time.Hour} {
		stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(1_000_000), MaxBacklog: backlog})
		simtest.Must(t, err)
		stepper.Advance(0)
		frame := stepper.Advance(time.Hour)
		simtest.Equal(t, "ticks", frame.TickCount, math.MaxInt32)
		simtest.Equal(t, "dropped", frame.DroppedTicks, 3_600_000_000-math.MaxInt32)
	}
}

func TestGameTimeStopsAtTheLongestDurationAndTicksGoOn(t *testing.T) {
	stepper, err := takt.NewStepper(takt.Config{TickRate: takt.Hz(1)})
	simtest.Must(t, err)
	simtest.Must(t, stepper.SetScale(1_000_000))
	const frameLength, ticksInAFrame = 250 * time.Millisecond, 250_000
	var frame takt.Frame
	for now := time.Duration(0); frame.GameTime < math.MaxInt64; now += frameLength {
		frame = stepper.Advance(now)
	}
	simtest.Equal(t, "the real time taken", frame.Stamp.Round(time.Minute), 154*time.Minute)

	next := stepper.Advance(frame.Stamp + frameLength)
	simtest.Equal(t, "the last tick", next.LastTick, frame.LastTick+ticksInAFrame)
	for _, f := range []takt.Frame{frame, next} {
		for tick := range f.Ticks() {
			if want := takt.Hz(1).Duration(tick.Index); tick.Time != want || tick.Delta != time.Second {
				t.Fatalf("%+v; want a second's step to %v", tick, want)
			}
		}
	}
}

func TestTheLedgerCountsTicksFromTheSavedOne(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{SavedTick: takt.Tick{Index: 500, Time: time.Hour}})
	stepper.Advance(100 * ms)
	simtest.Equal(t, "ledger", stepper.Ledger(), takt.Ledger{Elapsed: 100 * ms, Simulated: 100 * ms, Ticks: 6})
}
