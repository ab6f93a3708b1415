package timer_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

type order struct {
	Kind string
	Unit int
}

func benchmarkSizes(b *testing.B, run func(b *testing.B, set *timer.Set[order])) {
	for _, count := range []int{100, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var set timer.Set[order]
			for unit := range count {
				set.After(timer.GameTime(time.Duration(unit*7919%100_000)*ms), order{"respawn", unit})
			}
			b.ReportAllocs()
			run(b, &set)
		})
	}
}

func BenchmarkMarshal(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, set *timer.Set[order]) {
		for b.Loop() {
			_, err := json.Marshal(set)
			simtest.Must(b, err)
		}
	})
}

func BenchmarkUnmarshal(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, set *timer.Set[order]) {
		data, err := json.Marshal(set)
		simtest.Must(b, err)
		for b.Loop() {
			simtest.Must(b, json.Unmarshal(data, set))
		}
	})
}
