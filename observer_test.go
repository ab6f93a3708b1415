package takt_test

import (
	"container/list"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

func TestAMonitorThatComesBackBlamesNothingForItsAbsence(t *testing.T) {
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, err)
	rig := simtest.New(t, takt.Config{}, clock.SimConfig{})
	remove := rig.AddObserver(monitor)
	rig.Sim.At(1005*ms, remove)
	rig.Sim.At(61005*ms, func() { rig.AddObserver(monitor) })
	rig.Play(62 * time.Second)
	total := monitor.Total()
	simtest.Equal(t, "frames, and late ones", [...]int64{total.Frames, total.Late}, [...]int64{120, 0})
	simtest.Equal(t, "the longest frame", total.FrameTime.Max, takt.Hz(60).Interval())
	simtest.Near(t, "the worst animation error", total.AnimationError.Max, 0, 2)
}

// forwarder is a user's own observer, around others.
type forwarder []takt.Observer

func (f forwarder) Unwrap() []takt.Observer { return f }

func (f forwarder) Observe(frame takt.Frame, timing takt.Timing) {
	for _, observer := range f {
		observer.Observe(frame, timing)
	}
}

func awaitTheDisk() { time.Sleep(60 * ms) }

func TestAWrappedMonitorGetsStacks(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		monitor, err := stats.New(stats.Config{Stacks: true, IgnoreGC: true})
		simtest.Must(t, err)
		loop := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{forwarder{forwarder{monitor}}}})
		for range 5 {
			if simtest.Next(t, loop).Index == 2 {
				awaitTheDisk()
			}
		}
		simtest.Equal(t, "the late frame", (<-monitor.LateFrames()).String(), "frame 3 was 43.3ms late: draw, in takt_test.awaitTheDisk, waiting (sleep)")
	})
}

func TestWrappedObserversOfASimulatedRunDoNotBlameTheRealCollector(t *testing.T) {
	var file strings.Builder
	monitor, err := stats.New(stats.Config{Tolerance: 1})
	simtest.Must(t, err)
	recorder, err := capture.NewRecorder(&file, capture.Config{})
	simtest.Must(t, err)
	live := list.New() // so that a collection takes longer than the hitch
	for range 200_000 {
		live.PushBack(nil)
	}
	rig := simtest.New(t, takt.Config{Observers: []takt.Observer{forwarder{monitor, recorder}}}, clock.SimConfig{})
	rig.OnFrame = func(frame takt.Frame) {
		if frame.Index == 10 {
			for range 3 {
				runtime.GC()
			}
			rig.Sim.Advance(18500 * us)
		}
	}
	rig.Play(time.Second)
	runtime.KeepAlive(live)
	simtest.Must(t, recorder.Close())
	simtest.Equal(t, "the monitor's cause", monitor.Total().LastLate[0].Cause, stats.Draw)
	simtest.Equal(t, "the recorder blames the draw", strings.Contains(file.String(), ",draw,"), true)
}
