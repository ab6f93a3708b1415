package takt_test

import (
	"fmt"
	"math"
	"math/rand/v2"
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

// started returns a stepper whose origin is zero.
func started(tb testing.TB, cfg takt.Config) *takt.Stepper {
	tb.Helper()
	stepper, err := takt.NewStepper(cfg)
	simtest.Must(tb, err)
	stepper.Advance(0)
	return stepper
}

// noise returns seeded times within ±limit.
func noise(seed uint64, limit time.Duration) func() time.Duration {
	random := rand.New(rand.NewPCG(seed, 0))
	return func() time.Duration { return time.Duration(random.Int64N(int64(2*limit))) - limit }
}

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
			stepper := started(t, takt.Config{TickRate: c.ticks})
			var frame takt.Frame
			var ticks int64
			for k := range c.frames.Ticks(c.length) {
				frame = stepper.Advance(c.frames.Duration(k + 1))
				ticks += int64(frame.TickCount)
			}
			simtest.Equal(t, "ticks", ticks, c.want)
			simtest.Equal(t, "game time", frame.GameTime, c.length)
			simtest.Equal(t, "ledger", stepper.Ledger(), takt.Ledger{Elapsed: c.length, Simulated: c.length})
		})
	}
}

func TestTenYearsUp(t *testing.T) {
	const block, blocks = 1001 * time.Second, 315_270 // just over ten years
	stepper := started(t, takt.Config{TickRate: ntsc, MaxBacklog: takt.NoBacklogLimit})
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
	stepper := started(t, takt.Config{})
	frame := stepper.Advance(8 * time.Hour)
	simtest.Equal(t, "ticks", frame.TickCount, 15)
	simtest.Equal(t, "dropped", frame.DroppedTicks, 1_727_985)
	simtest.Equal(t, "dropped time", stepper.Ledger().Dropped, 8*time.Hour-250*ms)
	simtest.Equal(t, "next frame", stepper.Advance(8*time.Hour+takt.Hz(60).Duration(1)).TickCount, 1)
}

func TestOverloadStaysBounded(t *testing.T) {
	stepper := started(t, takt.Config{})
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
			stepper := started(t, c.cfg)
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

func TestAlternatingNoiseKeepsOneTickAFrame(t *testing.T) {
	for _, sign := range []time.Duration{1, -1} {
		for _, phase := range []time.Duration{0, 300 * us, 500 * us, 8333 * us, 16400 * us} {
			stepper := started(t, takt.Config{})
			for k := int64(1); k < 2000; k++ {
				sign = -sign
				frame := stepper.Advance(phase + takt.Hz(60).Duration(k) + sign*500*us)
				if k > 10 && frame.TickCount != 1 {
					t.Fatalf("phase %v: frame %d ran %d ticks", phase, k, frame.TickCount)
				}
			}
		}
	}
}

func TestNearlyEqualRatesSlipOnlyAsOftenAsTheyMust(t *testing.T) {
	for name, c := range map[string]struct {
		frames      takt.Rate
		slip, never int // ticks in a frame
		total       int64
	}{
		"slower display": {ntsc, 2, 0, 10_010},
		"faster display": {takt.Ratio(60060, 1000), 0, 2, 9_990},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(10) {
				stepper, jitter := started(t, takt.Config{}), noise(seed, 500*us)
				var frame takt.Frame
				var counts [3]int
				for k := int64(1); k <= 10_000; k++ {
					frame = stepper.Advance(c.frames.Duration(k) + jitter())
					if k > 10 {
						counts[frame.TickCount]++
					}
				}
				simtest.Near(t, "ticks", frame.LastTick, c.total, 1)
				simtest.Equal(t, "slips the wrong way", counts[c.never], 0)
				simtest.Near(t, "slips", counts[c.slip], 10, 1)
			}
		})
	}
}

func TestNoiseKeepsThePatternAtMultiples(t *testing.T) {
	for frames, pattern := range map[int][]int{30: {2}, 120: {0, 1}, 240: {0, 0, 0, 1}} {
		stepper, jitter := started(t, takt.Config{}), noise(1, 500*us)
		var counts []int
		for k := range int64(3000) {
			counts = append(counts, stepper.Advance(takt.Hz(frames).Duration(k+1)+jitter()).TickCount)
		}
		if want := slices.Repeat(pattern, 2900/len(pattern)); !slices.Equal(counts[100:], want) {
			t.Errorf("%d frames a second: the pattern is not %v", frames, pattern)
		}
	}
}

func TestKeepJitterRunsNoTickEarly(t *testing.T) {
	stepper, jitter := started(t, takt.Config{KeepJitter: true}), noise(1, 500*us)
	for k := range int64(1000) {
		frame := stepper.Advance(takt.Hz(60).Duration(k+1) + jitter())
		simtest.Equal(t, "ticks", frame.LastTick, takt.Hz(60).Ticks(frame.Stamp))
	}
}

func TestAlphaRisesEvenly(t *testing.T) {
	stepper := started(t, takt.Config{TickRate: takt.Hz(35)})
	var position float64
	for k := range int64(8000) {
		frame := stepper.Advance(takt.Hz(400).Duration(k + 1))
		if frame.Alpha < 0 || frame.Alpha >= 1 {
			t.Fatalf("alpha = %v", frame.Alpha)
		}
		next := float64(frame.LastTick) + frame.Alpha
		simtest.Near(t, "rise", next-position, 0.0875, 1e-9)
		position = next
	}
}

func TestSmoothDelta(t *testing.T) {
	const missed = 400
	for seed := range uint64(200) {
		stepper, jitter := started(t, takt.Config{}), noise(seed, 2*ms)
		var sum time.Duration
		for k := int64(1); k < 800; k++ {
			want := takt.Hz(60).Interval()
			if k == missed {
				k, want = k+1, 2*want
			}
			frame := stepper.Advance(takt.Hz(60).Duration(k) + jitter())
			sum += frame.SmoothDelta
			if k > 120 {
				simtest.Near(t, fmt.Sprint("seed ", seed, " frame ", k), frame.SmoothDelta, want, 200*us)
			}
			simtest.Near(t, "sum", sum, frame.UITime, 16*ms)
		}
	}
}

func TestSmoothDeltaFollowsANewFrameRate(t *testing.T) {
	stepper := started(t, takt.Config{})
	var now time.Duration
	for _, hz := range []int{60, 144, 60, 50, 58, 30, 1000, 24} {
		interval := takt.Hz(hz).Interval()
		for k := range 200 {
			now += interval
			if frame := stepper.Advance(now); k > 40 {
				simtest.Near(t, fmt.Sprint(hz, " Hz, frame ", k), frame.SmoothDelta, interval, interval/50)
			}
		}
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
	stepper := started(t, takt.Config{})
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
				stepper := started(t, takt.Config{TickRate: takt.Hz(1e6), Policy: policy, MaxBacklog: limit})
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

func TestTicksAreSpentWhetherOrNotTheyAreRanged(t *testing.T) {
	stepper := started(t, takt.Config{TickRate: takt.Hz(100)})
	first := stepper.Advance(30 * ms)
	second := stepper.Advance(40 * ms)
	simtest.Equal(t, "next tick", slices.Collect(second.Ticks())[0], takt.Tick{Index: 4, Time: 40 * ms, Delta: 10 * ms})
	simtest.Equal(t, "an old frame's tick", slices.Collect(first.Ticks())[1], takt.Tick{Index: 2, Time: 20 * ms, Delta: 10 * ms})
}

func TestSavedGameGoesOnAsIfNeverSaved(t *testing.T) {
	rate := takt.Hz(60)
	for _, saved := range []takt.Tick{{Index: 1000}, {Index: 1000, Time: rate.Duration(1000)}} {
		for tick := range started(t, takt.Config{SavedTick: saved}).Advance(100 * ms).Ticks() {
			simtest.Equal(t, "time", tick.Time, rate.Duration(tick.Index))
		}
	}
	frame := started(t, takt.Config{SavedTick: takt.Tick{Index: 7, Time: time.Hour}}).Advance(100 * ms)
	simtest.Equal(t, "tick", frame.LastTick, 13)
	simtest.Equal(t, "time after another rate", frame.GameTime, time.Hour+100*ms)
}

func TestDue(t *testing.T) {
	stepper := started(t, takt.Config{TickRate: takt.Hz(100)})
	simtest.Must(t, stepper.SetScale(0.5))
	frame := stepper.Advance(75 * ms)
	simtest.Equal(t, "ticks", frame.TickCount, 3)
	for tick := range frame.Ticks() {
		simtest.Equal(t, "due", frame.Due(tick), time.Duration(tick.Index)*20*ms)
	}
}

func TestQueueRunsOneTickAFrame(t *testing.T) {
	stepper := started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.Queue})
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
	stepper := started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.OnePerFrame})
	simtest.Equal(t, "short frame", stepper.Advance(ms).TickCount, 1)
	simtest.Equal(t, "long frame", stepper.Advance(time.Second).TickCount, 1)
	simtest.Equal(t, "ledger", stepper.Ledger(), takt.Ledger{Elapsed: time.Second, Simulated: 20 * ms, Adjusted: 980 * ms})
	simtest.Must(t, stepper.SetScale(0.5))
	simtest.Equal(t, "alpha at half speed", stepper.Advance(2*time.Second).Alpha, 0.5)
	simtest.Equal(t, "second frame at half speed", stepper.Advance(3*time.Second).TickCount, 1)
}

func TestVariableStepsByTheFrame(t *testing.T) {
	stepper := started(t, takt.Config{TickRate: takt.Hz(100), Policy: takt.Variable})
	only := func(f takt.Frame) takt.Tick {
		simtest.Equal(t, "ticks", f.TickCount, 1)
		return slices.Collect(f.Ticks())[0]
	}
	simtest.Equal(t, "step", only(stepper.Advance(7*ms)), takt.Tick{Index: 1, Time: 7 * ms, Delta: 7 * ms})
	simtest.Equal(t, "no time, no tick", stepper.Advance(7*ms).TickCount, 0)
	simtest.Must(t, stepper.SetScale(2))
	simtest.Equal(t, "cut step", only(stepper.Advance(1007*ms)), takt.Tick{Index: 2, Time: 507 * ms, Delta: 500 * ms})
	simtest.Equal(t, "ledger", stepper.Ledger(),
		takt.Ledger{Elapsed: 1007 * ms, Simulated: 507 * ms, Dropped: 1500 * ms, Adjusted: -time.Second, DroppedTicks: 150})
}

func TestCatchUpLimitOnAStepper(t *testing.T) {
	for _, frames := range []takt.Rate{takt.Hz(10), takt.Hz(20), takt.Hz(144)} {
		stepper := started(t, takt.Config{TickRate: takt.Hz(20), MaxBacklog: 5 * time.Second, MaxCatchUp: 1.25})
		frame := stepper.Advance(2 * time.Second)
		simtest.Equal(t, "ticks after the stall", frame.TickCount, 1)
		for k := int64(1); frame.OwedTicks > 0; k++ {
			frame = stepper.Advance(2*time.Second + frames.Duration(k))
		}
		simtest.Near(t, fmt.Sprint("level at ", frames), frame.Stamp, 9800*ms, 250*ms)
	}
}

func TestUIClockLosesNothing(t *testing.T) {
	for _, hz := range []int{144, 2000} {
		stepper := started(t, takt.Config{})
		stepper.Pause()
		var now, sum int64
		for k := range int64(hz) {
			var added int64
			now, added = stepper.Advance(takt.Hz(hz).Duration(k + 1)).UIMillis()
			sum += added
		}
		simtest.Equal(t, "UI clock", now, 1000)
		simtest.Equal(t, "sum of what was added", sum, 1000)
	}
}

func TestUIClockPassesThirtyTwoBits(t *testing.T) {
	stepper := started(t, takt.Config{})
	before, _ := stepper.Advance(4_294_967_290 * ms).UIMillis()
	now, added := stepper.Advance(4_294_967_306 * ms).UIMillis()
	simtest.Equal(t, "reading", now, 4_294_967_306)
	simtest.Equal(t, "added", added, 16)
	simtest.Equal(t, "32-bit reading", uint32(now), 10)
	simtest.Equal(t, "32-bit difference", uint32(now)-uint32(before), 16)
}
