package vblank_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt/vblank"
)

const (
	ms   = time.Millisecond
	us   = time.Microsecond
	ntsc = 60000.0 / 1001

	seeds = 4
)

// screen reports a made-up display's refreshes to an estimator.
type screen struct {
	vblank.Estimator
	hz        float64
	noise     time.Duration // each stamp is off by up to this, either way
	timesOnly bool
	random    *rand.Rand

	count uint64
	now   time.Duration // the true time of the latest refresh
}

func newScreen(hz float64, noise time.Duration, timesOnly bool, seed uint64) *screen {
	return &screen{
		hz: hz, noise: noise, timesOnly: timesOnly, random: rand.New(rand.NewPCG(seed, 1)),
		count: 1000, now: 400 * 24 * time.Hour,
	}
}

func (s *screen) period() time.Duration { return time.Duration(math.Round(1e9 / s.hz)) }

func (s *screen) skip(refreshes int) {
	s.count += uint64(refreshes)
	s.now += time.Duration(refreshes) * s.period()
}

func (s *screen) report(late time.Duration) {
	at := s.now + late + time.Duration((2*s.random.Float64()-1)*float64(s.noise))
	if s.timesOnly {
		s.AddTime(at)
	} else {
		s.Add(s.count, at)
	}
}

// show reports frames that are each the given number of refreshes apart.
func (s *screen) show(frames, apart int) {
	for range frames {
		s.skip(apart)
		s.report(0)
	}
}

// expect checks that the estimate is fresh, and right in rate and phase.
func (s *screen) expect(t *testing.T, hzError float64, phaseError time.Duration) {
	t.Helper()
	got, ok := s.Refresh(s.now + s.period()/2)
	if !ok {
		t.Fatalf("no lock at %.2f Hz", s.hz)
	}
	if hz := 1 / got.Period.Seconds(); math.Abs(hz-s.hz) > hzError {
		t.Fatalf("rate = %.4f Hz, want %.4f ± %g", hz, s.hz, hzError)
	}
	age := s.now - got.At
	if off := age - age.Round(s.period()); off.Abs() > phaseError || age > 100*ms {
		t.Fatalf("at %.2f Hz, At is %v old and %v off the grid, want within %v", s.hz, age, off, phaseError)
	}
}

// eachFeed runs test with and without counts, over many seeds.
func eachFeed(t *testing.T, hz float64, noise time.Duration, test func(*testing.T, *screen)) {
	t.Helper()
	for name, timesOnly := range map[string]bool{"counts": false, "times": true} {
		t.Run(fmt.Sprintf("%s/%gHz/noise%v", name, hz, noise), func(t *testing.T) {
			for seed := range uint64(seeds) {
				test(t, newScreen(hz, noise, timesOnly, seed))
			}
		})
	}
}

func TestLocksOnTheEighthReport(t *testing.T) {
	for _, hz := range []float64{20, 24, 60, 144, 540, 1000} {
		eachFeed(t, hz, 0, func(t *testing.T, s *screen) {
			s.show(7, 1)
			if got, ok := s.Refresh(s.now); ok {
				t.Fatalf("locked on %+v after 7 reports", got)
			}
			s.show(1, 1)
			s.expect(t, 0.001, 0)
		})
	}
}

func TestDistrustsTheReportedRate(t *testing.T) {
	for _, claim := range []float64{59, 60, 144, 0, -1, math.NaN(), math.Inf(1)} {
		eachFeed(t, ntsc, 500*us, func(t *testing.T, s *screen) {
			s.SetReportedRate(claim)
			s.show(600, 1)
			s.expect(t, 0.01, 100*us)
		})
	}
}

func TestSurvivesHeavyNoise(t *testing.T) {
	eachFeed(t, ntsc, 2*ms, func(t *testing.T, s *screen) {
		s.show(600, 1)
		s.expect(t, 0.02, 400*us)
	})
}

func TestSurvivesOutliersAndSkips(t *testing.T) {
	for _, hz := range []float64{ntsc, 144} {
		eachFeed(t, hz, 300*us, func(t *testing.T, s *screen) {
			for range 600 {
				s.skip(1 + s.random.IntN(10)/8*s.random.IntN(4))
				late := time.Duration(0)
				if s.random.IntN(10) == 0 {
					late = time.Duration(s.random.Int64N(int64(9 * ms)))
				}
				s.report(late)
			}
			s.show(3, 1)
			s.expect(t, hz/6000, 150*us)
		})
	}
}

func TestABrokenCounterLeavesTheGridAlone(t *testing.T) {
	for name, next := range map[string]func(uint64) uint64{
		"wraps at 64 bits": func(uint64) uint64 { return math.MaxUint64 - 3 },
		"restarts":         func(uint64) uint64 { return 0 },
		"goes back":        func(n uint64) uint64 { return n - 5 },
		"jumps a little":   func(n uint64) uint64 { return n + 3 },
		"jumps far":        func(n uint64) uint64 { return n + 1<<40 },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScreen(ntsc, 300*us, false, 1)
			s.show(300, 1)
			s.count = next(s.count)
			for range 40 {
				s.show(1, 1)
				s.expect(t, 0.01, 100*us)
			}
		})
	}
}

func TestACounterThatStandsStillIsIgnored(t *testing.T) {
	for _, count := range []uint64{0, 7} {
		s := newScreen(144, 0, false, 1)
		for range 20 {
			s.skip(1)
			s.Add(count, s.now)
			s.Add(count, s.now)
		}
		s.expect(t, 0.001, 0)
	}
}

func TestRelocksWithin30Frames(t *testing.T) {
	for _, noise := range []time.Duration{0, 300 * us} {
		eachFeed(t, 60, noise, func(t *testing.T, s *screen) {
			s.show(300, 1)
			for _, hz := range []float64{144, 50, 60, 120, 60, 60, 75, 240, 60, 165, 144} {
				if s.random.IntN(3) > 0 { // another monitor, not another mode of this one
					s.now += time.Duration(s.random.Int64N(int64(s.period())))
					s.count = s.random.Uint64()
				}
				s.hz = hz
				s.show(29, 1)
				for range 100 {
					s.show(1, 1)
					s.expect(t, hz/100, noise+200*us)
				}
				s.expect(t, hz/1000, noise+20*us)
			}
		})
	}
}

func TestFollowsASmallChangeOfRate(t *testing.T) {
	eachFeed(t, 60, 10*us, func(t *testing.T, s *screen) {
		s.show(600, 1)
		s.hz = ntsc
		s.show(30, 1)
		s.expect(t, 0.01, 30*us)
	})
	// Noise hides so small a change for longer, but the phase holds meanwhile.
	eachFeed(t, 60, 500*us, func(t *testing.T, s *screen) {
		s.show(600, 1)
		s.hz = ntsc
		for range 600 {
			s.show(1, 1)
			s.expect(t, 0.2, ms)
		}
		s.expect(t, 0.01, 150*us)
	})
}

func TestSilenceLeavesAtStale(t *testing.T) {
	eachFeed(t, 60, 0, func(t *testing.T, s *screen) {
		s.show(60, 1)
		last := s.now
		s.show(5, 60) // a hidden X11 window
		if got, _ := s.Refresh(s.now); got.At != last {
			t.Fatalf("At moved by %v while the window was hidden", got.At-last)
		}
		s.show(1, 1)
		s.expect(t, 0.001, 0)
	})
}

func TestRecoversFromLeapsInTime(t *testing.T) {
	for _, leap := range []time.Duration{8*time.Hour + 5*ms, -time.Hour - 5*ms, -100 * ms} {
		eachFeed(t, 60, 100*us, func(t *testing.T, s *screen) {
			s.show(100, 1)
			s.Add(s.count, math.MaxInt64)
			s.AddTime(math.MinInt64)
			s.show(1, 1)
			s.now += leap
			s.show(30, 1)
			s.expect(t, 0.05, 200*us)
		})
	}
}

func TestSkippedRefreshesDoNotLowerTheRate(t *testing.T) {
	eachFeed(t, 60, 200*us, func(t *testing.T, s *screen) {
		s.show(30, 1)
		s.show(100, 2)
		s.expect(t, 0.01, 200*us)
	})
	eachFeed(t, 120, 200*us, func(t *testing.T, s *screen) {
		s.SetReportedRate(119)
		s.show(100, 2)
		s.expect(t, 0.02, 200*us)
	})
	eachFeed(t, 144, 100*us, func(t *testing.T, s *screen) {
		for frame := range 100 {
			s.show(1, 2+frame%5%2) // 60 frames a second
		}
		s.expect(t, 0.02, 100*us)
	})
}

func TestRandomTimesSeldomLookLikeAGrid(t *testing.T) {
	s := newScreen(60, 0, true, 1)
	locked := 0
	for range 2000 {
		s.now += 7*ms + time.Duration(s.random.Int64N(int64(14*ms)))
		s.report(0)
		if got, ok := s.Refresh(s.now); ok && s.now-got.At < 100*ms {
			locked++
		}
	}
	if locked > 200 { // a few in a row can be even by chance
		t.Errorf("locked for %d of 2,000 frames", locked)
	}
}

func TestRefreshIsNeverAfterNow(t *testing.T) {
	s := newScreen(50, 0, false, 1)
	s.show(20, 1)
	for before, want := range map[time.Duration]time.Duration{-ms: 0, 0: 0, 1: 20 * ms, 20 * ms: 20 * ms, 21 * ms: 40 * ms} {
		if got, ok := s.Refresh(s.now - before); !ok || s.now-got.At != want {
			t.Errorf("%v before the last report: At is %v before it (%v), want %v", before, s.now-got.At, ok, want)
		}
	}
	if got, ok := s.Refresh(time.Second); ok {
		t.Errorf("reports from another clock gave %+v", got)
	}
}

func TestXvfbTraces(t *testing.T) {
	for name, want := range map[string]time.Duration{"60hz": 16666 * us, "144hz": 6944 * us} {
		trace, err := os.ReadFile("../../shared/captures/xvfb_present_" + name + ".csv")
		if err != nil {
			t.Skip("needs the Xvfb traces in ../shared:", err)
		}
		var withCounts, timesOnly vblank.Estimator
		var count uint64
		var at time.Duration
		for _, line := range strings.Fields(string(trace))[1:] {
			if _, err := fmt.Sscanf(line, "%d,%d", &count, &at); err != nil {
				t.Fatal(err)
			}
			withCounts.Add(count, at*us)
			timesOnly.AddTime(at * us)
		}
		for _, e := range []*vblank.Estimator{&withCounts, &timesOnly} {
			got, _ := e.Refresh(at * us)
			t.Logf("%s: %v", name, got.Period)
			if (got.Period - want).Abs() > want/10000 {
				t.Errorf("%s: period = %v, want %v within 0.01%%", name, got.Period, want)
			}
		}
	}
}

func TestReadsWhileFed(t *testing.T) {
	s := newScreen(50, 0, false, 1)
	s.show(8, 1)
	origin := s.now
	var feeder sync.WaitGroup
	feeder.Go(func() { s.show(2000, 1) })
	for range 2000 {
		got, ok := s.Refresh(origin + time.Hour)
		if !ok || got.Period != 20*ms || (got.At-origin)%got.Period != 0 {
			t.Errorf("Refresh = %+v, %v", got, ok)
			break
		}
	}
	feeder.Wait()
}

func TestDoesNotAllocate(t *testing.T) {
	s := newScreen(60, 300*us, true, 1)
	allocs := testing.AllocsPerRun(4, func() {
		s.hz = 204 - s.hz
		s.show(600, 1)
		s.Refresh(s.now)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// FuzzEstimator checks that no sequence of reports yields a grid that a loop could not use.
func FuzzEstimator(f *testing.F) {
	f.Add([]byte(strings.Repeat("\x01\x40", 40) + strings.Repeat("\x00\x02\xff\x80", 20)))
	f.Fuzz(func(t *testing.T, steps []byte) {
		var e vblank.Estimator
		var count uint64
		var now time.Duration
		for ; len(steps) >= 2; steps = steps[2:] {
			count += uint64(int8(steps[0]))
			now += time.Duration(int(steps[1])-8) * 260 * us
			e.Add(count, now)
			if got, ok := e.Refresh(now); ok && (got.At > now || got.Period < 800*us || got.Period > 51*ms) {
				t.Fatalf("Refresh(%v) = %+v", now, got)
			}
		}
	})
}

func BenchmarkAdd(b *testing.B) {
	s := newScreen(60, 300*us, false, 1)
	for b.Loop() {
		s.show(1, 1)
	}
}

func BenchmarkRefresh(b *testing.B) {
	s := newScreen(60, 300*us, false, 1)
	s.show(100, 1)
	for b.Loop() {
		s.Refresh(s.now)
	}
}
