package tickinput

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

func TestChangesGiveBackEverySample(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, 1, 1, -640, 0.1, -1e300, math.NaN()}
	var before, decoded Sample
	for range 2000 {
		var next Sample
		for range random.IntN(20) {
			next.Set(Of(Kind(random.IntN(int(kinds))), random.Int64N(2)<<40, random.IntN(2)), values[random.IntN(len(values))])
		}
		changes := next.AppendChanges(nil, before)
		simtest.Must(t, decoded.ApplyChanges(changes))
		simtest.Equal(t, "the same", slices.Equal(decoded, next), true)
		simtest.Equal(t, "bytes for no change", len(next.AppendChanges(nil, next)), 0)
		if len(changes) > 0 {
			simtest.Equal(t, "a cut is an error", new(Sample).ApplyChanges(changes[:len(changes)-1]) != nil, true)
		}
		before = next
	}
}

func TestOnlyWhatOneTickMaySeeIsAnEvent(t *testing.T) {
	for kind, want := range map[Kind][3]bool{ // on coming, staying and going
		Key: {true, false, true}, MouseButton: {true, false, true}, Pad: {true, false, true}, PadButton: {true, false, true},
		StandardButton: {true, false, true}, Touch: {true, false, true},
		Wheel: {true, true, false}, Char: {true, true, false}, Window: {true, true, false}, Cursor: {}, PadAxis: {}, Screen: {}, Status: {},
		KeyPress: {true, true, false}, KeyRelease: {true, true, false}, MousePress: {true, true, false}, MouseRelease: {true, true, false},
	} {
		on, moved := Sample{{Control{Kind: kind}, 1, 0}}, Sample{{Control{Kind: kind}, 2, 0}}
		simtest.Equal(t, "events", [3]bool{on.HasEventsSince(nil), moved.HasEventsSince(on), Sample{}.HasEventsSince(on)}, want)
	}
}
