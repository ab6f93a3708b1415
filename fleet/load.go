package fleet

import (
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/takt/takt"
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
// The load is above 1 under overload. Costs do not show every kind of trouble, so the load is also at least 1 while over a tenth of
// the loops are hung, and for about 2 s after over 1% of ticks were dropped or most were an interval late. After drops it is at
// least the number of ticks that fell due for each that ran, up to 10. A few loops whose own ticks outlast their interval are not trouble.
//
// The load includes the work of posted functions and of ticks between sleeps. On Linux it leaves out time spent off the CPU.
// A loop counts from when it is added, at its [LoopConfig.Cost] or else the mean of the others, and never at less than its
// [LoopConfig.Reserve]. A loop counts while paused but not while asleep, and its ticks never count as more than one worker.
func (f *Fleet) Load() float64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.load()
}

func (f *Fleet) load() float64 { return max(f.books.Load(f.mu.Now()), f.troubleLoad()) }

func (f *Fleet) troubleLoad() float64 {
	hung := 0
	for l := range f.hung() {
		if !l.stopped() {
			hung++
		}
	}
	return f.books.TroubleLoad(hung, f.mu.Now())
}

// HasRoom reports whether a loop of this rate and cost of a tick would keep the load within [Config.MaxLoad].
// A cost of zero stands for that of the fleet's usual loop. It is false in the trouble that [Fleet.Load] describes, for a loop that
// could not keep up even on a worker of its own, for a rate or cost out of range, and once the fleet is draining or has closed.
func (f *Fleet) HasRoom(rate takt.Rate, cost time.Duration) bool { return f.Room(rate, cost) > 0 }

// Room returns how many more such loops [Fleet.Admit] would take now, up to a million. It is 0 whenever HasRoom is false.
func (f *Fleet) Room(rate takt.Rate, cost time.Duration) int {
	const most = 1_000_000
	rate = rateOrDefault(rate)
	f.mu.Lock()
	defer f.mu.Unlock()
	if cost == 0 {
		cost = f.books.UsualCost()
	}
	if f.closed || rate.Interval() == 0 || cost < 0 || f.checkRoom(rate, "Cost", cost) != nil {
		return 0
	}
	return sort.Search(most, func(n int) bool { return f.loadWith(n+1, rate, cost) > f.cfg.MaxLoad })
}

// Admit is [Fleet.HasRoom] and [Fleet.Add] in one step, so that a rush of callers
// cannot all take the last place. A loop that is refused gets no call of OnStop.
func (f *Fleet) Admit(cfg LoopConfig) (*Loop, error) { return f.add(cfg, true) }

// request is the room that a new loop asks for.
type request struct {
	rate          takt.Rate
	cost, reserve time.Duration
}

// admit decides whether there is room for a loop, and counts the answer.
func (f *Fleet) admit(r request) error {
	if err := f.checkRequest(r); err != nil {
		f.books.Refused++
		return err
	}
	f.books.Admitted++
	return nil
}

// isFull reports whether the latest request would now be refused.
// Asking about a loop that costs nothing would find room in a fleet that refuses every real one.
func (f *Fleet) isFull() bool {
	return !f.draining && !f.closed && f.latest != request{} && f.checkRequest(f.latest) != nil
}

func (f *Fleet) checkRequest(r request) error {
	switch {
	case r.reserve > r.cost:
		return f.checkRoom(r.rate, "Reserve", r.reserve)
	case r.cost == 0:
		return f.checkRoom(r.rate, "the usual cost", f.books.UsualCost())
	}
	return f.checkRoom(r.rate, "Cost", r.cost)
}

func (f *Fleet) checkRoom(rate takt.Rate, what string, cost time.Duration) error {
	if f.draining {
		return fmt.Errorf("%w: it is draining", ErrFull)
	}
	if cost > rate.Interval() {
		return fmt.Errorf("%w: %s is %v; want at most %v, the interval at %v", ErrFull, what, cost, rate.Interval(), rate)
	}
	if load := f.loadWith(1, rate, cost); load > f.cfg.MaxLoad {
		return fmt.Errorf("%w: the load would be %.4g; MaxLoad is %v", ErrFull, load, f.cfg.MaxLoad)
	}
	if f.troubleLoad() > 0 {
		return fmt.Errorf("%w: its ticks are being dropped, or are late", ErrFull)
	}
	return nil
}

func (f *Fleet) loadWith(more int, rate takt.Rate, cost time.Duration) float64 {
	return f.books.LoadWith(more, cost, rate.Interval(), f.mu.Now())
}
