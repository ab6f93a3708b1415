package fleet

import (
	"cmp"
	"context"
	"fmt"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/load"
	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/owner"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
	"github.com/takt/takt/netsync"
)

// Tick is one step of one loop.
type Tick struct {
	takt.Tick
	// Loop is the loop that is ticking.
	Loop *Loop
	// Due is when the tick fell due, on the clock of [Fleet.Now].
	Due time.Duration
}

// Loop is one match in a [Fleet]. Its methods are safe from any goroutine, its own tick included.
// Only Call, Checkpoint and Suspend wait for a tick. Controls do nothing once it has stopped.
type Loop struct {
	// Every tick uses the fields before name, so keep those few and small: see prefetch.

	// These are fixed from when the loop is added until it has ended.
	fleet    *Fleet
	tick     func(Tick) error
	audience *audience // nil without observers

	zones atomic.Pointer[zoneLog] // nil until its first zone

	// The fleet's lock guards the rest. Unexported methods need it held, unless they say otherwise.
	job     *workers.Job[turn] // the turn that a worker has, or nil
	history workers.History
	changeFlag
	// addedAt is when the loop joined. A resumed match brings ticks that fell due before then, and those do not count as this fleet's lateness.
	addedAt time.Duration
	entry   schedule.Entry[*Loop]
	mailbox match.Mailbox
	conduct conduct
	account load.Account
	clock   match.Clock

	name   string          // fixed
	labels context.Context // fixed; nil without Config.ProfileLabels
	ending ending
}

// changeFlag keeps the embedded field out of the API.
type changeFlag = owner.ChangeFlag

// Add starts a loop, however loaded the fleet is. Its first tick comes within one
// interval of now, or of the call of Run. It may come before Add returns, on another
// goroutine, and so may OnStop.
func (f *Fleet) Add(cfg LoopConfig) (*Loop, error) { return f.add(cfg, false) }

// add takes the lock.
func (f *Fleet) add(cfg LoopConfig, needsRoom bool) (*Loop, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	var saved *match.Saved
	var wall int64
	if cfg.Resume != nil {
		var err error
		if saved, err = match.Load(cfg.Resume); err != nil {
			return nil, fmt.Errorf("fleet: Resume is not a state from Suspend: %w", err)
		}
		cfg.TickRate, cfg.Cost = saved.Rate, cmp.Or(time.Duration(*saved.Cost), cfg.Cost)
		wall = f.wallTime()
	}
	rate, l := rateOrDefault(cfg.TickRate), f.newLoop(&cfg)

	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.mu.Now()
	if f.closed {
		return nil, ErrClosed
	}
	f.latest = request{rate, cfg.Cost, cfg.Reserve}
	if needsRoom {
		if err := f.admit(f.latest); err != nil {
			return nil, err
		}
	}
	if saved != nil {
		l.restore(saved, wall, cfg.MaxBacklog)
	} else {
		l.clock = match.New(rate, cfg.SavedTick, cfg.MaxBacklog)
		l.clock.Start(f.schedule.NewPhase(now, rate.Interval(), f.books.Matches))
	}
	l.addedAt, l.ending.index, f.loops = now, int32(len(f.loops)), append(f.loops, l)
	f.books.Open(&l.account, cfg.Cost, l.state())
	l.reschedule(now)
	f.pool.Rouse()
	return l, nil
}

// newLoop needs no lock.
func (f *Fleet) newLoop(cfg *LoopConfig) *Loop {
	l := &Loop{fleet: f, name: cfg.Name, tick: cfg.Tick}
	l.entry.ID, l.account.Reserve, l.ending.onStop = l, cfg.Reserve, cfg.OnStop
	l.mailbox.Limit = cmp.Or(cfg.Mailbox, defaultMailbox)
	if len(cfg.Observers) > 0 {
		l.observe(cfg.Observers)
	}
	if f.cfg.ProfileLabels {
		l.labels = pprof.WithLabels(context.Background(), pprof.Labels("loop", cfg.Name))
	}
	return l
}

// Name returns the loop's [LoopConfig.Name].
func (l *Loop) Name() string { return l.name }

// lock takes the fleet's lock, brings the loop up to date with a turn that a worker has begun, and returns the time.
func (l *Loop) lock() (now time.Duration) {
	l.fleet.mu.Lock()
	l.commitTurn()
	return l.fleet.mu.Now()
}

func (l *Loop) unlock() { l.fleet.mu.Unlock() }

// Ledger returns the loop's account of time, dropped ticks included, up to the latest tick that has fallen due.
func (l *Loop) Ledger() takt.Ledger {
	now := l.lock()
	defer l.unlock()
	return l.clock.Ledger(now)
}

// LastTick returns the loop's latest tick, counting those that a sleep has skipped so far.
// In a posted function, give it to a timer.Set before starting a timer on a sleeping match.
func (l *Loop) LastTick() takt.Tick {
	now := l.lock()
	defer l.unlock()
	return l.clock.Last(now)
}

// Reading returns the answer to a client's ping: see package [netsync]. The loop's time
// runs on in a sleep, and stands still while it is paused and once it has stopped.
// Once it is suspended, it reads as in a stall.
func (l *Loop) Reading() netsync.Reading {
	now := l.lock()
	defer l.unlock()
	return l.clock.Reading(now)
}
