package fleet

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/bubble"
	"github.com/takt/takt/internal/cgroup"
)

// ErrFull is wrapped by the error that [Fleet.Admit] returns when there is no room.
var ErrFull = errors.New("fleet: full")

// Load returns the share of the fleet's cores that the loops ask for:
//
//	Σ (recent cost of a tick × tick rate) / cores
//
// The cores are [Config.Workers], if that is set. Otherwise they are the lesser of
// GOMAXPROCS and, on Linux, the CPU quota of the process's cgroup, as they were at
// [New]. The quota is ignored on a simulated clock and in a testing/synctest bubble.
//
// The load is above 1 under overload. A loop counts from when it is added, at its
// [LoopConfig.Cost]; it counts while paused; and it never counts as more than one
// worker, since it cannot use more.
func (f *Fleet) Load() float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.loadWith(0)
}

// HasRoom reports whether a loop of this rate and cost of a tick would keep the
// load within [Config.MaxLoad]. It is false for a loop that could not keep up even
// on a worker of its own, for a rate or cost out of range, and once the fleet has closed.
func (f *Fleet) HasRoom(rate takt.Rate, cost time.Duration) bool {
	rate = rateOrDefault(rate)
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.closed && rate.Interval() > 0 && cost >= 0 && f.checkRoom(rate, cost) == nil
}

// Admit is [Fleet.HasRoom] and [Fleet.Add] in one step, so that a rush of callers
// cannot all take the last place.
func (f *Fleet) Admit(cfg LoopConfig) (*Loop, error) { return f.add(&cfg, true) }

func (f *Fleet) checkRoom(rate takt.Rate, cost time.Duration) error {
	if cost > rate.Interval() {
		return fmt.Errorf("%w: Cost is %v; want at most %v, the interval at %v", ErrFull, cost, rate.Interval(), rate)
	}
	if load := f.loadWith(shareOf(float32(cost), rate.Interval())); load > f.cfg.MaxLoad {
		return fmt.Errorf("%w: the load would be %.4g; MaxLoad is %v", ErrFull, load, f.cfg.MaxLoad)
	}
	return nil
}

func (f *Fleet) loadWith(share int32) float64 {
	return float64(f.books.demand+int64(share)) / (float64(time.Second) * f.cores)
}

// cores returns how many CPUs' worth of ticks can run at once, given the number of
// workers that c resolves to. Simulated time costs no CPU.
func (c Config) cores(workers int) float64 {
	if c.Workers != 0 || c.simulated() || bubble.Inside() {
		return float64(workers)
	}
	return min(float64(workers), cpuQuota())
}

// cpuQuota is a variable so that tests can replace it.
var cpuQuota = func() float64 {
	if runtime.GOOS != "linux" {
		return math.Inf(1)
	}
	return cgroup.Quota(os.DirFS("/"))
}

// shareOf is a whole number, so that a running sum of shares does not drift.
func shareOf(cost float32, interval time.Duration) int32 {
	const second = float64(time.Second)
	return int32(min(float64(cost)*second/float64(interval), second))
}

// measure adds a turn to the mean cost, which covers roughly the last 32.
func (l *Loop) measure(took time.Duration, ticks int) {
	const window = 32
	l.samples = min(l.samples+1, window)
	l.cost += (float32(took)/float32(ticks) - l.cost) / float32(l.samples)
	if l.cost < 1 { // clear of slow subnormals
		l.cost = 0
	}
}

// reckon brings the loop's part of the load up to date.
func (f *Fleet) reckon(l *Loop) {
	if l.stopped {
		return
	}
	share := shareOf(l.cost, l.interval)
	f.books.demand += int64(share - l.share)
	l.share = share
}
