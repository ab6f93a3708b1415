package engine_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// waits are the ways to stop or slow a game, each with the control that ends it.
var waits = map[string]struct{ begin, end func(*takt.Stepper) }{
	"a pause":     {(*takt.Stepper).Pause, (*takt.Stepper).Resume},
	"a freeze":    {func(s *takt.Stepper) { _ = s.Freeze(time.Hour) }, (*takt.Stepper).Thaw},
	"no scale":    {func(s *takt.Stepper) { _ = s.SetScale(0) }, func(s *takt.Stepper) { _ = s.SetScale(1) }},
	"slow motion": {func(s *takt.Stepper) { _ = s.SetScale(0.0001) }, func(s *takt.Stepper) { _ = s.SetScale(1) }},
	"a limit":     {func(s *takt.Stepper) { s.SetTickLimit(0) }, func(s *takt.Stepper) { s.SetTickLimit(math.MaxInt64) }},
}

func TestAWaitWithNoFramesEndsWithNoBurstAndNoDrop(t *testing.T) {
	rate := takt.Hz(60)
	for name, wait := range waits {
		for _, pacing := range []takt.Pacing{takt.PaceCapped, takt.PaceHost, takt.PaceServer} {
			for _, framesInWait := range []int64{0, 1} {
				s := simtest.Started(t, takt.Config{Pacing: pacing})
				for k := range int64(60) {
					s.Advance(rate.Duration(k + 1))
				}
				wait.begin(s)
				for k := range framesInWait {
					s.Advance(rate.Duration(61 + k))
				}
				wait.end(s)
				for k := range int64(60) {
					if f := s.Advance(11*time.Second + rate.Duration(k)); f.TickCount != 1 || f.DroppedTicks != 0 {
						t.Fatalf("%v, frame %d after %s: %d ticks and %d dropped; want 1 and 0", pacing, k, name, f.TickCount, f.DroppedTicks)
					}
				}
				l := s.Ledger()
				simtest.Near(t, name+": the time not played", l.Paused+l.Adjusted, 10*time.Second, 20*time.Millisecond)
				simtest.Equal(t, name+": the ledger", l.Simulated+l.Owed+l.Dropped+l.Paused+l.Adjusted, l.Elapsed)
			}
		}
	}
}

func TestAControlThatEndsNoWaitLeavesAHitchToBeMadeUp(t *testing.T) {
	for name, wait := range waits {
		s := simtest.Started(t, takt.Config{TickRate: takt.Hz(100)})
		wait.end(s)
		simtest.Equal(t, "ticks after the end of "+name, s.Advance(200*time.Millisecond).TickCount, 20)
	}
}

func TestAStepperRefusesObservers(t *testing.T) {
	_, err := takt.NewStepper(takt.Config{Observers: []takt.Observer{new(simtest.Witness)}})
	if err == nil || !strings.Contains(err.Error(), "Observers") {
		t.Errorf("got %v; want an error that names Observers", err)
	}
}
