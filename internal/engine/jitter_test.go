package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestAlternatingNoiseKeepsOneTickAFrame(t *testing.T) {
	for _, sign := range []time.Duration{1, -1} {
		for _, phase := range []time.Duration{0, 300 * us, 500 * us, 8333 * us, 16400 * us} {
			stepper := simtest.Started(t, takt.Config{})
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
				stepper, jitter := simtest.Started(t, takt.Config{}), simtest.Noise(seed, 500*us)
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
		stepper, jitter := simtest.Started(t, takt.Config{}), simtest.Noise(1, 500*us)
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
	stepper, jitter := simtest.Started(t, takt.Config{KeepJitter: true}), simtest.Noise(1, 500*us)
	for k := range int64(1000) {
		frame := stepper.Advance(takt.Hz(60).Duration(k+1) + jitter())
		simtest.Equal(t, "ticks", frame.LastTick, takt.Hz(60).Ticks(frame.Stamp))
	}
}

func TestAlphaRisesEvenly(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{TickRate: takt.Hz(35)})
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
		stepper, jitter := simtest.Started(t, takt.Config{}), simtest.Noise(seed, 2*ms)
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
	stepper := simtest.Started(t, takt.Config{})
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
