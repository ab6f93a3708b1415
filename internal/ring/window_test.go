package ring_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/internal/ring"
)

func TestAWindowIsItsLatestLengthsSorted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, size := range []int{1, 5, ring.MaxWindow} {
		window := ring.NewWindow(size)
		var all []time.Duration
		for range 500 {
			all = append(all, time.Duration(random.IntN(20)+1))
			window.Add(all[len(all)-1])
			want := slices.Sorted(slices.Values(all[max(len(all)-size, 0):]))
			if !slices.Equal(window.Sorted(), want) || window.Longest(0) != want[len(want)-1] || window.Longest(len(want)) != 0 {
				t.Fatalf("a window of %d holds %v; want %v", size, window.Sorted(), want)
			}
		}
	}
}
