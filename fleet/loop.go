package fleet

import (
	"context"
	"errors"
	"math"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/engine"
)

// Tick is one step of one loop.
type Tick struct {
	takt.Tick
	// Loop is the loop that is ticking.
	Loop *Loop
	// Due is when the tick fell due, on the clock of [Fleet.Now].
	Due time.Duration
}

// Loop is one match in a [Fleet]. Its methods are safe from any goroutine, its own
// tick included, and only Call waits for one. Controls do nothing once it has stopped.
type Loop struct {
	// A Loop must fit the allocator's 448-byte class. TestALoopStaysSmall checks that.
	// What few loops need is in extras.
	tick   func(Tick) error
	extras atomic.Pointer[extras]

	// Guarded by the fleet's lock.
	rank     time.Duration // see agenda
	cost     float32       // the recent mean work of a tick, in nanoseconds
	late     float32       // the recent mean lateness, in nanoseconds
	share    int32         // of one worker, in nanoseconds a second
	index    int32         // in its slot of a queue
	samples  uint8         // in cost
	place    place
	apartFor uint8 // turns that it will take without a seat, as it has blocked or been slow
	watchFor uint8 // turns in which to check whether it blocks
	givesWay uint8 // for so many more ticks: see isolation

	// Written under mu and the fleet's lock, or under mu alone by the worker that
	// has claimed the loop.
	paused   bool
	asleep   bool // only the fleet's lock changes it
	stopped  bool
	next     time.Duration // when its next tick is due
	interval time.Duration
	mu       sync.Mutex
	steady   bool // see engine.Glider
	lag      lag
	lagSince moment
	lagPeak  float32

	worst   float32 // its longest recent tick, in nanoseconds; under the fleet's lock
	worstAt moment

	overrun float32      // see worker.judge; only the worker that has claimed the loop uses it
	stepper takt.Stepper // an ordinary tick touches only the start

	*seldomUsed
}

// seldomUsed is what an ordinary tick does not touch. It is apart so that a Loop is whole cache lines.
type seldomUsed struct {
	fleet      *Fleet
	name       string
	member     int32  // its index in Fleet.loops, under the fleet's lock
	worstIndex uint32 // the low bits of the Index of Loop.worst
}

// extras is made when a loop first needs it.
type extras struct {
	// Fixed by the LoopConfig.
	reserve    time.Duration
	everyFrame bool            // the policy ticks whenever it is asked
	labels     context.Context // nil without Config.ProfileLabels
	audience   *audience       // nil without observers

	zoned atomic.Bool // zones has something in it

	// Guarded by the loop's lock.
	mailbox   mailbox
	onStop    func(error) // nil once it has been called
	reason    error
	final     bool // reason is a failure, or OnStop has been given it
	zones     zones
	reached   position // the furthest that Reading had come at a control
	suspended bool
	// clockShift carries the clock of its readings on from the fleet that it was suspended in, so clients see no change.
	clockShift time.Duration

	// Guarded as Loop.next is.
	pausedAt   time.Duration
	slower     time.Duration // the interval that the stepper still has, if a faster rate is waiting
	sleepUntil int64

	// Guarded by the fleet's lock.
	done          chan struct{}
	listed        bool // in agenda.mail
	ticksFirst    int  // see agenda.takeMail
	casualWork    decaying
	slept         bool          // its last tick ended asleep
	blocked       time.Duration // in all
	slow          bool          // its last turn took longer than SlowTick
	slowAgain     time.Duration // when it may next be reported as slow
	costlyAgain   time.Duration
	costlyUntil   time.Duration // until then, its next costly tick is reported; only its own turns use this
	worstZone     string
	inSlowTick    bool // the watchdog has found it in one, which has not ended
	slowTickBegan time.Duration
}

// place says who has a loop.
type place uint8

const (
	resting place = iota // it has no tick to come
	waiting
	owing
	givingWay
	claimed
	ended
)

const never time.Duration = math.MaxInt64

// Add starts a loop, however loaded the fleet is. Its first tick comes within one
// interval of now, or of the call of Run. It may come before Add returns, on another
// goroutine, and so may OnStop.
func (f *Fleet) Add(cfg LoopConfig) (*Loop, error) { return f.add(cfg, false) }

func (f *Fleet) add(cfg LoopConfig, needsRoom bool) (*Loop, error) {
	cfg, state, err := cfg.resuming()
	if err != nil {
		return nil, err
	}
	l, err := f.newLoop(&cfg)
	if err != nil {
		return nil, err
	}
	var wall int64
	if state != nil {
		if !l.glider().SetOrigin(*state.RateTick, time.Duration(*state.RateTime)) {
			return nil, errors.New(badResume + ": its tick, time and rate do not agree")
		}
		wall = f.wallTime()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, ErrClosed
	}
	if needsRoom {
		if err := f.checkAdmission(&cfg); err != nil {
			f.books.refused++
			return nil, err
		}
	}
	now := f.now()
	if state != nil {
		f.resume(l, state, wall)
	} else {
		l.stepper.Advance(f.newPhase(now, l.interval))
	}
	l.plan()
	l.rank, l.steady = l.next, l.glider().Steady()
	l.member, f.loops = int32(len(f.loops)), append(f.loops, l)
	f.books.loops++
	if needsRoom {
		f.books.admitted++
	}
	f.reckon(l)
	f.put(l)
	f.rouse(now)
	return l, nil
}

func (f *Fleet) newLoop(cfg *LoopConfig) (*Loop, error) {
	stepper, err := cfg.stepper()
	if err != nil {
		return nil, err
	}
	l := &Loop{
		seldomUsed: &seldomUsed{fleet: f, name: cfg.Name},
		tick:       cfg.Tick,
		interval:   rateOrDefault(cfg.TickRate).Interval(),
		stepper:    *stepper,
	}
	if cfg.Cost > 0 {
		l.cost, l.samples = float32(cfg.Cost), 1
	}
	if cfg.OnStop != nil || cfg.Reserve != 0 || cfg.Mailbox != 0 {
		x := l.extra()
		x.onStop, x.reserve, x.mailbox.limit = cfg.OnStop, cfg.Reserve, cfg.Mailbox
	}
	if cfg.Policy == takt.OnePerFrame || cfg.Policy == takt.Variable {
		l.extra().everyFrame = true
	}
	if cfg.MaxBacklog != 0 {
		l.lag = kept
	}
	if len(cfg.Observers) > 0 {
		l.observe(cfg.Observers)
	}
	if f.cfg.ProfileLabels {
		l.extra().labels = pprof.WithLabels(context.Background(), pprof.Labels("loop", cfg.Name))
	}
	return l, nil
}

// extra returns the loop's extras, which it makes if need be.
func (l *Loop) extra() *extras {
	if l.extras.Load() == nil {
		l.extras.CompareAndSwap(nil, new(extras))
	}
	return l.extras.Load()
}

func (l *Loop) glider() *engine.Glider { return (*engine.Glider)(&l.stepper) }

// Name returns the loop's [LoopConfig.Name].
func (l *Loop) Name() string { return l.name }

// Ledger returns the loop's account of time, dropped ticks included, up to its
// latest tick or control.
func (l *Loop) Ledger() takt.Ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stepper.Ledger()
}

// put gives a loop that nobody has to the agenda, or ends it.
func (f *Fleet) put(l *Loop) {
	l.place = resting
	if x := l.extras.Load(); x != nil && l.wantsMailTurn(x) {
		f.agenda.listMail(l)
	} else if l.stopped {
		f.end(l)
	}
	if !l.paused && !l.stopped && l.next != never {
		f.agenda.add(l, f.now())
	}
}

// smallLateness is not told to the stepper. It comes from batching, and would keep a
// loop with a MaxCatchUp from its full speed.
const smallLateness = time.Millisecond

// advance spends the loop's next tick and fills it in. It reports false if a control
// has put the turn off since it was claimed.
func (l *Loop) advance(now time.Duration, t *turn, tick *Tick) bool {
	l.mu.Lock()
	ok := !l.paused && !l.asleep && !l.stopped && l.next <= now
	if ok && l.lag == shedding && l.steady && now-l.next >= l.interval { // with no frame, since the fleet is short of time
		t.dropped, t.behind, l.next = l.glider().KeepOne(now), true, now
	}
	if ok && (!l.steady || !l.glide(now, tick)) {
		ok = l.makeFrame(now, t, tick)
	}
	if late := now - tick.Due; ok && (late >= l.interval || l.lag != punctual) {
		l.followBacklog(now, late, t.dropped)
	}
	l.mu.Unlock() // not deferred: this is the fleet's busiest code
	return ok
}

// glide is the usual case: nothing has changed, and no tick is to be dropped.
func (l *Loop) glide(now time.Duration, tick *Tick) bool {
	step, due, next := l.glider().Step(l.next, now)
	if step.Index == 0 {
		return false
	}
	tick.Tick, tick.Due, l.next = takt.Tick(step), due, next
	return true
}

func (l *Loop) makeFrame(now time.Duration, t *turn, tick *Tick) bool {
	planned, stamp, x := l.next, now, l.extras.Load()
	everyFrame := x != nil && x.everyFrame
	t.behind = now-planned >= l.interval
	if everyFrame { // such a policy counts from the stamp, so a late one would drift
		stamp -= (now - planned) % l.interval
	} else if now-planned < smallLateness {
		stamp = planned
	}
	frame := l.stepper.Advance(max(stamp, l.stamp()))
	var shed int64
	if l.lag == shedding && frame.TickCount > 0 {
		shed = l.glider().DropOwed()
	}
	l.next, _ = l.stepper.NextTick()
	l.steady = l.glider().Steady()
	if x != nil {
		x.slower = 0
	}
	t.dropped, t.behind = t.dropped+frame.DroppedTicks+shed, t.behind || frame.OwedTicks > 0 || frame.DroppedTicks > 0
	for only := range frame.Ticks() {
		tick.Tick, tick.Due = only, planned
		if !everyFrame {
			tick.Due = frame.Due(takt.Tick{Index: only.Index + shed}) // the oldest are the ones dropped
		}
	}
	return frame.TickCount > 0
}

// stamp returns the stepper's latest.
func (l *Loop) stamp() time.Duration {
	stamp, _ := l.glider().Position()
	return stamp
}
