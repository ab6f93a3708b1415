package fleet

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sort"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/cgroup"
	"github.com/takt/takt/internal/sys/timekind"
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
// The load is above 1 under overload. Whatever the cause, it is also at least 1 for about 2 s after over 1% of
// ticks were dropped or most were an interval late, and while over a tenth of the loops are hung.
// It is then at least the ticks that fell due for each that ran, up to 10.
//
// It includes the work of posted functions and of
// ticks between sleeps, and leaves out time found blocked. A loop counts from when it is added, at its
// [LoopConfig.Cost], and never at less than its [LoopConfig.Reserve]. It counts while
// paused but not while asleep, and its ticks never count as more than one worker.
func (f *Fleet) Load() float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.load()
}

// HasRoom reports whether a loop of this rate and cost of a tick would keep the
// load within [Config.MaxLoad]. It is false in the trouble that [Fleet.Load] describes, for a loop that could not keep up even
// on a worker of its own, for a rate or cost out of range, and once the fleet is draining or has closed.
func (f *Fleet) HasRoom(rate takt.Rate, cost time.Duration) bool {
	rate = rateOrDefault(rate)
	f.mu.Lock()
	defer f.mu.Unlock()
	return !f.closed && rate.Interval() > 0 && cost >= 0 && f.checkRoom(rate, "Cost", cost) == nil
}

// Room returns how many more such loops [Fleet.Admit] would take now, up to a million. It is 0 whenever HasRoom is false.
func (f *Fleet) Room(rate takt.Rate, cost time.Duration) int {
	const most = 1_000_000
	if !f.HasRoom(rate, cost) {
		return 0
	}
	share := float64(shareOf(float32(cost), rateOrDefault(rate).Interval()))
	f.mu.Lock()
	defer f.mu.Unlock()
	demand := f.demand()
	return sort.Search(most, func(n int) bool { return f.loadOf(demand+float64(n+1)*share) > f.cfg.MaxLoad })
}

// Admit is [Fleet.HasRoom] and [Fleet.Add] in one step, so that a rush of callers
// cannot all take the last place. A loop that is refused gets no call of OnStop.
func (f *Fleet) Admit(cfg LoopConfig) (*Loop, error) { return f.add(cfg, true) }

func (f *Fleet) checkAdmission(cfg *LoopConfig) error {
	if cfg.Reserve > cfg.Cost {
		return f.checkRoom(rateOrDefault(cfg.TickRate), "Reserve", cfg.Reserve)
	}
	return f.checkRoom(rateOrDefault(cfg.TickRate), "Cost", cfg.Cost)
}

func (f *Fleet) checkRoom(rate takt.Rate, field string, cost time.Duration) error {
	if f.draining {
		return fmt.Errorf("%w: it is draining", ErrFull)
	}
	if cost > rate.Interval() {
		return fmt.Errorf("%w: %s is %v; want at most %v, the interval at %v", ErrFull, field, cost, rate.Interval(), rate)
	}
	if load := f.loadWith(shareOf(float32(cost), rate.Interval())); load > f.cfg.MaxLoad {
		return fmt.Errorf("%w: the load would be %.4g; MaxLoad is %v", ErrFull, load, f.cfg.MaxLoad)
	}
	if f.troubleLoad() > 0 {
		return fmt.Errorf("%w: its ticks are being dropped, or are late", ErrFull)
	}
	return nil
}

func (f *Fleet) load() float64 { return max(f.loadWith(0), f.troubleLoad()) }

func (f *Fleet) loadWith(share int32) float64 { return f.loadOf(f.demand() + float64(share)) }

// demand returns the nanoseconds of work a second that the loops ask for.
func (f *Fleet) demand() float64 { return float64(f.books.demand) + f.books.casualWork.at(f.now()) }

// loadOf returns the load of so many nanoseconds of work a second.
func (f *Fleet) loadOf(demand float64) float64 {
	return demand / (float64(time.Second) * f.cores)
}

// cores returns how many CPUs' worth of ticks can run at once, given the number of
// workers that c resolves to. Simulated time costs no CPU.
func (c Config) cores(workers int) float64 {
	if c.Workers != 0 || timekind.Of(c.Clock) != timekind.Actual {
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

// measure adds a tick to the means, which cover roughly the last 32.
func (l *Loop) measure(work, late time.Duration) {
	const window = 32
	l.samples = min(l.samples+1, window)
	weight := 1 / float32(l.samples)
	l.cost = meanWith(l.cost, work, weight)
	l.late = meanWith(l.late, late, weight)
}

func meanWith(mean float32, sample time.Duration, weight float32) float32 {
	mean += (float32(sample) - mean) * weight
	if mean < 1 { // clear of slow subnormals
		return 0
	}
	return mean
}

// reckon brings the loop's part of the load up to date.
func (f *Fleet) reckon(l *Loop) {
	if l.stopped {
		return
	}
	cost := l.cost
	if x := l.extras.Load(); x != nil {
		cost = max(cost, float32(x.reserve))
		if l.asleep {
			cost = float32(x.reserve)
		}
	}
	share := shareOf(cost, l.interval)
	f.books.demand += int64(share - l.share)
	l.share = share
}

// reckonCasual adds to the load some work that has no rate: a posted function, or a tick between sleeps.
func (f *Fleet) reckonCasual(l *Loop, work time.Duration) {
	if !l.stopped {
		l.extra().casualWork.add(float64(work), f.now())
		f.books.casualWork.add(float64(work), f.now())
	}
}

// decaying is a sum that falls to 1/e of itself in a second, so it settles at what
// is added to it in a second.
type decaying struct {
	sum   float64
	since time.Duration
}

func (d *decaying) at(now time.Duration) float64 {
	if sum := d.sum * math.Exp((d.since - now).Seconds()); sum >= 1 {
		return sum
	}
	return 0
}

func (d *decaying) add(amount float64, now time.Duration) { *d = decaying{d.at(now) + amount, now} }
