package durable_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/testkit/simtest"
)

// BenchmarkAsleep reports the share of a core that 5,000 sleeping matches take, with 2 kB of state each.
func BenchmarkAsleep(b *testing.B) {
	type board struct{ Heights [100]float64 }
	var state board
	for i := range state.Heights {
		state.Heights[i] = math.Sqrt(float64(i))
	}
	f, err := fleet.New(fleet.Config{})
	simtest.Must(b, err)
	host, err := durable.New(f, durable.Config[board]{Store: durabletest.NewStore(), Start: func(*durable.Match[board]) fleet.LoopConfig {
		return fleet.LoopConfig{Cost: time.Microsecond, Tick: func(tick fleet.Tick) error {
			tick.Loop.SleepUntil(math.MaxInt64)
			return nil
		}}
	}})
	simtest.Must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	ended := make(chan error)
	go func() { ended <- host.Run(ctx) }()
	for i := range 5000 {
		simtest.Must(b, host.Create(ctx, fmt.Sprint(i), &state))
	}
	time.Sleep(3 * time.Second) // for the first saves

	b.ReportAllocs()
	began, cpu := time.Now(), cputime.Process()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(cputime.Process()-cpu)/float64(time.Since(began)), "%core")
	stop()
	simtest.Must(b, <-ended)
}
