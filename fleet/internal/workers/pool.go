// Package workers runs jobs on a few goroutines, and keeps going when a job blocks.
// It knows nothing of ticks: a [Source] hands it jobs, and is told how each went.
//
// A worker takes the lock once for each batch of jobs: it returns its last batch and has the source
// fill the next. At most Config.Workers are active at once. A worker whose job blocks or is slow is
// detached: it no longer counts towards that limit, so another goroutine can take its place.
package workers

import (
	"iter"
	"runtime"
	"sync"
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/oncpu"
	"github.com/takt/takt/internal/sys/timekind"
)

// Never is a time that does not come.
const Never time.Duration = 1<<63 - 1

// Source is where jobs come from. Its methods are called with the lock held, unless they say otherwise.
type Source[Task any] interface {
	// Fill adds to an empty batch the jobs that are to run now.
	Fill(batch *Batch[Task], now time.Duration)
	// NextAt returns when there may next be a job, or Never.
	NextAt(now time.Duration) time.Duration
	// Demand returns how many cores the jobs usually keep busy.
	Demand() float64

	// Run does a job, without the lock.
	Run(job *Job[Task])
	// Panicked is called without the lock, if Run has panicked with this value. It is nil after runtime.Goexit.
	Panicked(job *Job[Task], value any)
	// Blocked says that a job in progress has been found waiting.
	Blocked(job *Job[Task])
	// Finish takes back a job, which has either run or been withdrawn. It is called once for each.
	Finish(job *Job[Task], now time.Duration)

	// Watch is called when a job may have become slow, or the pool is saturated. It returns when it is next needed.
	Watch(now time.Duration) (next time.Duration)
	// AfterWatch follows Watch, without the lock. It may block.
	AfterWatch()

	// Halt says that the clock can go no further: a simulation has run out of events, or
	// one has failed. If failure is not nil, it repeats that panic or runtime.Goexit.
	Halt(failure func())
	// Done says that the pool has closed, and has no goroutine left.
	Done()
}

// Config describes a [Pool].
type Config struct {
	// Workers is how many may be active, and MaxDetached how many more may be detached.
	Workers, MaxDetached int
	// Slow is how long a job may last before its worker is detached, even if it has not blocked.
	Slow time.Duration
	// Time is the kind of the lock's clock. MayNap is set if that is the system's own.
	Time   timekind.Kind
	MayNap bool
}

// Pool is the workers. Unless a method says otherwise, it must be called with the lock held.
type Pool[Task any] struct {
	cfg     Config
	mu      *Mutex
	source  Source[Task]
	threads *oncpu.Threads // nil if waiting cannot be told from work

	started, closed bool
	goroutines      int // the watchdog counts as one while its timer is set

	active, detached []*worker[Task] // the workers that have a batch
	idle             idle
	watchdog         watchdog
	precautionLeft   int
	alerting         bool
}

// New returns a pool that has not started.
func New[Task any](cfg Config, mu *Mutex, source Source[Task]) *Pool[Task] {
	p := &Pool[Task]{cfg: cfg, mu: mu, source: source}
	p.idle.spare = sync.NewCond(mu)
	p.watchdog = watchdog{at: Never, sourceAt: Never, lateAt: -1}
	if cfg.Time == timekind.Actual && oncpu.Available() {
		p.threads = new(oncpu.Threads)
	}
	if cfg.Time == timekind.Actual && cfg.MayNap && nap.Preemptible() {
		p.idle.mostNapping = min(cfg.Workers, runtime.GOMAXPROCS(0)) - 1
		mu.spins = p.idle.mostNapping > 0
	}
	return p
}

// Started reports whether [Pool.Start] has been called.
func (p *Pool[Task]) Started() bool { return p.started }

// Start starts the time from this reading of the clock, and the first worker.
func (p *Pool[Task]) Start(origin time.Duration) {
	p.started = true
	p.mu.start(origin)
	p.hire()
}

// Close has each worker end as soon as there is no job for it.
func (p *Pool[Task]) Close() {
	p.closed = true
	for p.idle.spares > 0 {
		p.summon()
	}
	if p.idle.sleeping {
		p.mu.wakeOnUnlock()
	}
	p.Rouse()
	p.noteDone()
}

// Detached returns how many workers are detached.
func (p *Pool[Task]) Detached() int { return len(p.detached) }

// Saturated reports whether so many workers are detached that no job can start.
func (p *Pool[Task]) Saturated() bool {
	return len(p.active)+len(p.detached) >= p.cfg.Workers+p.cfg.MaxDetached
}

// Running yields the job that each worker is in.
func (p *Pool[Task]) Running() iter.Seq[*Job[Task]] {
	return func(yield func(*Job[Task]) bool) {
		for _, group := range [][]*worker[Task]{p.active, p.detached} {
			for _, w := range group {
				if job := w.batch.latest(); job != nil && !yield(job) {
					return
				}
			}
		}
	}
}

// hasRoom reports whether another worker may take a batch.
func (p *Pool[Task]) hasRoom() bool { return len(p.active) < p.cfg.Workers && !p.Saturated() }

func (p *Pool[Task]) hire() {
	p.idle.coming++
	p.goroutines++
	go (&worker[Task]{pool: p}).work()
}

// leave is the last act of each of the pool's goroutines.
func (p *Pool[Task]) leave() {
	p.goroutines--
	p.noteDone()
}

func (p *Pool[Task]) noteDone() {
	if !p.closed || !p.started {
		return
	}
	if len(p.active)+len(p.detached) == 0 {
		p.disarmWatchdog()
	}
	if p.goroutines == 0 {
		p.source.Done()
	}
}
