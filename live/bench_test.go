package live_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

type punctuality struct{ frames, onTime atomic.Int64 }

func (p *punctuality) Observe(_ takt.Frame, timing takt.Timing) {
	p.frames.Add(1)
	if timing.Start-timing.Deadline <= engine.DestinyStartWithin {
		p.onTime.Add(1)
	}
}

// BenchmarkViewers runs a 60 Hz loop with no viewer and with some, by turns. The viewers' own CPU time is in the figure too.
func BenchmarkViewers(b *testing.B) {
	for _, c := range []struct{ matches, viewers int }{{0, 1}, {10_000, 1}, {0, 100}} {
		b.Run(fmt.Sprintf("%d matches/%d viewers", c.matches, c.viewers), func(b *testing.B) {
			ring, loop, _ := play(b, takt.Config{})
			var frames punctuality
			loop.AddObserver(&frames)
			cfg, part := live.Config{Ring: ring}, "loop"
			if c.matches > 0 {
				cfg, part = live.Config{Fleet: quietFleet(b, c.matches)}, "fleet"
			}
			server := httptest.NewServer(mount(b, cfg).mux)
			defer server.Close()
			client := &http.Client{Transport: &http.Transport{}}
			time.Sleep(10 * time.Second)

			const polls, period = 3, 700 * ms // the page's own period
			var cpu [2]time.Duration
			var all, onTime [2]int64
			for b.Loop() {
				for side, viewers := range []int{0, c.viewers} {
					cpu[side], all[side], onTime[side] = cpu[side]-cputime.Process(), all[side]-frames.frames.Load(), onTime[side]-frames.onTime.Load()
					for range polls {
						next := time.After(period)
						for range viewers {
							response, err := client.Get(server.URL + "/debug/takt/" + part)
							simtest.Must(b, err)
							_, _ = io.Copy(io.Discard, response.Body)
							simtest.Must(b, response.Body.Close())
						}
						<-next
					}
					cpu[side], all[side], onTime[side] = cpu[side]+cputime.Process(), all[side]+frames.frames.Load(), onTime[side]+frames.onTime.Load()
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(cpu[1]-cpu[0]).Seconds()/(b.Elapsed().Seconds()/2), "added-%core")
			b.ReportMetric(100*float64(onTime[0])/float64(all[0]), "alone-%on-time")
			b.ReportMetric(100*float64(onTime[1])/float64(all[1]), "viewed-%on-time")
		})
	}
}

func quietFleet(b *testing.B, matches int) *fleet.Fleet {
	f, err := fleet.New(fleet.Config{Workers: 1})
	simtest.Must(b, err)
	for i := range matches {
		_, err := f.Add(fleet.LoopConfig{Name: fmt.Sprint("match ", i), TickRate: takt.Hz(20), Tick: func(fleet.Tick) error { return nil }})
		simtest.Must(b, err)
	}
	go func() { _ = f.Run(b.Context()) }()
	return f
}
