package stacks

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/clock"
)

const (
	ms          = time.Millisecond
	windowsStep = time.Second / 64
)

// coarseAlarm counts from a time that moves in steps, and rings only at a step, or late by stopped.
type coarseAlarm struct {
	goAlarm
	clock   clock.Clock
	roundUp bool
	stopped time.Duration
}

func (a *coarseAlarm) step() time.Duration { return windowsStep }

func (a *coarseAlarm) set(after time.Duration) {
	now := a.clock.Now()
	due := now + after
	if a.roundUp {
		due += windowsStep - 1
	}
	a.goAlarm.set(max(due.Truncate(windowsStep), now.Truncate(windowsStep)+windowsStep) - now + a.stopped)
}

// block returns what a sampler makes of a 60 Hz frame that sleeps for length.
func block(t *testing.T, alarm coarseAlarm, phase, length time.Duration) (found Sample) {
	synctest.Test(t, func(*testing.T) {
		alarm.clock = clock.NewStandard()
		s := NewSampler(alarm.clock.Now, func() Phase { return InTicks }, func() int64 { return 1 })
		alarm.goAlarm, s.alarm = s.alarm.(goAlarm), &alarm
		defer s.Stop()
		time.Sleep(phase)
		s.Expect(Current(new([64]byte)), 0, time.Second/60)
		s.Begin(time.Second / 60)
		time.Sleep(length)
		found, _ = s.End()
	})
	return found
}

func TestACoarseTimerDoesNotTurnABlockedTickIntoAStall(t *testing.T) {
	for phase := time.Duration(0); phase < windowsStep; phase += ms {
		for _, roundUp := range []bool{false, true} {
			alarm := coarseAlarm{roundUp: roundUp}
			if state := block(t, alarm, phase, 30*ms).State; state == Stopped {
				t.Errorf("at phase %v, a 30 ms sleep was taken for a stop", phase)
			}
			if state := block(t, alarm, phase, 40*ms).State; state != "sleep" {
				t.Errorf("at phase %v, a 40 ms sleep was taken for %q", phase, state)
			}
		}
	}
}

func TestALongSilenceIsAStallUnderACoarseTimerToo(t *testing.T) {
	if state := block(t, coarseAlarm{stopped: 10 * time.Second}, 0, 10*time.Second).State; state != Stopped {
		t.Errorf("the state is %q; want %q", state, Stopped)
	}
}
