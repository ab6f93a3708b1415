package engine_test

import (
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestResetsBookOwedTicksAsPaused(t *testing.T) {
	for _, rate := range []takt.Rate{takt.Hz(60), ntsc, takt.Hz(144)} {
		stepper := simtest.Started(t, takt.Config{TickRate: rate, Policy: takt.Queue})
		var now time.Duration
		for k := range 1000 {
			now += time.Duration(1+k%5) * 100 * ms // the longer ones drop ticks too
			stepper.Advance(now)
			stepper.Reset()
			stepper.Advance(now)
		}
		ledger := stepper.Ledger()
		simtest.Equal(t, "adjusted", ledger.Adjusted, 0)
		simtest.Equal(t, "balance", simtest.Balances(ledger), true)
		simtest.Near(t, "owed", ledger.Owed, 0, rate.Interval())
	}
}

func TestSmoothDeltaLeavesOutALoad(t *testing.T) {
	for _, load := range []time.Duration{100 * ms, 5 * time.Second} {
		stepper, frame := simtest.Started(t, takt.Config{TickRate: takt.Hz(50)}), 20*ms
		for k := range time.Duration(300) {
			now := (k + 1) * frame
			if k >= 200 {
				now += load
			}
			if k == 200 {
				stepper.Reset()
			}
			simtest.Equal(t, "SmoothDelta", stepper.Advance(now).SmoothDelta, frame)
		}
	}
}
