package audioclock_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/audioclock"
	"github.com/takt/takt/internal/testkit/simtest"
)

// writeOnceAFrame runs a game that never tops its buffer up, beside a perfect device that holds
// the step which it is playing. It returns the underruns in the second minute.
func writeOnceAFrame(clock *audioclock.Clock, frame, step time.Duration, polled bool) (underruns int) {
	var taken, nextStep time.Duration
	written, ratio := 32*ms, 1.0
	for now := time.Duration(0); now < 2*time.Minute; now += frame {
		for ; nextStep <= now; nextStep += step {
			if written-taken >= step {
				taken += step
			} else if now > time.Minute {
				underruns++
			}
			if !polled {
				clock.Report(max(taken-step, 0), nextStep)
			}
		}
		if polled {
			clock.Report(max(taken-step, 0), now)
		}
		written += time.Duration(float64(frame) * ratio)
		ratio = clock.Ratio(written, now)
	}
	return underruns
}

func TestTheDefaultLevelLastsFromOneFrameToTheNext(t *testing.T) {
	for _, hz := range []int{20, 30, 60, 144} {
		for _, step := range []time.Duration{takt.Hz(96000).Duration(256), 10 * ms, takt.Hz(44100).Duration(1024), 40 * ms, 100 * ms} {
			for _, polled := range []bool{false, true} {
				clock, err := audioclock.New(audioclock.Config{})
				simtest.Must(t, err)
				frame, name := takt.Hz(hz).Interval(), fmt.Sprint(hz, " Hz, steps of ", step, ", polled ", polled)
				simtest.Equal(t, name+": underruns", writeOnceAFrame(clock, frame, step, polled), 0)
				simtest.Near(t, name+": the level", clock.Level(), 0, 2*frame+3*max(step, frame)+11*ms)
			}
		}
	}
}

func TestAHitchOrAPauseDoesNotRaiseTheLevel(t *testing.T) {
	clock, err := audioclock.New(audioclock.Config{})
	simtest.Must(t, err)
	var now time.Duration
	for i := range 6000 {
		now += 10*ms + map[int]time.Duration{5000: 400 * ms, 5500: time.Minute, 5501: time.Minute}[i]
		clock.Report(now, now)
		clock.Ratio(now+clock.Level(), now)
	}
	simtest.Equal(t, "a write, a frame, two steps and the margin", clock.Level(), 50*ms)
}
