package pace_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestPreciseWaitLearnsItsMargin(t *testing.T) {
	cfg := takt.Config{FrameRate: takt.Hz(144), Wait: takt.WaitPrecise}
	frames := simtest.New(t, cfg, simtest.Oversleeping(100*us, 900*us, 300*us, 1400*us)).Play(10 * time.Second)
	for i := 20; i < len(frames); i++ {
		simtest.Near(t, "interval", frames[i].Timing.Start-frames[i-1].Timing.Start, 6_944_444, 1)
	}
}

func TestOneBadWakeDoesNotWidenTheMargin(t *testing.T) {
	for _, wait := range []takt.Wait{takt.WaitBalanced, takt.WaitPrecise} {
		for outlier := 400; outlier < 404; outlier++ { // whichever sleep of a frame it hits
			pattern := make([]time.Duration, 5000)
			for i := range pattern {
				pattern[i] = 100 * us
			}
			pattern[outlier] = 12 * ms
			frames := simtest.New(t, takt.Config{Wait: wait}, simtest.Oversleeping(pattern...)).Play(12 * time.Second)

			normal, hit := frames[100].Timing.Spin, 0
			for i, frame := range frames {
				if frame.Timing.Start-frame.Timing.Deadline > 10*ms {
					hit = i
				}
			}
			if hit <= 100 {
				t.Fatal("the outlier made no frame late")
			}
			for _, frame := range frames[hit+1:] {
				simtest.Equal(t, "lateness", frame.Timing.Start, frame.Timing.Deadline)
				simtest.Near(t, fmt.Sprint(wait, " spin"), frame.Timing.Spin, normal, 50*us)
			}
		}
	}
}

func TestBalancedWaitKeepsToItsBudget(t *testing.T) {
	for _, hz := range []int{60, 240, 1000} {
		rig := simtest.New(t, takt.Config{TickRate: takt.Hz(hz)}, clock.SimConfig{Jitter: 3 * ms})
		var spin time.Duration
		for _, frame := range rig.Play(10 * time.Second) {
			spin += frame.Timing.Spin
		}
		if spin > 10*time.Second/20 {
			t.Errorf("%d Hz: spun for %v of 10s", hz, spin)
		}
	}
}
