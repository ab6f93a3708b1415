package compare

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// play runs ten seconds on a 60 Hz display. It calls midway a second before the end, so that
// what happens there is still in the graphs, and returns the ticks that each ran.
func play(t *testing.T, fault Fault, midway func(*takt.Loop, *clock.Sim)) (both Comparison, taktTicks, plainTicks int) {
	t.Helper()
	sim := clock.NewSim(clock.SimConfig{})
	faulty := &Clock{Clock: sim}
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(20), Pacing: takt.PaceHost, Clock: faulty})
	if err != nil {
		t.Fatal(err)
	}
	defer loop.Close()
	for i := range 600 {
		if i == 540 && midway != nil {
			midway(loop, sim)
		}
		sim.Advance(time.Second / 60)
		faulty.Disturb(fault)
		frame, err := loop.Next(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		both.Add(frame, sim.Now())
		taktTicks, plainTicks = taktTicks+both.Takt.Ticks, plainTicks+both.Plain.Ticks
		loop.EndWork()
	}
	return both, taktTicks, plainTicks
}

func TestAFaultyClockReachesOnlyTheAccumulator(t *testing.T) {
	for _, fault := range []Fault{Noisy, Coarse} {
		both, _, _ := play(t, fault, nil)
		if filtered, plain := both.Takt.Errors.Mean(), both.Plain.Errors.Mean(); filtered > 0.5 || plain < 1.5 {
			t.Errorf("%s: the errors are %.2f ms for takt and %.2f for the accumulator", fault, filtered, plain)
		}
	}
}

func TestBothAgreeOnATrueClock(t *testing.T) {
	for name, midway := range map[string]func(*takt.Loop, *clock.Sim){
		"steady": nil,
		"hidden": func(loop *takt.Loop, sim *clock.Sim) { sim.Advance(time.Minute); loop.Reset() },
		"paused": func(loop *takt.Loop, _ *clock.Sim) { loop.Pause() },
		"stepped": func(loop *takt.Loop, _ *clock.Sim) {
			if err := loop.Step(5); err != nil {
				t.Error(err)
			}
		},
		"slow": func(loop *takt.Loop, _ *clock.Sim) {
			if err := loop.SetScale(0.2); err != nil {
				t.Error(err)
			}
		},
	} {
		both, taktTicks, plainTicks := play(t, "", midway)
		if apart := taktTicks - plainTicks; apart < -1 || apart > 1 {
			t.Errorf("%s: takt ran %d ticks and the accumulator %d", name, taktTicks, plainTicks)
		}
		if filtered, plain := both.Takt.Errors.Mean(), both.Plain.Errors.Mean(); max(filtered, plain) > 0.05 {
			t.Errorf("%s: the errors are %.2f ms for takt and %.2f for the accumulator", name, filtered, plain)
		}
	}
}
