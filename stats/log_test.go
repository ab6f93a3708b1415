package stats_test

import (
	"context"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

func TestALogOfLateFramesFoldsRepeats(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		monitor, err := stats.New(stats.Config{})
		simtest.Must(t, err)
		var out strings.Builder
		ctx, stop := context.WithCancel(t.Context())
		go monitor.LogLateFrames(ctx, log.New(&out, "", 0))

		cfg := takt.Config{TickRate: takt.Hz(50), Pacing: takt.PaceHost, Observers: []takt.Observer{monitor}}
		simtest.PlayEach(t, cfg, 40*time.Second, func(loop *takt.Loop, sim *clock.Sim, f takt.Frame) {
			time.Sleep(f.Delta)
			for range f.Ticks() {
				if f.Index == 1010 {
					sim.Advance(50 * time.Millisecond)
				}
			}
			loop.EndWork()
			sim.Advance(20 * time.Millisecond)
			if f.Index == 1210 {
				sim.Advance(time.Second)
			}
			if f.Index%20 == 0 { // a slow host
				sim.Advance(time.Duration(20+f.Index/100) * time.Millisecond)
			}
		})
		stop()
		synctest.Wait()
		simtest.Equal(t, "the log", out.String(), `
frame 20 took 40ms, so frame 21 was 20ms late: host
frame 40 took 40ms, so frame 41 was 20ms late: host
frame 60 took 40ms, so frame 61 was 20ms late: host
frame 80 took 40ms, so frame 81 was 20ms late: host
frame 100 took 41ms, so frame 101 was 21ms late: host
frame 500 took 45ms, so frame 501 was 25ms late: host (the worst of 21 more like it)
frame 1010 took 70ms, so frame 1011 was 50ms late: update
frame 1210 took 1.02s, so frame 1211 was 1s late: host
ticks dropped: 38, and 38 in all
frame 1400 took 54ms, so frame 1401 was 34ms late: host (the worst of 44 more like it)
frame 1800 took 58ms, so frame 1801 was 38ms late: host (the worst of 20 more like it)
`[1:])
	})
}

func TestALogCountsEveryDroppedTickEverLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		monitor, err := stats.New(stats.Config{Tolerance: time.Hour})
		simtest.Must(t, err)
		var out strings.Builder
		ctx, stop := context.WithCancel(t.Context())
		go monitor.LogLateFrames(ctx, log.New(&out, "", 0))

		time.Sleep(time.Second / 2)
		for second := int64(1); second <= 200; second++ {
			frame := takt.Frame{Index: second}
			if second <= 40 || second >= 190 {
				frame.DroppedTicks = 5
			}
			monitor.Observe(frame, takt.Timing{})
			time.Sleep(time.Second)
		}
		monitor.Observe(takt.Frame{Index: 201, DroppedTicks: 1}, takt.Timing{})
		stop()
		synctest.Wait()
		simtest.Equal(t, "the log", out.String(), `
ticks dropped: 5, and 5 in all
ticks dropped: 50, and 55 in all
ticks dropped: 100, and 155 in all
ticks dropped: 45, and 200 in all
ticks dropped: 5, and 205 in all
ticks dropped: 50, and 255 in all
ticks dropped: 1, and 256 in all
`[1:])
	})
}

func waitForGood(release <-chan struct{}) { <-release }

func TestAFrameThatHangsIsLoggedOnceWhileItLasts(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		monitor, err := stats.New(stats.Config{Stacks: true})
		simtest.Must(t, err)
		var out strings.Builder
		ctx, stop := context.WithCancel(t.Context())
		go monitor.LogLateFrames(ctx, log.New(&out, "", 0))
		loop, release := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{monitor}}), make(chan struct{})
		go func() {
			for frame := range loop.Frames(ctx) {
				if frame.Index == 5 {
					waitForGood(release)
				}
			}
		}()
		time.Sleep(time.Minute)
		stop()
		synctest.Wait()
		const want = "frame 5 has not ended for over a second, in stats_test.waitForGood, waiting (chan receive), at "
		if !strings.HasPrefix(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("the log is %q; want one line that starts with %q", out.String(), want)
		}
		close(release)
	})
}
