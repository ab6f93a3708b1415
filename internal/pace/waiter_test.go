package pace

import (
	"testing"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/ring"
)

const (
	us = time.Microsecond
	ms = time.Millisecond
)

type wait struct{ late, spun time.Duration }

// nappingSim is a simulated clock that can nap, as the system's can. Its naps end late by the given times, in turn.
type nappingSim struct {
	*clock.Sim
	late []time.Duration
	naps int
}

func withNaps(sim *clock.Sim, late ...time.Duration) clock.Clock {
	return &nappingSim{Sim: sim, late: late}
}

func (c *nappingSim) Nap(deadline time.Duration) {
	if deadline > c.Now() {
		c.Spin(deadline + c.late[c.naps%len(c.late)])
		c.naps++
	}
}

// waits waits for each of 300 deadlines in turn.
func waits(c clock.Clock, mode WaitMode, interval time.Duration) (all []wait) {
	p := NewWaiter(c, mode)
	for k := range time.Duration(300) {
		now, deadline := c.Now(), (k+1)*interval
		for !p.Reached(now, deadline) {
			now = p.Approach(now, deadline, interval)
		}
		start, spun := p.Finish(now, deadline)
		all = append(all, wait{start - deadline, spun})
	}
	return all
}

func TestANapLeavesOnlyMicrosecondsToSpin(t *testing.T) {
	for _, interval := range []time.Duration{4 * ms, 7 * ms, 20 * ms} {
		sim := clock.NewSim(clock.SimConfig{Oversleep: []time.Duration{60 * us, 240 * us, 120 * us}})
		for k, w := range waits(withNaps(sim, 10*us), Balanced, interval) {
			// The first guess at a nap's lateness is forgotten after one window.
			if guard := min(interval/200, spinGuard); w.late != 0 || k > ring.MaxWindow && w.spun != guard {
				t.Fatalf("every %v, wait %d: %+v; want on time after a spin of %v", interval, k, w, guard)
			}
		}
	}
}

func TestTheSpinWidensForNapsThatEndLate(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	for k, w := range waits(withNaps(sim, 20*us, 200*us), Balanced, 20*ms)[4:] {
		if want := [...]time.Duration{205 * us, 25 * us}[k%2]; w != (wait{0, want}) {
			t.Fatalf("wait %d: %+v; want on time after a spin of %v", k, w, want)
		}
	}
}

func TestEachModeOnAClockThatWakesLate(t *testing.T) {
	for mode, want := range map[WaitMode]wait{
		Eco:     {late: 80 * us},
		Precise: {spun: 80*us*9/8 + preciseGuard - 80*us},
		Fixed:   {late: -13 * us, spun: (1500 - 80 - 13) * us},
	} {
		sim := clock.NewSim(clock.SimConfig{Oversleep: []time.Duration{80 * us}})
		if got := waits(withNaps(sim, time.Second), mode, 20*ms)[299]; got != want {
			t.Errorf("mode %d: %+v; want %+v", mode, got, want)
		}
	}
}
