package engine_test

import (
	"encoding/binary"
	"flag"
	"hash/fnv"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

// check runs a property from a fixed seed, unless -rapid.seed gives another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		simtest.Must(t, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, property)
}

func TestAnyStampsBalanceAndNeverGoBack(t *testing.T) {
	check(t, func(t *rapid.T) {
		cfg := takt.Config{
			TickRate:   rates().Draw(t, "rate"),
			Policy:     takt.Policy(rapid.IntRange(0, 3).Draw(t, "policy")),
			KeepJitter: rapid.Bool().Draw(t, "keep jitter"),
		}
		stepper, err := takt.NewStepper(cfg)
		if err != nil {
			t.Fatal(err)
		}
		tick := int64(cfg.TickRate.Interval())
		moves := rapid.OneOf(rapid.Int64Range(tick-tick/8, tick+tick/8), rapid.Int64Range(-3*tick, 3*tick), rapid.Int64Range(-1e15, 1e15))

		var now, elapsed time.Duration
		previous := stepper.Advance(now)
		for _, move := range rapid.SliceOfN(moves, 20, 300).Draw(t, "moves") {
			now += time.Duration(move)
			frame, l := stepper.Advance(now), stepper.Ledger()
			elapsed += frame.Delta
			if l.Elapsed != elapsed || l.Elapsed != l.Simulated+l.Owed+l.Dropped+l.Paused+l.Adjusted ||
				l.Adjusted != 0 && cfg.Policy != takt.OnePerFrame {
				t.Fatalf("after %v the ledger is %+v", elapsed, l)
			}
			if frame.LastTick < previous.LastTick || frame.TickCount == 0 && frame.Alpha < previous.Alpha || frame.Alpha >= 1 {
				t.Fatalf("went from %+v to %+v", previous, frame)
			}
			previous = frame
		}
	})
}

// The same digest on every platform shows that no step depends on how a CPU rounds.
func TestSameStampsGiveTheSameTicksEverywhere(t *testing.T) {
	digest := fnv.New64a()
	for policy := takt.CatchUp; policy <= takt.Variable; policy++ {
		stepper, jitter := simtest.Started(t, takt.Config{TickRate: ntsc, Policy: policy, MaxCatchUp: 1.7}), simtest.Noise(7, 2*ms)
		var now time.Duration
		for k := range int64(20_000) {
			switch k % 4000 {
			case 1000:
				simtest.Must(t, stepper.RampScale("slow", 0.37, 3*time.Second))
			case 2000:
				simtest.Must(t, stepper.RampScale("slow", 1, time.Second))
			case 3000:
				now += 700 * ms
			}
			f := stepper.Advance(now + takt.Hz(60).Duration(k+1) + jitter())
			simtest.Must(t, binary.Write(digest, binary.LittleEndian,
				[]int64{f.LastTick, f.DroppedTicks, int64(f.GameTime), int64(f.SmoothDelta), int64(math.Float64bits(f.Alpha))}))
		}
	}
	simtest.Equal(t, "digest, as on linux/amd64", digest.Sum64(), 2088290453096736683)
}
