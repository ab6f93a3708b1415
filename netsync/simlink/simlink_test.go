package simlink_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

const ms = time.Millisecond

// delaysOf sends 10,000 packets, a millisecond apart.
func delaysOf(t *testing.T, seed uint64, cfg simlink.Config) (delays []time.Duration) {
	sim := clock.NewSim(clock.SimConfig{Start: time.Hour})
	link, err := simlink.New(sim, seed, cfg)
	simtest.Must(t, err)
	for range 10_000 {
		sent := sim.Now()
		link.Send(func() { delays = append(delays, sim.Now()-sent) })
		sim.Advance(ms)
	}
	sim.Advance(time.Second)
	return delays
}

func TestEachFaultHasItsShare(t *testing.T) {
	jittered := delaysOf(t, 1, simlink.Config{Delay: 40 * ms, Jitter: 20 * ms})
	simtest.Near(t, "the least delay", slices.Min(jittered), 20*ms+ms/20, ms/20)
	simtest.Near(t, "the greatest", slices.Max(jittered), 60*ms-ms/20, ms/20)
	simtest.Near(t, "packets with loss", len(delaysOf(t, 1, simlink.Config{Loss: 0.1})), 9000, 100)
	simtest.Near(t, "with duplicates", len(delaysOf(t, 1, simlink.Config{Duplicate: 0.1})), 11_000, 100)
	reordered := delaysOf(t, 1, simlink.Config{Delay: 40 * ms, Reorder: 0.1})
	simtest.Near(t, "overtaken ones", len(slices.DeleteFunc(reordered, func(d time.Duration) bool { return d != 80*ms })), 1000, 100)
}

func TestASeedFixesTheLink(t *testing.T) {
	cfg := simlink.Config{Delay: 40 * ms, Jitter: 20 * ms, Loss: 0.1, Duplicate: 0.1, Reorder: 0.1}
	simtest.Equal(t, "the same seed", slices.Equal(delaysOf(t, 1, cfg), delaysOf(t, 1, cfg)), true)
	simtest.Equal(t, "another", slices.Equal(delaysOf(t, 1, cfg), delaysOf(t, 2, cfg)), false)
}

func TestAnOutageLosesWhatIsSentInIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, err := simlink.New(nil, 1, simlink.Config{Delay: 15 * ms})
		simtest.Must(t, err)
		arrived := make(chan rune, 6)
		for _, packet := range "abcdef" {
			if packet == 'b' || packet == 'c' {
				link.Outage(15 * ms)
			}
			link.Send(func() { arrived <- packet })
			time.Sleep(10 * ms)
		}
		time.Sleep(time.Second)
		simtest.Equal(t, "packets", len(arrived), 3)
		simtest.Equal(t, "which", string([]rune{<-arrived, <-arrived, <-arrived}), "aef")
	})
}

func TestABadConfigIsNamed(t *testing.T) {
	link, err := simlink.New(nil, 1, simlink.Config{})
	simtest.Must(t, err)
	for naming, cfg := range map[string]simlink.Config{
		"Delay is -1ms": {Delay: -ms}, "Jitter is 2ms": {Delay: ms, Jitter: 2 * ms},
		"Loss is 5": {Loss: 5}, "Duplicate is NaN": {Duplicate: math.NaN()}, "Reorder is -1": {Reorder: -1},
	} {
		_, newErr := simlink.New(nil, 1, cfg)
		for _, err := range []error{newErr, link.Set(cfg)} {
			if err == nil || !strings.Contains(err.Error(), naming) {
				t.Errorf("got %v; want an error naming %q", err, naming)
			}
		}
	}
}

func TestAStreamLosesNothingAndKeepsItsOrder(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	const delay, resend = 40 * time.Millisecond, 200 * time.Millisecond
	link, err := simlink.New(sim, 1, simlink.Config{Delay: delay, Jitter: delay / 2, Loss: 0.01, ResendAfter: resend})
	simtest.Must(t, err)
	var came, heldUp int
	for i := range 6000 {
		sent := sim.Now()
		link.Send(func() {
			simtest.Equal(t, "the packet", i, came)
			if came++; sim.Now()-sent > 2*delay {
				heldUp++
			}
		})
		sim.Advance(time.Second / 60)
	}
	sim.Advance(time.Second)
	simtest.Equal(t, "packets", came, 6000)
	simtest.Near(t, "packets behind 60 resends", heldUp, 600, 200)
	if _, err := simlink.New(sim, 1, simlink.Config{ResendAfter: resend, Reorder: 0.1}); err == nil {
		t.Error("a stream was allowed to reorder")
	}
}
