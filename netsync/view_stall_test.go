package netsync_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// stallingServer returns when each tick runs on a real Stepper, which makes up a part of each stall and drops the rest.
func stallingServer(t *testing.T, rate takt.Rate, length, stall time.Duration, at func(n int) time.Duration) func(int64) time.Duration {
	server, ran := newStepper(t, takt.Config{TickRate: rate, Pacing: takt.PaceServer}), []time.Duration{0}
	server.Advance(0)
	for i, n := int64(1), 0; rate.Duration(i) < length+time.Second; i++ {
		now := rate.Duration(i)
		if now >= at(n) {
			if now < at(n)+stall {
				continue
			}
			now, i, n = at(n)+stall, i-1, n+1
		}
		ran = append(ran, slices.Repeat([]time.Duration{now}, server.Advance(now).TickCount)...)
	}
	return func(tick int64) time.Duration { return ran[max(tick, 0)] }
}

func TestAViewCoversAServerThatStallsAgainAndAgain(t *testing.T) {
	t.Parallel()
	for _, tickRate := range sweep(2, 20, 60) {
		for _, stall := range sweep(2, 335*ms, 400*ms, 200*ms) {
			for _, second := range sweep(2, 2*time.Second, 15*time.Second, time.Second, 4*time.Second, 7*time.Second) {
				s := stream{tickRate: takt.Hz(tickRate), every: 1, frameRate: takt.Hz(60), length: 5 * time.Minute}
				s.sent = stallingServer(t, s.tickRate, s.length, stall, func(n int) time.Duration {
					return 10*time.Second + time.Duration(n/2)*30*time.Second + time.Duration(n%2)*second + time.Duration(n)*7*ms
				})
				got := scoreOf(s.watch(s.view(t), s.snapshots(routes()[0].make(seeded(1)))))
				if got.starved >= 0.01 {
					t.Errorf("%d Hz, two stalls of %v, %v apart, every 30 s: %+v", tickRate, stall, second, got)
				}
			}
		}
	}
}

// stallingLink holds the snapshots that are sent during one stall, and delivers them at its end.
func stallingLink(over route, at, stall time.Duration) route {
	return func(sent time.Duration) (time.Duration, bool) {
		delay, arrives := over(sent)
		if sent >= at && sent < at+stall {
			delay += at + stall - sent
		}
		return delay, arrives
	}
}

func TestOneStallRaisesTheDelayForNoLongerThanTheManualSays(t *testing.T) {
	t.Parallel()
	const manualSays = 13 * time.Second
	for _, stall := range simtest.Sweep(400*ms, 150*ms, 200*ms, 300*ms, 470*ms, 485*ms, 500*ms, 600*ms) {
		for _, at := range sweep(2, 10*time.Second, 3*time.Second, 20*time.Second, 35*time.Second, 70*time.Second) {
			for _, s := range sweep(2, streams()...) {
				s.length, s.sent = at+30*time.Second, s.tickRate.Duration
				steady := func() route { return routes()[0].make(seeded(1)) }
				usual := s.watch(s.view(t), s.snapshots(steady()))
				ofLink := s.watch(s.view(t), s.snapshots(stallingLink(steady(), at, stall)))
				s.sent = stallingServer(t, s.tickRate, s.length, stall, func(n int) time.Duration { return at + time.Duration(n)*time.Hour })
				for what, frames := range map[string][]drawn{"link": ofLink, "server": s.watch(s.view(t), s.snapshots(steady()))} {
					highUntil := at
					for i, f := range frames {
						if f.delay > usual[i].delay+10*ms {
							highUntil = f.stamp
						}
					}
					if highUntil > at+manualSays {
						t.Errorf("%v: after a %s stall of %v at %v, the delay was high for %v", s, what, stall, at, highUntil-at)
					}
				}
			}
		}
	}
}

func TestMotionIsEvenWhenSnapshotsResume(t *testing.T) {
	for _, still := range []int64{39, 60, 600} {
		for _, every := range []int64{1, 3, 6} {
			const stops = 1200
			rate, view := takt.Hz(60), newView(t, netsync.ViewConfig{})
			balls, err := history.New[float64](64)
			simtest.Must(t, err)
			var last float64
			var steps []float64
			for tick := int64(1); tick < stops+still+120; tick++ {
				// The ball moves 1 a tick, but for a time in which nothing is sent.
				if moved := tick - min(max(tick-stops, 0), still); moved%every == 0 && (tick <= stops || tick > stops+still) {
					view.Add(tick, rate.Duration(tick))
					balls.Put(tick, float64(moved))
				}
				from, to, fraction, _ := balls.AtTick(view.At(rate.Duration(tick) + 5*ms))
				x := from + (to-from)*fraction
				if x > stops {
					steps = append(steps, x-last)
				}
				last = x
			}
			if steps[0] > 1.05 || slices.ContainsFunc(steps[1:], func(step float64) bool { return math.Abs(step-1) > 0.07 }) {
				t.Errorf("after %d still ticks, with a snapshot in every %d, the ball moved by %.2f", still, every, steps[:10])
			}
		}
	}
}
