package fleetbench

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/nap"
)

const shortestNap = 200 * time.Microsecond

// startFloor is the least that a design which sleeps can do: one locked thread for each
// processor walks its share of an array sorted by phase, and naps until the next is due.
// It has no queue, no controls and no guard against a tick that blocks.
func startFloor(a *arena) (server, error) {
	threads := runtime.GOMAXPROCS(0)
	// A nap keeps its processor, so the measuring goroutine needs one more.
	runtime.GOMAXPROCS(threads + 1)

	var stopping atomic.Bool
	var running sync.WaitGroup
	origin := a.now()
	for thread := range min(threads, a.loops) {
		var share []entry
		for i := thread; i < a.loops; i += threads {
			share = append(share, entry{a.byPhase[i], a.phase(i, a.rate.Interval())})
		}
		running.Go(func() { walk(a, share, origin, &stopping) })
	}
	end := func() {
		stopping.Store(true)
		running.Wait()
		runtime.GOMAXPROCS(threads)
	}
	return server{calm: end, stop: end}, nil
}

type entry struct {
	match *match
	phase time.Duration
}

func walk(a *arena, share []entry, origin time.Duration, stopping *atomic.Bool) {
	runtime.LockOSThread() // the thread ends with the goroutine
	nap.SetSlack(1)
	var now time.Duration
	for round := int64(0); ; round++ {
		start := origin + a.rate.Duration(round)
		for _, s := range share {
			due := start + s.phase
			for now < due {
				now = a.now()
				if now >= due {
					break
				}
				length := max(due-now, shortestNap)
				napped := nap.For(length)
				if !napped {
					nap.InSystemCall(length)
				}
			}
			if stopping.Load() {
				return
			}
			a.tick(s.match, due)
		}
	}
}
