package engine_test

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/motion"
	"github.com/takt/takt/internal/testkit/simtest"
)

// warmUp is left out of the made-up cases, so that every filter has settled.
const warmUp = 2 * time.Second

// drawnByTakt returns ticks + alpha under PaceHost, at 60 ticks a second.
func drawnByTakt(tb testing.TB) motion.Stepper { return drawnWith(tb, false) }

func drawnWith(tb testing.TB, lowLatency bool) motion.Stepper {
	stepper, err := takt.NewStepper(takt.Config{Pacing: takt.PaceHost, LowLatency: lowLatency})
	simtest.Must(tb, err)
	return func(stamp time.Duration) float64 {
		frame := stepper.Advance(stamp)
		return (float64(frame.LastTick) + frame.Alpha) / 60
	}
}

// motionRow is a made-up case on a display.
type motionRow struct {
	motion.Case
	hz float64
}

// motionTable returns the rows of the manual's table.
func motionTable(seed uint64) (rows []motionRow) {
	for i, c := range motion.Disturbed(60, seed) {
		if i == 1 {
			rows = append(rows, motionRow{motion.Disturbed(144, seed)[i], 144}, motionRow{motion.Disturbed(240, seed)[i], 240})
		} else {
			rows = append(rows, motionRow{c, 60})
		}
	}
	return rows
}

func readLog(tb testing.TB, path string) []motion.Frame {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		tb.Skip("the real logs are not in ../shared/captures")
	}
	simtest.Must(tb, err)
	frames, err := motion.ReadLog(file)
	if err := errors.Join(err, file.Close()); err != nil {
		tb.Fatalf("%s: %v", path, err)
	}
	return frames
}

// realLogs returns public logs of real games, and the rates of their displays.
func realLogs(tb testing.TB) (rows []motionRow) {
	for _, log := range []struct {
		name string
		hz   float64
	}{{"presentmon_2019_farcry", 60}, {"ocat_metroexodus", 100}, {"capframex_legacy_header", 120}} {
		frames := readLog(tb, "../../../shared/captures/"+log.name+".csv")
		rows = append(rows, motionRow{motion.Case{Name: log.name, Frames: frames}, log.hz})
	}
	return rows
}

func TestHostMotionHasATenthOfThePlainError(t *testing.T) {
	for seed, hz := range []float64{30, 50, 60000.0 / 1001, 60, 60, 75, 90, 120, 144, 165, 240} {
		for _, c := range motion.Disturbed(hz, uint64(seed)) {
			got, plain := motion.Measure(c.Frames, drawnByTakt(t), warmUp), motion.Measure(c.Frames, motion.Plain, warmUp)
			if got.Mean > max(plain.Mean/10, 0.02) || c.Spikes && got.Worst > plain.Worst/10 {
				t.Errorf("%.4g Hz, %s: %+v, and plain has %+v", hz, c.Name, got, plain)
			}
		}
	}
}

func TestLowLatencyKeepsTheMotionSmooth(t *testing.T) {
	compare := func(row motionRow, warmUp time.Duration) {
		on, off := motion.Measure(row.Frames, drawnWith(t, true), warmUp), motion.Measure(row.Frames, drawnByTakt(t), warmUp)
		plain := motion.Measure(row.Frames, motion.Plain, warmUp)
		if on.Mean > max(off.Mean*1.1+0.02, plain.Mean*min(off.Mean/plain.Mean*2, 1.1)) || row.Spikes && on.Worst > plain.Worst/10 {
			t.Errorf("%.4g Hz, %s: %+v; %+v with the switch off, and plain has %+v", row.hz, row.Name, on, off, plain)
		}
	}
	for seed, hz := range simtest.Sweep(30, 50, 60000.0/1001, 60, 75, 119.88, 144, 240) {
		for _, c := range slices.Concat(motion.Disturbed(hz, uint64(seed)), motion.Varying(hz, uint64(seed))) {
			compare(motionRow{c, hz}, warmUp)
		}
	}
	t.Run("real logs", func(t *testing.T) {
		for _, log := range realLogs(t) {
			compare(log, 0)
		}
	})
}

func TestNoPeerMovesMuchMoreSmoothly(t *testing.T) {
	for seed := range uint64(3) {
		for _, row := range motionTable(seed) {
			got := motion.Measure(row.Frames, drawnByTakt(t), warmUp)
			for _, peer := range motion.Peers(row.hz) {
				if theirs := motion.Measure(row.Frames, peer.New(), warmUp); theirs.Mean < got.Mean-0.03 {
					t.Errorf("%v Hz, %s: %+v, and %s has %+v", row.hz, row.Name, got, peer.Name, theirs)
				}
			}
		}
	}
}

func TestHostMotionIsNoWorseOnRealLogs(t *testing.T) {
	for _, log := range realLogs(t) {
		got, plain := motion.Measure(log.Frames, drawnByTakt(t), 0), motion.Measure(log.Frames, motion.Plain, 0)
		simtest.Near(t, log.Name+": error over plain", got.Mean/plain.Mean, 0, 1.1)
	}
}

func TestHostMotionIsNoWorseWhenFramesReallyVary(t *testing.T) {
	for seed, hz := range []float64{60, 60, 75, 144} {
		for _, c := range motion.Varying(hz, uint64(seed)) {
			got, plain := motion.Measure(c.Frames, drawnByTakt(t), warmUp), motion.Measure(c.Frames, motion.Plain, warmUp)
			simtest.Near(t, fmt.Sprint(hz, " Hz, ", c.Name, ": error over plain"), got.Mean/plain.Mean, 0, 1.1)
		}
	}
}

func TestHostMotionStaysWithinTwoFramesOfRealTime(t *testing.T) {
	const refresh = 1.0 / 60
	for _, c := range motion.Varying(60, 1)[:8] { // those in which every frame is whole refreshes
		drawn := drawnByTakt(t)
		for _, frame := range c.Frames {
			simtest.Near(t, c.Name, drawn(frame.Stamp), frame.Stamp.Seconds(), 2*refresh)
		}
	}
	for _, c := range motion.Disturbed(60, 1) {
		drawn, origin := drawnByTakt(t), c.Frames[0].Stamp
		var lag, stampError float64
		for _, frame := range c.Frames {
			stampError = max(stampError, math.Abs((frame.Stamp - frame.Shown).Seconds()))
		}
		for i, frame := range c.Frames {
			behind := (frame.Stamp - origin).Seconds() - drawn(frame.Stamp)
			simtest.Near(t, c.Name, behind, 0, 2*refresh+stampError)
			if i >= len(c.Frames)-600 {
				lag += behind / 600
			}
		}
		simtest.Near(t, c.Name+": drift, as the mean lag of the last ten seconds", lag, 0, 0.0005)
	}
}

func TestHostMotionFollowsANewRateWithinHalfASecond(t *testing.T) {
	for _, size := range []time.Duration{1, 500 * us, ms} {
		stepper, jitter := simtest.Started(t, takt.Config{Pacing: takt.PaceHost}), simtest.Noise(3, size)
		var now time.Duration
		for _, hz := range []int{60, 144, 30, 60, 50, 240, 60, 40} {
			interval := takt.Hz(hz).Interval()
			var moved time.Duration // since half a second
			for k := range 3 * hz {
				now += interval
				frame, what := stepper.Advance(now+jitter()), fmt.Sprint("±", size, ", ", hz, " Hz, frame ", k)
				switch {
				case k >= hz/2:
					moved += frame.SmoothDelta
					simtest.Near(t, what, frame.SmoothDelta, interval, interval/25)
					simtest.Near(t, what+": rate", frame.FrameRate.Hz(), float64(hz), float64(hz)/15)
				case k >= 8: // neither slow motion nor hurry
					simtest.Near(t, what, frame.SmoothDelta, interval, interval/8+size)
				}
				simtest.Equal(t, what+": running slowly", frame.RunningSlowly, false)
			}
			simtest.Near(t, "time moved", moved, interval*time.Duration(3*hz-hz/2), 2*interval)
		}
	}
}

func TestAStallIsPassedOnAtOnce(t *testing.T) {
	for _, stall := range []time.Duration{50 * ms, 200 * ms, time.Hour} {
		stepper := simtest.Started(t, takt.Config{Pacing: takt.PaceHost})
		var now time.Duration
		for k := range 400 {
			length := 10 * ms
			if k == 200 {
				length = stall
			}
			now += length
			simtest.Equal(t, fmt.Sprint("step ", k), stepper.Advance(now).SmoothDelta, length)
		}
	}
}

func TestHostKeepsOneTickAFrame(t *testing.T) {
	for _, c := range motion.Disturbed(60, 2)[:5] {
		stepper, err := takt.NewStepper(takt.Config{Pacing: takt.PaceHost})
		simtest.Must(t, err)
		for i, frame := range c.Frames {
			if ticks := stepper.Advance(frame.Stamp).TickCount; i > 300 {
				simtest.Equal(t, fmt.Sprint(c.Name, ": frame ", i), ticks, 1)
			}
		}
	}
}

// BenchmarkMotion gives the manual's table. Its figures are errors, the same on every run.
func BenchmarkMotion(b *testing.B) {
	run := func(b *testing.B, row motionRow, skip time.Duration) {
		ways := append([]motion.Peer{
			{Name: "plain", New: func() motion.Stepper { return motion.Plain }},
			{Name: "takt", New: func() motion.Stepper { return drawnByTakt(b) }},
		}, motion.Peers(row.hz)...)
		for _, way := range ways {
			b.Run(fmt.Sprintf("%s at %v Hz/%s", row.Name, row.hz, way.Name), func(b *testing.B) {
				var e motion.Error
				for b.Loop() {
					e = motion.Measure(row.Frames, way.New(), skip)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(e.Mean, "mean-ms")
				b.ReportMetric(e.Worst, "worst-ms")
			})
		}
	}
	b.Run("made up", func(b *testing.B) {
		for _, row := range motionTable(0) {
			run(b, row, warmUp)
		}
		for _, c := range motion.Varying(60, 0) {
			run(b, motionRow{c, 60}, warmUp)
		}
	})
	b.Run("real", func(b *testing.B) {
		for _, log := range realLogs(b) {
			run(b, log, 0)
		}
	})
}

var logFolder = flag.String("logs", "../../../shared/motion/aside", "the folder of PresentMon logs for BenchmarkMotionOnLogs")

// BenchmarkMotionOnLogs gives takt's error over a plain accumulator's, for each log in a folder and for all.
func BenchmarkMotionOnLogs(b *testing.B) {
	paths, err := filepath.Glob(filepath.Join(*logFolder, "*.csv"))
	simtest.Must(b, err)
	if len(paths) == 0 {
		b.Skipf("no logs in %s: put some in ../shared/motion/aside, or name a folder with -logs", *logFolder)
	}
	var ratios []float64
	var sumOfLogs float64
	for _, path := range paths {
		frames := readLog(b, path)
		ratio := motion.Measure(frames, drawnByTakt(b), 0).Mean / motion.Measure(frames, motion.Plain, 0).Mean
		ratios, sumOfLogs = append(ratios, ratio), sumOfLogs+math.Log(ratio)
		fmt.Printf("%.3f %s\n", ratio, filepath.Base(path))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(math.Exp(sumOfLogs/float64(len(ratios))), "geomean")
	b.ReportMetric(slices.Min(ratios), "best")
	b.ReportMetric(slices.Max(ratios), "worst")
}

// newMonitor returns the worst errors of the steps and of the rate, from half a second after a move.
// The frame of the move is partly at each rate.
func newMonitor(t *testing.T, from, to takt.Rate, random *rand.Rand, jitter func() time.Duration) (step, rate float64) {
	stepper := simtest.Started(t, takt.Config{Pacing: takt.PaceHost})
	frames := from.Ticks(2*time.Second) + random.Int64N(600)
	for k := range frames {
		stepper.Advance(from.Duration(k+1) + jitter())
	}
	moved := from.Duration(frames) + time.Duration(random.Float64()*float64(from.Interval()-to.Interval()))
	for k := range to.Ticks(2 * time.Second) {
		frame := stepper.Advance(moved + to.Duration(k+1) + jitter())
		if to.Duration(k) >= time.Second/2 {
			step = max(step, math.Abs(frame.SmoothDelta.Seconds()*to.Hz()-1))
			rate = max(rate, math.Abs(frame.FrameRate.Hz()/to.Hz()-1))
		}
	}
	return step, rate
}

func TestANewMonitorIsFollowedThroughNoise(t *testing.T) {
	rates := []int{24, 30, 50, 60, 75, 90, 100, 120, 144, 165, 240, 360}
	for seed := range simtest.Seeds(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		normal := func() time.Duration { return time.Duration(random.NormFloat64() * float64(ms)) }
		for _, from := range rates {
			for _, to := range rates {
				for i, jitter := range []func() time.Duration{simtest.Noise(seed, ms), normal} {
					step, rate := newMonitor(t, takt.Hz(from), takt.Hz(to), random, jitter)
					if step > 0.05 || rate > 0.05+1e-9 { // a whole number of hertz can be just 5% off
						t.Errorf("seed %d, %d to %d Hz, %s: steps are %.1f%% off, and the rate %.1f%%",
							seed, from, to, [...]string{"±1 ms", "a deviation of 1 ms"}[i], 100*step, 100*rate)
					}
				}
			}
		}
	}
}

func TestMissedRefreshesAmidNoiseKeepTheRate(t *testing.T) {
	for seed, hz := range []int{30, 60, 144, 240} {
		for _, missed := range []float64{0.02, 0.1} {
			stepper := simtest.Started(t, takt.Config{Pacing: takt.PaceHost})
			random, jitter := rand.New(rand.NewPCG(uint64(seed), 0)), simtest.Noise(uint64(seed), 500*us)
			var refresh, wrong int64
			for range 5000 {
				refresh++
				if random.Float64() < missed {
					refresh++
				}
				if rate := stepper.Advance(takt.Hz(hz).Duration(refresh) + jitter()).FrameRate; math.Abs(rate.Hz()/float64(hz)-1) > 0.05 {
					wrong++
				}
			}
			simtest.Near(t, fmt.Sprint(hz, " Hz, ", missed, " missed: frames in 5,000 whose rate is 5% off"), wrong, 0, 25)
		}
	}
}

func TestLiftingACapKeepsTheLagAndForgetsThePeriod(t *testing.T) {
	stepper := simtest.Started(t, takt.Config{Pacing: takt.PaceHost, FrameRate: takt.Hz(12)})
	var now, moved time.Duration
	advance := func(delta time.Duration) time.Duration {
		now += delta
		step := stepper.Advance(now).SmoothDelta
		moved += step
		return step
	}
	for range 20 {
		advance(84 * ms)
	}
	simtest.Near(t, "a long frame, held back", advance(94*ms), 84*ms, ms)
	stepper.ClearFrameRate()
	for k := range 600 {
		simtest.Near(t, fmt.Sprint("step ", k, " at the new rate"), advance(16*ms), 16*ms, ms)
	}
	simtest.Near(t, "time moved", moved, now, 10*us)
}

func TestAHostThatFallsBelowAnyDisplayHasTheSlowestRate(t *testing.T) {
	for _, hz := range []int{2, 5, 9, 10} {
		for _, noise := range []time.Duration{1, ms, 10 * ms} {
			stepper, jitter := simtest.Started(t, takt.Config{Pacing: takt.PaceHost}), simtest.Noise(1, noise)
			for k := range int64(120) {
				stepper.Advance(takt.Hz(60).Duration(k + 1))
			}
			for k := range int64(40) {
				if frame := stepper.Advance(2*time.Second + takt.Hz(hz).Duration(k+1) + jitter()); k >= 10 {
					simtest.Near(t, fmt.Sprint(hz, " Hz, ±", noise, ", frame ", k), frame.FrameRate.Hz(), 10, 1)
				}
			}
		}
	}
}
