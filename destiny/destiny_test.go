package destiny_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
)

const (
	us    = time.Microsecond
	ms    = time.Millisecond
	frame = 33353 * us // with perfect wakes
)

func queueing() takt.Config {
	cfg := destiny.Capped()
	cfg.Policy = takt.Queue
	return cfg
}

func TestFrameLastsTheIntervalLessThirteenMicroseconds(t *testing.T) {
	for name, cfg := range map[string]takt.Config{"capped": destiny.Capped(), "server": destiny.Server()} {
		frames := simtest.New(t, cfg, clock.SimConfig{}).Play(time.Minute)
		simtest.Equal(t, "frames", len(frames), 1799)
		for _, f := range frames {
			simtest.Equal(t, "length", f.Delta, frame)
			simtest.Equal(t, "ticks", f.TickCount, 1)
			simtest.Equal(t, "step", f.GameDelta, destiny.FrameInterval)
			simtest.Equal(t, "spin", f.Timing.Spin, 1487*us)
			simtest.Equal(t, "drawn", f.Timing.Drawn, name == "capped")
		}
	}
}

func TestPumpSleepsOnlyWithThreeMillisecondsToGo(t *testing.T) {
	for left, spin := range map[time.Duration]time.Duration{3 * ms: 1487 * us, 3*ms - 1: 2987*us - 1, 14 * us: us, 13 * us: 0} {
		rig := simtest.New(t, destiny.Capped(), clock.SimConfig{})
		rig.Update = destiny.FrameInterval - left
		simtest.Equal(t, fmt.Sprint("spin with ", left, " to go"), rig.Play(50 * ms)[1].Timing.Spin, spin)
	}
}

func TestTimePassesWhenTheIntervalIsWithinTheTolerance(t *testing.T) {
	fast, uncapped := destiny.Capped(), destiny.Capped()
	fast.FrameRate, uncapped.Pacing = takt.Every(10*us), takt.PaceUncapped
	for _, cfg := range []takt.Config{fast, uncapped} {
		simtest.Equal(t, "frames in a millisecond", len(simtest.New(t, cfg, clock.SimConfig{}).Play(ms)), 1000)
	}
}

func TestLatenessIsNeverMadeUp(t *testing.T) {
	frames := simtest.New(t, destiny.Capped(), clock.SimConfig{Oversleep: []time.Duration{2500 * us, 0}}).Play(time.Second)
	for i, f := range frames {
		simtest.Equal(t, "length", f.Delta, []time.Duration{destiny.FrameInterval + ms, frame}[i%2])
	}
}

func TestSignalDoesNotStartAFrameEarly(t *testing.T) {
	rig := simtest.New(t, destiny.Capped(), clock.SimConfig{})
	rig.Sim.At(10*ms, rig.Sim.Wake)
	rig.Sim.At(20*ms, rig.Resume)
	simtest.Equal(t, "start", rig.Play(0)[0].Timing.Start, frame)
}

func TestOneIntervalServesFramesAndTicks(t *testing.T) {
	rig := simtest.New(t, destiny.Capped(), clock.SimConfig{})
	for hz, set := range map[int]func(takt.Rate) error{50: rig.SetFrameRate, 100: rig.SetTickRate} {
		simtest.Must(t, set(takt.Hz(hz)))
		f := simtest.Last(rig.Play(rig.Latest().UITime + time.Second))
		simtest.Equal(t, "frame", f.Delta, takt.Hz(hz).Interval()-13*us)
		simtest.Equal(t, "step", f.GameDelta, takt.Hz(hz).Interval())
	}
}

func TestSlowFramesSlowTheGameUnderTheFixedClock(t *testing.T) {
	rig := simtest.New(t, destiny.Capped(), clock.SimConfig{})
	rig.Update = 50 * ms
	frames := rig.Play(10*time.Second + frame)
	simtest.Equal(t, "ticks", simtest.Last(frames).LastTick, 201)
	simtest.Equal(t, "dropped", rig.Ledger().DroppedTicks, 0)
}

func TestQueuedTicksRunBackToBackAndSkipInput(t *testing.T) {
	rig := simtest.New(t, queueing(), clock.SimConfig{})
	rig.Update = ms
	rig.Sim.Stall(30*frame+2*ms, 208*ms)
	frames := rig.Play(2 * time.Second)

	stalled := frames[30] // 210 ms is 6.29 ticks, on a carry of 0.99
	simtest.Equal(t, "queued", stalled.OwedTicks, 6)
	simtest.Equal(t, "skips input", stalled.SkipInput, false)
	for i, f := range frames[31:37] {
		simtest.Equal(t, "start", f.Timing.Start, stalled.Timing.Start+time.Duration(i+1)*ms)
		simtest.Equal(t, "queued", f.OwedTicks, int64(5-i))
		simtest.Equal(t, "skips input", f.SkipInput, true)
		simtest.Equal(t, "step", f.GameDelta, 33333*us)
		for tick := range f.Ticks() {
			simtest.Equal(t, "physics step", tick.Delta, destiny.FrameInterval)
		}
	}
	simtest.Equal(t, "waits again", frames[37].Delta, frame)
	last := simtest.Last(frames)
	simtest.Equal(t, "caught up", last.LastTick, int64(last.Stamp/destiny.FrameInterval))
}

func TestTicksBeyondTheCapAreDropped(t *testing.T) {
	stepper, err := takt.NewStepper(queueing())
	simtest.Must(t, err)
	stepper.Advance(0)
	f := stepper.Advance(100*destiny.FrameInterval + destiny.FrameInterval/2)
	simtest.Equal(t, "ticks, queued, dropped", [3]int64{int64(f.TickCount), f.OwedTicks, f.DroppedTicks}, [3]int64{1, 9, 90})
	f = stepper.Advance(105 * destiny.FrameInterval) // the carry makes it five
	simtest.Equal(t, "with the queue full", [3]int64{int64(f.TickCount), f.OwedTicks, f.DroppedTicks}, [3]int64{1, 9, 4})
}

func TestLastingOverloadStarvesInput(t *testing.T) {
	rig := simtest.New(t, queueing(), clock.SimConfig{})
	rig.Update = 50 * ms
	for _, f := range rig.Play(10 * time.Second)[5:] {
		simtest.Equal(t, "skips input", f.SkipInput, true)
	}
}

func TestVblankModeTakesEverySecondRefresh(t *testing.T) {
	sim, ntsc := clock.NewSim(clock.SimConfig{}), takt.Ratio(60000, 1001)
	frames := simtest.On(t, destiny.Vblank(simdisplay.New(sim, ntsc, 0)), sim).Play(time.Minute)
	for _, f := range frames {
		simtest.Near(t, "start", f.Timing.Start, ntsc.Duration(2*f.Index)-13*us, 2)
		simtest.Equal(t, "ticks", f.TickCount, 1)
	}
}

// stopped is a display whose last refresh was at zero.
type stopped struct{}

func (stopped) Refresh(time.Duration) (takt.Refresh, bool) {
	return takt.Refresh{Period: 5 * ms}, true
}

func TestVblankModeWaits21683MicrosecondsForARefresh(t *testing.T) {
	for silent, onGrid := range map[time.Duration]bool{21683 * us: true, 21684 * us: false} {
		cfg := destiny.Vblank(stopped{})
		cfg.FrameRate = takt.Every(4 * ms)
		rig := simtest.New(t, cfg, clock.SimConfig{Start: 11 * ms})
		rig.Update = silent - (15*ms - 13*us)
		frames := rig.Play(5 * ms)
		simtest.Equal(t, "on the grid", frames[1].Timing.Deadline == 20*ms, onGrid)
	}
}

func TestUIClockTruncates(t *testing.T) {
	for _, c := range []struct {
		interval      time.Duration
		added         uint32
		exact, pumped float64 // UI time lost
	}{
		{destiny.FrameInterval, 33, 0.011, 0.011},
		{takt.Hz(144).Interval(), 6, 0.136, 0.134},
		{takt.Hz(240).Interval(), 4, 0.04, 0.037},
		{ms - 1, 0, 1, 1},
		{500 * us, 0, 1, 1},
	} {
		var exact, pumped destiny.UIClock
		cfg := destiny.Capped()
		cfg.FrameRate = takt.Every(c.interval)
		frames := simtest.New(t, cfg, clock.SimConfig{}).Play(5 * time.Second)
		for _, f := range frames {
			exact.Add(c.interval)
			pumped.Add(f.Delta)
		}
		simtest.Equal(t, "readings", exact, destiny.UIClock{Now: c.added * uint32(len(frames)), Added: c.added, Copy: exact.Now})
		simtest.Near(t, "lost", 1-float64(exact.Now)*1e6/float64(len(frames))/float64(c.interval), c.exact, 0.0005)
		simtest.Near(t, "lost through the pump", 1-float64(pumped.Now)*1e6/float64(simtest.Last(frames).UITime), c.pumped, 0.0005)
	}
}

func TestUIClockWraps(t *testing.T) {
	ui := destiny.UIClock{Now: 4_294_967_290}
	ui.Add(16 * ms)
	simtest.Equal(t, "readings", ui, destiny.UIClock{Now: 10, Added: 16, Copy: 10})
}

func TestCountdownsSpeedUpWithTheFrameRate(t *testing.T) {
	for rate, want := range map[takt.Rate]time.Duration{{}: 5 * time.Second, takt.Hz(60): 2500 * ms} {
		cfg := destiny.Capped()
		cfg.FrameRate = rate
		f := simtest.New(t, cfg, clock.SimConfig{}).Play(6 * time.Second)[149]
		simtest.Near(t, "150 ticks", f.Stamp, want, 5*ms)

		globals := destiny.GlobalsAt(f.Frame, takt.Tick{Index: 150})
		simtest.Equal(t, "globals", globals, destiny.Globals{Tick: 150, Rate: 30, TickLength: 1.0 / 30})
		simtest.Equal(t, "ticks in 5 s", globals.Ticks(5), 150)
		simtest.Equal(t, "seconds in 150 ticks", globals.Seconds(150), 5)
		simtest.Equal(t, "at the limit", globals.TimedOut(50, 100), false)
		simtest.Equal(t, "past the limit", globals.TimedOut(49, 100), true)
	}
}

func TestConversionsFollowARamp(t *testing.T) {
	rig := simtest.New(t, queueing(), clock.SimConfig{})
	simtest.Must(t, rig.RampScale("", 0.5, 29*frame))
	frames := rig.Play(2 * time.Second)
	simtest.Equal(t, "halfway", destiny.GlobalsAt(frames[14].Frame, takt.Tick{}).Ticks(2), 45)
	simtest.Equal(t, "after", destiny.GlobalsAt(frames[29].Frame, takt.Tick{}).Ticks(2), 30)
}

func TestLaterTimeBase(t *testing.T) {
	for hz, divides := range map[int]bool{30: true, 60: true, 120: true, 144: true, 165: true, 240: true, 64: false, 128: false, 1000: false} {
		var timeline destiny.Timeline
		lengths := map[destiny.Units]bool{}
		for _, f := range simtest.New(t, takt.Config{TickRate: takt.Hz(hz)}, clock.SimConfig{}).Play(2 * time.Second) {
			for tick := range f.Ticks() {
				lengths[timeline.Step(tick)] = true
				simtest.Equal(t, "timed out", timeline.TimedOut(0, 1), tick.Index > int64(hz))
			}
		}
		simtest.Equal(t, fmt.Sprint("steps all alike at ", hz), len(lengths) == 1, divides)
		simtest.Equal(t, "after 2 s", timeline.Now, 2*destiny.UnitsPerSecond)
	}
}

func TestLaterTimeBaseTakesVariableSteps(t *testing.T) {
	stepper, err := takt.NewStepper(takt.Config{Policy: takt.Variable})
	simtest.Must(t, err)
	stepper.Advance(0)
	var timeline destiny.Timeline
	var lengths [2]destiny.Units
	for i, stamp := range []time.Duration{10 * ms, 35 * ms} {
		for tick := range stepper.Advance(stamp).Ticks() {
			lengths[i] = timeline.Step(tick)
		}
	}
	simtest.Equal(t, "lengths", lengths, [2]destiny.Units{6732, 16830})
}
