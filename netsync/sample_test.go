package netsync_test

import (
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// spoilers turn a good sample into a bad one that is still in range.
func spoilers() map[string]func(*netsync.Sample) {
	return map[string]func(*netsync.Sample){
		"late answer":   func(s *netsync.Sample) { s.Received += 300 * ms },
		"late ping":     func(s *netsync.Sample) { s.Sent -= time.Second },
		"tick ahead":    func(s *netsync.Sample) { s.Server.Tick += 10 },
		"tick of zero":  func(s *netsync.Sample) { s.Server.Tick = 0 },
		"huge tick":     func(s *netsync.Sample) { s.Server.Tick = 1 << 62 },
		"huge speed":    func(s *netsync.Sample) { s.Server.Speed = 1e9 },
		"no speed":      func(s *netsync.Sample) { s.Server.Speed = 0 },
		"clock wraps":   func(s *netsync.Sample) { s.Server.Clock += math.MinInt64 },
		"from tomorrow": func(s *netsync.Sample) { s.Sent += 24 * time.Hour; s.Received += 24 * time.Hour },
	}
}

// wantUnmoved plays two worlds that differ only in the extra samples that one gets.
func wantUnmoved(t *testing.T, extras func(good netsync.Sample) []netsync.Sample) {
	t.Helper()
	for seed := range *seeds {
		clean, dirty := newWorld(t, seed), newWorld(t, seed)
		clean.run(3 * time.Second)
		dirty.run(3 * time.Second)
		var added int64
		dirty.deliver = func(good netsync.Sample) {
			dirty.add(good)
			for _, s := range extras(good) {
				dirty.add(s)
				added++
			}
		}
		dirty.run(10*time.Second, func() {
			clean.run(clean.frameEvery)
			want := clean.status
			want.Ignored += added
			if dirty.status != want || dirty.frame != clean.frame {
				t.Fatalf("seed %d at %v:\n got %+v\nwant %+v", seed, dirty.frame.Stamp, dirty.status, want)
			}
		})
	}
}

func TestDuplicatesDoNotMoveIt(t *testing.T) {
	t.Parallel()
	wantUnmoved(t, func(good netsync.Sample) []netsync.Sample {
		again := good
		again.Received += 5 * ms
		return []netsync.Sample{good, again}
	})
}

func TestLateAndAbsurdSamplesDoNotMoveIt(t *testing.T) {
	t.Parallel()
	for name, spoil := range spoilers() {
		t.Run(name, func(t *testing.T) {
			wantUnmoved(t, func(s netsync.Sample) []netsync.Sample {
				s.Sent++ // not a mere duplicate
				s.Server.Clock++
				spoil(&s)
				return []netsync.Sample{s}
			})
		})
	}
}

func TestABurstOfLateSamplesDoesNotMoveIt(t *testing.T) {
	t.Parallel()
	wantUnmoved(t, func(s netsync.Sample) (burst []netsync.Sample) {
		s.Sent -= time.Second
		for range 10 {
			s.Sent += ms
			s.Server.Clock += ms
			burst = append(burst, s)
		}
		return burst
	})
}

func TestOneBadSampleDoesNotSpoilTheStart(t *testing.T) {
	for name, spoil := range spoilers() {
		t.Run(name, func(t *testing.T) {
			for bad := range 6 {
				w, n := newWorld(t, uint64(bad)), 0
				w.deliver = func(s netsync.Sample) {
					n++
					if n == bad+1 {
						spoil(&s)
					}
					w.add(s)
				}
				w.run(3 * time.Second)
				w.run(time.Second, w.onTarget)
				w.wantJumps(0)
			}
		})
	}
}

func TestSilenceGrowsWithoutSamples(t *testing.T) {
	w := newWorld(t, 1)
	w.run(3 * time.Second)
	var last time.Duration
	w.deliver = func(s netsync.Sample) { w.add(s); last, w.loss = s.Received, 1 }
	w.run(5 * time.Second)
	if want := w.frame.Stamp - last; w.status.Silence != want {
		t.Errorf("Silence is %v; want %v", w.status.Silence, want)
	}
}

func wantError(t *testing.T, err error, naming string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), "netsync: ") || !strings.Contains(err.Error(), naming) {
		t.Errorf("got error %v; want one naming %q", err, naming)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	w := newWorld(t, 1)
	for naming, s := range map[string]netsync.Sample{
		"Sent is 1s":       {Sent: time.Second},
		"Received is 6s":   {Received: 6 * time.Second},
		"round trip":       {Sent: math.MinInt64, Received: math.MaxInt64},
		"want a round":     {Sent: math.MaxInt64, Received: math.MinInt64},
		"Tick is -1":       {Server: netsync.Reading{Tick: -1}},
		"Fraction is NaN":  {Server: netsync.Reading{Fraction: math.NaN()}},
		"Fraction is 1":    {Server: netsync.Reading{Fraction: 1}},
		"Speed is +Inf":    {Server: netsync.Reading{Speed: math.Inf(1)}},
		"Server.Speed is ": {Server: netsync.Reading{Speed: -1}},
	} {
		wantError(t, w.client.Add(s), naming)
	}
	for naming, cfg := range map[string]netsync.Config{
		"Margin is -1ms":   {Margin: -ms},
		"JumpBeyond is 2h": {JumpBeyond: 2 * time.Hour},
	} {
		_, err := netsync.New(w.game, cfg)
		wantError(t, err, naming)
	}
	_, err := netsync.New(nil, netsync.Config{})
	wantError(t, err, "nil")

	for i := range 16 {
		simtest.Must(t, w.game.RampScale(string(rune('a'+i)), 2, 0))
	}
	_, err = w.client.Steer(w.game.Advance(0))
	wantError(t, err, "one too many")
}

func TestReadCarriesTheFrameForward(t *testing.T) {
	server := newStepper(t, takt.Config{TickRate: takt.Hz(8), Pacing: takt.PaceServer})
	server.Advance(0)
	simtest.Must(t, server.SetScale(0.5))
	got := netsync.Read(server.Advance(250*ms), 625*ms)
	if want := (netsync.Reading{Clock: 625 * ms, Tick: 2, Fraction: 0.5, Speed: 4, Interval: 125 * ms}); got != want {
		t.Errorf("got %+v; want %+v", got, want)
	}
	server.Pause()
	got = netsync.Read(server.Advance(time.Second), time.Hour)
	if want := (netsync.Reading{Clock: time.Hour, Tick: 1, Interval: 125 * ms}); got != want {
		t.Errorf("in a pause, got %+v; want %+v", got, want)
	}
}

// steadySample is the nth from a 60 Hz server that is 80 ms away.
func steadySample(n int64) netsync.Sample {
	sent := time.Duration(n) * 100 * ms
	return netsync.Sample{Sent: sent, Received: sent + 80*ms, Server: netsync.Reading{Clock: sent, Tick: 6 * n, Speed: 60}}
}

func TestAddIsSafeBesideSteer(t *testing.T) {
	w := newWorld(t, 1)
	var adding sync.WaitGroup
	adding.Go(func() {
		for n := range int64(1000) {
			if err := w.client.Add(steadySample(n)); err != nil {
				t.Error(err)
			}
		}
	})
	for range 1000 {
		w.steer(w.game.Advance(0))
	}
	adding.Wait()
	w.steer(w.game.Advance(0))
	if w.status.RoundTrip != 80*ms || w.status.Ignored != 0 {
		t.Errorf("got %+v; want an 80ms round trip and nothing ignored", w.status)
	}
}

func TestAllocatesNothing(t *testing.T) {
	w, n := newWorld(t, 1), int64(0)
	allocs := testing.AllocsPerRun(1000, func() {
		n++
		s := steadySample(n)
		w.add(s)
		_, err := w.client.Steer(w.game.Advance(s.Received))
		simtest.Must(t, err)
	})
	if allocs != 0 {
		t.Errorf("%v allocations for a sample and a frame; want 0", allocs)
	}
}
