package vblank_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/vblank"
)

const (
	second     = time.Second
	stampNoise = 300 * us
)

// rig is a real loop before a simulated monitor, which sends noisy reports of its refreshes.
type rig struct {
	*clock.Sim
	estimator vblank.Estimator
	refreshes []time.Duration // their true times
	silent    func(at time.Duration) bool

	work   func(now time.Duration) time.Duration
	swap   func() // nil if it returns at once
	frames []frame
}

type frame struct {
	takt.Frame
	start, drawn time.Duration
}

// newRig shows each rate for the given time, one after another.
func newRig(each time.Duration, rates ...takt.Rate) *rig {
	r := &rig{Sim: clock.NewSim(clock.SimConfig{}), work: steady(3 * ms)}
	for i, rate := range rates {
		for n := range rate.Ticks(each) {
			r.refreshes = append(r.refreshes, time.Duration(i)*each+rate.Duration(n)+time.Duration(i+1)*1100*us)
		}
	}
	noise := rand.New(rand.NewPCG(1, 2))
	for count, at := range r.refreshes {
		r.At(at+stampNoise, func() {
			if r.silent == nil || !r.silent(at) {
				r.estimator.Add(uint64(count), at-stampNoise+time.Duration(noise.Int64N(int64(2*stampNoise))))
			}
		})
	}
	return r
}

func steady(work time.Duration) func(time.Duration) time.Duration {
	return func(time.Duration) time.Duration { return work }
}

// vsync is a swap that returns at the next refresh.
func (r *rig) vsync() { r.Advance(r.refreshAfter(r.Now()) - r.Now()) }

func (r *rig) refreshAfter(t time.Duration) time.Duration {
	i, _ := slices.BinarySearch(r.refreshes, t+1)
	return r.refreshes[min(i, len(r.refreshes)-1)]
}

func (r *rig) run(t *testing.T, length time.Duration, config takt.Config) {
	t.Helper()
	config.Clock, config.Pacing = r.Sim, takt.PaceVblank
	if config.Vblank.Display == nil {
		config.Vblank.Display = &r.estimator
	}
	loop, err := takt.New(config)
	if err != nil {
		t.Fatal(err)
	}
	for f := range loop.Frames(t.Context()) {
		start := r.Now()
		r.Advance(r.work(start))
		r.frames = append(r.frames, frame{f, start, r.Now()})
		loop.EndWork()
		if r.swap != nil {
			r.swap()
		}
		if start >= length {
			break
		}
	}
}

// during returns the frames that started in [from, to).
func (r *rig) during(from, to time.Duration) []frame {
	return slices.DeleteFunc(slices.Clone(r.frames), func(f frame) bool { return f.start < from || f.start >= to })
}

// expectPace checks each frame's distance from the one before.
func expectPace(t *testing.T, frames []frame, interval, within time.Duration) {
	t.Helper()
	for i, f := range frames[1:] {
		if got := f.start - frames[i].start; (got - interval).Abs() > within {
			t.Fatalf("the frame at %v came after %v, want %v ± %v", f.start, got, interval, within)
		}
	}
}

// expectLocked checks that frames come at the given rate, offset from true refreshes.
func (r *rig) expectLocked(t *testing.T, frames []frame, rate takt.Rate, offset time.Duration) {
	t.Helper()
	expectPace(t, frames, rate.Interval(), stampNoise)
	for _, f := range frames {
		if off := f.start - offset - r.refreshAfter(f.start-offset-2*ms); off.Abs() > stampNoise {
			t.Fatalf("the frame at %v is %v out of phase", f.start, off)
		}
	}
}

// expectTicks checks the ticks run so far, to within one, and that they never came in a burst.
func (r *rig) expectTicks(t *testing.T, by time.Duration, want int64, mostInAFrame int) {
	t.Helper()
	frames := r.frames[:len(r.during(0, by))+1] // the next frame runs those due by then
	if got := frames[len(frames)-1].LastTick; got < want-1 || got > want+1 {
		t.Errorf("%d ticks by %v, want %d", got, by, want)
	}
	for _, f := range frames {
		if f.TickCount > mostInAFrame || f.DroppedTicks > 0 {
			t.Fatalf("the frame at %v ran %d ticks and dropped %d", f.start, f.TickCount, f.DroppedTicks)
		}
	}
}

func TestLoopKeepsToTheTrueRateNotTheReportedOne(t *testing.T) {
	rate := takt.Ratio(60000, 1001)
	r := newRig(11*second, rate)
	r.estimator.SetReportedRate(59)
	r.run(t, rate.Duration(600), takt.Config{})
	got, _ := r.estimator.Refresh(r.Now())
	if hz := 1 / got.Period.Seconds(); hz < 59.93 || hz > 59.95 {
		t.Errorf("estimate = %.3f Hz, want 59.94 ± 0.01", hz)
	}
	r.expectLocked(t, r.frames[30:], rate, 0)
}

func TestLoopOutlivesAHiddenWindow(t *testing.T) {
	r := newRig(9*second, takt.Hz(75)) // unlike the timer's 60, so that the two can be told apart
	r.silent = func(at time.Duration) bool { return at > second && at < 6*second }
	r.run(t, 8*second, takt.Config{})
	r.expectLocked(t, r.during(500*ms, second), takt.Hz(75), 0)
	expectPace(t, r.during(1100*ms, 6*second), second/60, 1)
	r.expectTicks(t, 6*second, 360, 2)
	r.expectLocked(t, r.during(6*second+30*second/75, 8*second), takt.Hz(75), 0)
	r.expectTicks(t, 8*second, 480, 2)
	expectPace(t, r.frames, second/75, second/150+ms)
}

func TestLoopDoesNotRaceWhenPresentReturnsAtOnce(t *testing.T) {
	for name, c := range map[string]struct {
		display takt.Display
		costs   []time.Duration // of swaps, in turn
	}{
		"counted reports": {nil, []time.Duration{0}},
		"swaps":           {new(vblank.Swaps), []time.Duration{0, 900 * us}},
		"slow swaps":      {new(vblank.Swaps), []time.Duration{1200 * us}},
		"slower swaps":    {new(vblank.Swaps), []time.Duration{5 * ms, 6 * ms, 5500 * us}},
		"erratic swaps":   {&vblank.Swaps{Cost: 6 * ms}, []time.Duration{1100 * us, 5 * ms, 2 * ms}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(11*second, takt.Hz(60))
			r.swap = func() { r.Advance(c.costs[len(r.frames)%len(c.costs)]) }
			r.run(t, 10*second, takt.Config{Vblank: takt.VblankConfig{Display: c.display}})
			if n := len(r.during(0, 10*second)); n < 599 || n > 601 {
				t.Errorf("%d frames in 10 s, want 600", n)
			}
		})
	}
}

func TestLoopRelocksOnEachMonitor(t *testing.T) {
	hz := takt.Hz
	for name, rates := range map[string][]takt.Rate{
		"60, 144, 50":   {hz(60), hz(144), hz(50)},
		"60, 120, 60":   {hz(60), hz(120), hz(60)},
		"60, 59.94, 60": {hz(60), takt.Ratio(60000, 1001), hz(60)},
	} {
		for _, feed := range []string{"reports", "reports and vsync", "swaps"} {
			t.Run(name+"/"+feed, func(t *testing.T) {
				r := newRig(5*second, append(rates, rates[2])...)
				var config takt.Config
				if feed != "reports" {
					r.swap = r.vsync
				}
				if feed == "swaps" {
					config.Vblank.Display = new(vblank.Swaps)
				}
				r.run(t, 15*second, config)
				for i, rate := range rates {
					from := time.Duration(i) * 5 * second
					r.expectLocked(t, r.during(from, from+4950*ms)[30:], rate, 0)
				}
				r.expectTicks(t, 15*second, 900, 2)
			})
		}
	}
}

func TestLoopOnVariableRefreshDoesNotSnap(t *testing.T) {
	r := newRig(6*second, takt.Hz(144)) // reports that would tempt it to
	r.run(t, 5*second, takt.Config{FrameRate: takt.Hz(90), Vblank: takt.VblankConfig{VariableRefresh: takt.Hz(144)}})
	expectPace(t, r.frames, second/90, 1)
}

func TestLoopStartsLateAndStillMakesItsRefresh(t *testing.T) {
	for name, display := range map[string]takt.Display{"reports": nil, "swaps": new(vblank.Swaps)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(11*second, takt.Hz(60))
			if display != nil {
				r.swap = r.vsync
			}
			r.work = func(now time.Duration) time.Duration { return 5*ms + now/(5*second)*7*ms }
			r.run(t, 9900*ms, takt.Config{Vblank: takt.VblankConfig{Display: display}, LowLatency: true})

			early := 0
			for _, f := range r.during(second, 5*second) {
				if lead := r.refreshAfter(f.start) - f.start; lead < 6*ms {
					t.Fatalf("the frame at %v started %v before its refresh, want 6 ms or more", f.start, lead)
				} else if lead > 8*ms {
					early++
				}
			}
			if checks := map[string]int{"swaps": 3}[name]; early > checks {
				t.Errorf("%d frames started over 8 ms before their refresh, want only %d that check the display", early, checks)
			}
			if missed := r.missed(second, 4900*ms); missed != 0 {
				t.Errorf("%d refreshes missed under steady work", missed)
			}
			if missed := r.missed(4900*ms, 9800*ms); missed > 2 {
				t.Errorf("%d refreshes missed after the work rose, want at most 2", missed)
			}
		})
	}
}

// missed counts the refreshes in [from, to) that had no new frame to show.
func (r *rig) missed(from, to time.Duration) (n int) {
	shown := map[time.Duration]bool{}
	for _, f := range r.frames {
		shown[r.refreshAfter(f.drawn)] = true
	}
	for _, at := range r.refreshes {
		if at >= from && at < to && !shown[at] {
			n++
		}
	}
	return n
}

func TestLoopTakesEveryNthRefreshAtAnOffset(t *testing.T) {
	for _, offset := range []time.Duration{0, 2 * ms, -4 * ms} {
		r := newRig(6*second, takt.Ratio(60000, 1001))
		r.run(t, 5*second, takt.Config{Vblank: takt.VblankConfig{Divisor: 2, Offset: offset}})
		r.expectLocked(t, r.frames[30:], takt.Ratio(30000, 1001), offset)
	}
}

// Swaps on every second refresh must not pass for a display of half the rate, which the
// divisor would halve again.
func TestLoopOnSwapsDoesNotSpiralDown(t *testing.T) {
	for _, hz := range []int{60, 120, 144} {
		r := newRig(11*second, takt.Hz(hz))
		r.swap = r.vsync
		r.run(t, 10*second, takt.Config{Vblank: takt.VblankConfig{Display: new(vblank.Swaps), Divisor: 2}})
		r.expectLocked(t, r.during(2*second, 10*second), takt.Hz(hz/2), 0)
	}
}

func TestLoopOnSwapsFindsAFastDisplayByItsReportedRate(t *testing.T) {
	for _, hz := range []int{120, 144, 240} {
		r := newRig(4*second, takt.Hz(hz))
		r.swap, r.work = r.vsync, steady(2*ms)
		display := new(vblank.Swaps)
		display.SetReportedRate(float64(hz - 1))
		r.run(t, 3*second, takt.Config{Vblank: takt.VblankConfig{Display: display}})
		r.expectLocked(t, r.during(second, 3*second), takt.Hz(hz), 0)
	}
}

func TestLoopSettlesOnASteady30AndComesBack(t *testing.T) {
	for name, display := range map[string]takt.Display{"reports": nil, "swaps": new(vblank.Swaps)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(21*second, takt.Hz(60))
			r.swap = r.vsync
			r.work = func(now time.Duration) time.Duration {
				if now > second && now < 10*second && len(r.frames)%3 == 0 {
					return 20 * ms
				}
				return 12 * ms
			}
			r.run(t, 20*second, takt.Config{Vblank: takt.VblankConfig{Display: display, AutoDivisor: true}})
			r.expectLocked(t, r.during(4500*ms, 10*second), takt.Hz(30), 0)
			r.expectLocked(t, r.during(14500*ms, 20*second), takt.Hz(60), 0)
			r.expectTicks(t, 20*second, 1200, 3)
		})
	}
}
