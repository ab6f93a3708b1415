package pace_test

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/input"
	"github.com/takt/takt/internal/simdisplay"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
	"github.com/takt/takt/vblank"
)

// window is the recipe for a game with its own window: 3 ms of work and 1 ms on the GPU, at 60 Hz with a queue of 3.
type window struct {
	*simtest.Rig
	swaps   vblank.Swaps
	display *simdisplay.Display
	shown   map[int64]time.Duration
}

// newWindow calls report as each frame is swapped, with the time at which it will be shown.
func newWindow(t *testing.T, report func(w *window, index int64, at time.Duration)) *window {
	w := &window{shown: map[int64]time.Duration{}}
	w.Rig = simtest.New(t, takt.Config{Pacing: takt.PaceVblank, LowLatency: true, Vblank: takt.VblankConfig{Display: &w.swaps}}, clock.SimConfig{})
	w.moveTo(60, 3)
	w.Draw = 3 * ms
	w.Present = func() {
		index := w.Latest().Index
		w.shown[index] = w.display.Swap(ms, func(at time.Duration) { report(w, index, at) })
	}
	return w
}

func (w *window) moveTo(hz, depth int) {
	w.swaps.SetReportedRate(float64(hz))
	w.display = simdisplay.New(w.Sim, takt.Hz(hz), 5*ms)
	w.display.Depth = depth
}

func (w *window) tell(when time.Duration, index int64, at time.Duration) {
	w.Sim.At(when, func() { w.Presented(index, at) })
}

func promptly(w *window, index int64, at time.Duration) { w.tell(at+10*us, index, at) }

func (w *window) expectEmptyQueue(t *testing.T, what string, frames []simtest.Played) {
	t.Helper()
	early := 0
	for _, f := range frames {
		if lead := w.shown[f.Index] - f.Timing.Start; lead > 12*ms && lead < 14*ms {
			early++ // to look for a faster display
		} else {
			simtest.Near(t, what+": lead", lead, 4450*us, 300*us)
		}
		simtest.Near(t, what+": early frames", early, 0, 1)
		simtest.Equal(t, what+": ticks", f.TickCount, 1)
		expected, known := f.OnScreen()
		simtest.Equal(t, what+": it knows when it is shown", known, true)
		simtest.Near(t, what+": on screen", expected, w.shown[f.Index], 10*us)
	}
}

func TestReportsEmptyAQueueThatAHitchHasFilled(t *testing.T) {
	w := newWindow(t, promptly)
	w.Play(12 * time.Second)
	w.expectEmptyQueue(t, "at first", w.Play(13*time.Second))
	w.Draw = 25 * ms
	w.Play(13*time.Second + 20*ms)
	w.Draw = 3 * ms
	w.Play(20 * time.Second)
	w.expectEmptyQueue(t, "after the hitch", w.Play(21*time.Second))
}

func TestBadReportsAreHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, report := range map[string]func(w *window, index int64, at time.Duration){
		"late": func(w *window, index int64, at time.Duration) { w.tell(at+200*ms, index, at) },
		"reordered": func(w *window, index int64, at time.Duration) {
			w.tell(at+time.Duration(random.IntN(60))*ms, index, at)
		},
		"a third lost": func(w *window, index int64, at time.Duration) {
			if random.IntN(3) > 0 {
				promptly(w, index, at)
			}
		},
		"repeated": func(w *window, index int64, at time.Duration) {
			promptly(w, index, at)
			w.tell(at+ms, index, at)
			w.tell(at+20*ms, index, at+17*ms)
		},
		"absurd": func(w *window, index int64, at time.Duration) {
			for _, wrong := range []time.Duration{0, -1, math.MinInt64, math.MaxInt64, at + time.Hour, at - time.Second, at + 500*ms} {
				w.Presented(index, wrong)
			}
			for _, wrong := range []int64{0, -1, math.MinInt64, math.MaxInt64, index + 1, index + 64, index - 64} {
				w.Presented(wrong, w.Now())
			}
			promptly(w, index, at)
		},
	} {
		w := newWindow(t, report)
		w.Play(15 * time.Second)
		w.expectEmptyQueue(t, name, w.Play(20*time.Second))
	}
}

func TestShowTimesThatDisagreeWithTheSwapsMissNothing(t *testing.T) {
	for _, offset := range []time.Duration{-ms, ms, 2 * ms, 5 * ms} {
		w := newWindow(t, func(w *window, index int64, at time.Duration) { w.tell(at+offset+ms, index, at+offset) })
		w.moveTo(60, 1)
		w.Play(15 * time.Second)
		frames := w.Play(25 * time.Second)
		simtest.Near(t, "frames", len(frames), 600, 1)
		last := simtest.Last(frames)
		simtest.Near(t, "lead", w.shown[last.Index]-last.Timing.Start, 5*ms, 1200*us)
	}
}

func TestALoopFindsAFasterMonitorThatIsReported(t *testing.T) {
	for _, hz := range []int{120, 144} {
		for depth := 1; depth <= 3; depth++ {
			for _, report := range []func(*window, int64, time.Duration){promptly, func(*window, int64, time.Duration) {}} {
				w := newWindow(t, report)
				w.moveTo(60, depth)
				w.Play(10 * time.Second)
				w.moveTo(hz, depth)
				w.Play(15 * time.Second)
				simtest.Near(t, "frames", len(w.Play(20*time.Second)), 5*hz, 1)
			}
		}
	}
}

func TestAQueueThatFillsAtTheStartIsNoMiss(t *testing.T) {
	monitor, err := stats.New(stats.Config{})
	simtest.Must(t, err)
	rig := simtest.New(t, takt.Config{Pacing: takt.PaceHost, Observers: []takt.Observer{monitor}}, clock.SimConfig{})
	display := simdisplay.New(rig.Sim, takt.Hz(60), 5*ms)
	display.Depth, rig.Draw = 3, 3*ms
	rig.Present = func() {
		index := rig.Latest().Index
		display.Swap(ms, func(at time.Duration) { rig.Sim.At(at, func() { rig.Presented(index, at) }) })
	}
	rig.Play(2 * time.Second)
	simtest.Near(t, "refreshes", monitor.Total().Refreshes, 100, 20)
	simtest.Equal(t, "missed", monitor.Total().MissedRefreshes, 0)
}

func TestAFrameDoesNotGuessWhenItIsShown(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceHost} {
		rig := simtest.New(t, takt.Config{Pacing: pacing, LowLatency: true}, clock.SimConfig{})
		rig.Draw = 10 * ms
		_, known := simtest.Last(rig.Play(time.Second)).OnScreen()
		simtest.Equal(t, "known with no reports", known, false)

		rig.Present = func() {
			shown := rig.Now()
			rig.Sim.Advance(simdisplay.ReportDelay)
			rig.Presented(rig.Latest().Index, shown)
		}
		last := simtest.Last(rig.Play(2 * time.Second))
		expected, _ := last.OnScreen()
		simtest.Equal(t, "after its start", expected-last.Timing.Start, 10*ms)

		rig.Present = nil
		_, known = simtest.Last(rig.Play(4 * time.Second)).OnScreen()
		simtest.Equal(t, "known after the reports have stopped", known, false)
	}
}

func TestPresentedIsSafeFromAnyGoroutine(t *testing.T) {
	var reporters sync.WaitGroup
	defer reporters.Wait()
	w := newWindow(t, func(w *window, index int64, at time.Duration) { reporters.Go(func() { w.Presented(index, at) }) })
	simtest.Near(t, "ticks", simtest.Last(w.Play(2*time.Second)).LastTick, 120, 2)
}

func TestStampedInputReachesTheTickOfTheFrameThatPollsIt(t *testing.T) {
	w := newWindow(t, promptly)
	events, err := input.NewStamped[int64](input.Config{})
	simtest.Must(t, err)
	w.Play(12 * time.Second)
	w.OnFrame = func(f takt.Frame) {
		events.Push(f.Index, w.Now()-100*us)
		simtest.Must(t, events.Mark(f))
		for tick := range f.Ticks() {
			taken, _ := events.Take(tick)
			simtest.Equal(t, "events", len(taken), 1)
			simtest.Equal(t, "the frame that polled it", taken[0].Value, f.Index)
			simtest.Near(t, "fraction", taken[0].Fraction, 0.992, 0.005) // 100 µs before the end of a frame, which an early one makes shorter or longer
		}
	}
	w.Play(13 * time.Second)
	simtest.Equal(t, "late events", events.Late(), 0)
}
