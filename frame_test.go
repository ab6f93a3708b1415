package takt_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

func TestTicksAreSpentWhetherOrNotTheyAreRanged(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100)})
	first := stepper.Advance(30 * ms)
	second := stepper.Advance(40 * ms)
	simtest.Equal(t, "next tick", slices.Collect(second.Ticks())[0], takt.Tick{Index: 4, Time: 40 * ms, Delta: 10 * ms})
	simtest.Equal(t, "an old frame's tick", slices.Collect(first.Ticks())[1], takt.Tick{Index: 2, Time: 20 * ms, Delta: 10 * ms})
}

func TestDue(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(100)})
	simtest.Must(t, stepper.SetScale(0.5))
	frame := stepper.Advance(75 * ms)
	simtest.Equal(t, "ticks", frame.TickCount, 3)
	for tick := range frame.Ticks() {
		simtest.Equal(t, "due", frame.Due(tick), time.Duration(tick.Index)*20*ms)
	}
}

func TestUIClockLosesNothing(t *testing.T) {
	for _, hz := range []int{144, 2000} {
		stepper := simtest.Started(t, takt.Config{})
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
	stepper := simtest.Started(t, takt.Config{})
	before, _ := stepper.Advance(4_294_967_290 * ms).UIMillis()
	now, added := stepper.Advance(4_294_967_306 * ms).UIMillis()
	simtest.Equal(t, "reading", now, 4_294_967_306)
	simtest.Equal(t, "added", added, 16)
	simtest.Equal(t, "32-bit reading", uint32(now), 10)
	simtest.Equal(t, "32-bit difference", uint32(now)-uint32(before), 16)
}

func TestTimersOnTheUIClockRunInAPause(t *testing.T) {
	var menu timer.Set[string]
	var fired time.Duration
	simtest.PlayEach(t, takt.Config{FrameRate: takt.Hz(100)}, time.Second, func(loop *takt.Loop, _ *clock.Sim, f takt.Frame) {
		for range menu.Advance(f.UITick()) {
			fired = f.UITime
		}
		if f.Index == 10 {
			loop.Pause()
			menu.After(timer.GameTime(250*ms), "hint")
		}
	})
	simtest.Equal(t, "when it fired", fired, 350*ms)
}

func TestSmoothGameDeltaFollowsPauseAndScale(t *testing.T) {
	frame := takt.Hz(144).Interval()
	simtest.PlayEach(t, takt.Config{FrameRate: takt.Hz(144)}, 3*time.Second, func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
		want := map[int64]time.Duration{0: frame, 1: frame / 4, 2: 0}[(f.Index-1)/100]
		switch {
		case f.Index <= 300:
			simtest.Near(t, fmt.Sprint("frame ", f.Index), f.SmoothGameDelta(), want, 10)
		case f.DroppedTicks > 0:
			simtest.Equal(t, "after a stall", f.SmoothGameDelta(), f.GameDelta)
		}
		switch f.Index {
		case 100:
			simtest.Must(t, loop.SetScale(0.25))
		case 200:
			loop.Pause()
		case 300:
			loop.Resume()
			sim.Advance(time.Second)
		}
	})
}
