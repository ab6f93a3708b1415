package engine_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
)

func TestGlidingGivesWhatPunctualFramesWould(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		rate := []takt.Rate{takt.Hz(1 + random.IntN(5000)), takt.Ratio(60000, 1001), takt.Every(time.Duration(1e3 + random.IntN(1e9)))}[seed%3]
		var steppers [2]*takt.Stepper
		origin := time.Duration(random.Int64N(1e12))
		for i := range steppers {
			steppers[i], _ = takt.NewStepper(takt.Config{TickRate: rate, Pacing: takt.PaceServer, Policy: takt.Queue})
			steppers[i].Advance(origin)
		}
		framed, glider := steppers[0], (*engine.Glider)(steppers[1])
		punctual := func() (tick takt.Tick, due time.Duration) {
			due, _ = framed.NextTick()
			for tick = range framed.Advance(due).Ticks() { //nolint:revive // it has one
			}
			return tick, due
		}
		next, _ := steppers[1].NextTick()
		for range 50 {
			if skipped := random.Int64N(40) - 30; skipped > 0 {
				_, last := glider.Position()
				var due time.Duration
				for range skipped {
					_, due = punctual()
				}
				if got := glider.DueOf(last + skipped); got != due {
					t.Fatalf("seed %d: tick %d is due at %v; want %v", seed, last+skipped, got, due)
				}
				glider.Skip(last+skipped, due+time.Hour)
				next, _ = steppers[1].NextTick()
			}
			want, wantDue := punctual()
			wantNext, _ := framed.NextTick()
			tick, due, after := glider.Step(next, next+rate.Interval()/2)
			next = after
			if !glider.Steady() || takt.Tick(tick) != want || due != wantDue || next != wantNext || steppers[1].Ledger() != framed.Ledger() {
				t.Fatalf("seed %d: got %+v due at %v, then %v, and %+v; want %+v at %v, then %v, and %+v",
					seed, tick, due, next, steppers[1].Ledger(), want, wantDue, wantNext, framed.Ledger())
			}
		}
	}
}
