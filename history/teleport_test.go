package history_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
)

// spawned is a player that was made anew in a tick, as by a respawn.
func spawned(tick int64, x float64) player {
	p := player{X: x}
	p.Teleport(takt.Tick{Index: tick})
	return p
}

func TestOnlyTheObjectThatTeleportedIsHeld(t *testing.T) {
	from := []player{spawned(1, 10), spawned(1, 20), spawned(1, 30)}
	to := []player{spawned(1, 14), spawned(9, 900)} // one walks, one respawns, and one leaves
	for fraction, want := range map[float64][]float64{0: {10, 20, 30}, 0.75: {13, 20, 30}, 1: {14, 900, 30}} {
		bySeat := maps.Collect(history.BlendSlice(from, to, fraction))
		byKey := maps.Collect(history.BlendMap(
			map[int]player{0: from[0], 1: from[1], 2: from[2]}, map[int]player{0: to[0], 1: to[1], 7: {}}, fraction))
		for _, got := range []map[int]player{bySeat, byKey} {
			simtest.Equal(t, "players", len(got), len(want))
			for seat, x := range want {
				simtest.Equal(t, fmt.Sprint("player ", seat, " at ", fraction), got[seat].X, x)
			}
		}
	}
}

func TestALoopOverBlendedObjectsMayEndEarly(t *testing.T) {
	seats, keys, visits := make([]player, 3), map[int]player{0: {}, 1: {}}, 0
	for range history.BlendSlice(seats, seats, 0) {
		visits++
		break
	}
	for range history.BlendMap(keys, keys, 0) {
		visits++
		break
	}
	simtest.Equal(t, "visits", visits, 2)
}

func TestABufferNeverGivesTwoStatesAcrossATeleportOfTheWhole(t *testing.T) {
	states, err := history.New[player](8)
	simtest.Must(t, err)
	states.Put(10, spawned(1, 10))
	states.Put(14, spawned(1, 14))
	states.Put(18, spawned(15, 900))
	states.Put(22, spawned(15, 904))
	for tick, want := range map[float64]float64{11: 11, 14: 14, 17.9: 14, 18: 900, 19: 901} {
		from, to, fraction, _ := states.Rewind(tick, 20)
		simtest.Equal(t, fmt.Sprint("tick ", tick), from.X+(to.X-from.X)*fraction, want)
	}
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() { states.Rewind(16, 20) }), 0)
}
