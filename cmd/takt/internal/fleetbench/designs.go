package fleetbench

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/fleet"
)

// design starts ticking an arena's matches.
type design func(*arena) (server, error)

type server struct {
	// calm frees the CPU but no memory. A collection that must queue behind
	// thousands of runnable goroutines each time it yields takes minutes.
	calm  func()
	pause func() // every match; nil if the design cannot
	stop  func() // and wait for the last tick
}

func startFleet(a *arena) (server, error) {
	f, err := fleet.New(fleet.Config{Report: func(fleet.Incident) {}}) // a stall shows in the figures
	if err != nil {
		return server{}, err
	}
	// Like the floor, it starts with all its matches in place.
	for _, m := range a.byPhase {
		m.loop, err = f.Add(fleet.LoopConfig{TickRate: a.rate, Tick: m.fleetTick})
		if err != nil {
			return server{}, err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(ctx) }) // returns only ctx's error
	stop := func() { cancel(); running.Wait() }

	a.fleetEpoch.Store(int64(epochOf(f, a)))
	pause := func() {
		for i := range a.matches {
			a.matches[i].loop.Pause()
		}
	}
	return server{calm: func() {}, pause: pause, stop: stop}, nil
}

// epochOf returns the arena's time at the fleet's zero: the tightest of a few tries.
func epochOf(f *fleet.Fleet, a *arena) (epoch time.Duration) {
	for f.Now() == 0 {
		time.Sleep(time.Millisecond)
	}
	tightest := time.Duration(math.MaxInt64)
	for range 16 {
		if before, reading, after := a.now(), f.Now(), a.now(); after-before < tightest {
			tightest, epoch = after-before, before-reading
		}
	}
	return epoch
}

// startTickers is the usual design at its best: phases evenly spread, and a plain
// receive, which is cheaper than a select on a context.
func startTickers(a *arena) (server, error) {
	interval := a.rate.Interval()
	tickers, origins := spreadTickers(a, interval)
	var stopping atomic.Bool
	var running sync.WaitGroup
	for i, ticker := range tickers {
		m, due := a.byPhase[i], origins[i]
		running.Go(func() {
			defer ticker.Stop()
			for sent := range ticker.C {
				if stopping.Load() {
					return
				}
				// The time sent is at or a little after a point on the ticker's grid.
				due += max((sent.Sub(a.epoch) - due).Truncate(interval), interval)
				a.tick(m, due)
			}
		})
	}
	resetAll := func(to time.Duration) {
		for _, ticker := range tickers {
			ticker.Reset(to)
		}
	}
	pause := func() { resetAll(time.Hour) }
	stop := func() {
		stopping.Store(true)
		resetAll(interval)
		running.Wait()
	}
	return server{calm: pause, pause: pause, stop: stop}, nil
}

// spreadTickers starts the tickers at even steps over a whole number of intervals,
// and returns when each started. It spins, as a sleep would clump them.
func spreadTickers(a *arena, interval time.Duration) ([]*time.Ticker, []time.Duration) {
	const minStep, interrupted = 2 * time.Microsecond, 20 * time.Microsecond
	tickers, origins := make([]*time.Ticker, a.loops), make([]time.Duration, a.loops)
	for i := range tickers {
		tickers[i] = time.NewTicker(interval)
	}
	span := (time.Duration(a.loops) * minStep).Truncate(interval) + interval
	start := a.now()
	for i, ticker := range tickers {
		at := start + a.phase(i, span)
		for a.now() < at {
			continue
		}
		for range 4 {
			origins[i] = a.now()
			ticker.Reset(interval)
			if a.now()-origins[i] < interrupted {
				break
			}
		}
	}
	return tickers, origins
}
