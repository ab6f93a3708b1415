package workers

import (
	"log/slog"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/oncpu"
	"github.com/takt/takt/internal/sys/stacks"
)

// worker is a goroutine that runs batches.
type worker[Task any] struct {
	pool      *Pool[Task]
	goroutine stacks.ID

	// Written with the lock held.
	batch  Batch[Task]
	group  *[]*worker[Task] // the pool's active or detached workers, while it has a batch
	place  int              // in that group
	began  time.Duration    // when it got the batch
	lookAt time.Duration    // when the watchdog is next to look at it
	// sliceBegan is when Go's scheduler last gave it a processor.
	sliceBegan time.Duration

	// Shared with the watchdog.
	span        oncpu.Span
	seenBlocked atomic.Bool

	// The goroutine's own.
	inSpan     bool
	spanBegan  time.Duration
	longJobs   uint // counted for the sampling in isWorthALook
	processors nap.Processors
	napRefused bool // since its last batch or rest
}

// Go preempts a goroutine that has run for timeSlice, usually in the middle of a job, which then waits behind other goroutines.
// So a worker yields between batches, well before its slice ends.
const timeSlice, yieldEvery = 10 * time.Millisecond, 2 * time.Millisecond

func (w *worker[Task]) work() {
	p := w.pool
	w.goroutine, w.batch.worker = stacks.Current(new([64]byte)), w
	dismissed := false
	defer func() {
		if !dismissed && len(w.batch.jobs) == 0 {
			w.haltAfter(recover())
		}
		w.exit()
	}()

	p.mu.Lock()
	p.idle.coming--
	w.sliceBegan = p.mu.Now()
	for w.awaitBatch() {
		p.mu.Unlock()
		w.runBatch()
		w.lock()
		w.returnBatch()
	}
	dismissed = true
	p.mu.Unlock()
}

// haltAfter deals with a clock, or an event on it, that has panicked with this value or called runtime.Goexit.
func (w *worker[Task]) haltAfter(value any) {
	p, failure := w.pool, runtime.Goexit
	if value != nil {
		slog.Error("fleet: the clock panicked", "stack", string(debug.Stack()))
		failure = func() { panic(value) }
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle.sleeping = false
	p.source.Halt(failure)
}

// exit ends the goroutine. It still has a batch if a job has called runtime.Goexit.
func (w *worker[Task]) exit() {
	p := w.pool
	w.endSpan()
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(w.batch.jobs) > 0 {
		w.returnBatch()
		p.hire()
	}
	p.Rouse()
	p.leave()
}

func (w *worker[Task]) lock() {
	if !w.pool.mu.lockBusily() {
		w.endSpan() // or the sleep for the lock would be charged to the next job
	}
}

// awaitBatch waits until the worker has a batch. It reports false if the worker is not needed.
func (w *worker[Task]) awaitBatch() bool {
	p := w.pool
	for {
		now := p.mu.Now()
		if p.hasRoom() {
			if now-w.sliceBegan > p.yieldAfter() && p.source.NextAt(now) <= now {
				w.yield()
				continue
			}
			if p.source.Fill(&w.batch, now); len(w.batch.jobs) > 0 {
				w.takeBatch(now)
				p.Rouse()
				return true
			}
		}
		if p.closed || !w.rest(now) {
			return false
		}
	}
}

// yieldAfter is longer while the timekeeper leaves a processor free, since a yield then wakes a thread.
// That thread may be put on a busy CPU, which raised the p99 of 10,000 matches from 0.5 ms to over 1.
func (p *Pool[Task]) yieldAfter() time.Duration {
	if p.idle.sleeping {
		return 2 * yieldEvery
	}
	return yieldEvery
}

func (w *worker[Task]) yield() {
	p := w.pool
	w.endSpan()
	p.idle.coming++
	p.mu.Unlock()
	runtime.Gosched()
	w.lock()
	p.idle.coming--
	w.sliceBegan = p.mu.Now()
}

func (w *worker[Task]) takeBatch(now time.Duration) {
	p := w.pool
	w.began, w.napRefused = now, false
	if w.batch.detached {
		w.join(&p.detached)
	} else {
		w.join(&p.active)
	}
	p.watchOver(w)
}

// runBatch reads the clock once for each job: the end of one is the start of the next.
func (w *worker[Task]) runBatch() {
	p := w.pool
	var running *Job[Task]
	defer func() {
		if running != nil {
			running.Took = max(p.mu.Peek()-running.Began, 0)
			p.source.Panicked(running, recover())
		}
		w.batch.ended.Store(true)
	}()

	now := max(w.began, p.mu.Peek())
	// A batch's time counts from here. If it included the filling, a slow machine would run one job of each full batch, and never catch up.
	giveBackAt := now + 2*batchTime
	w.beginSpan(now)
	for _, job := range w.batch.jobs {
		job.Began = now
		if !job.state.CompareAndSwap(waiting, begun) {
			continue
		}
		running = job
		p.source.Run(job)
		running, now = nil, max(now, p.mu.Peek())
		job.Took = now - job.Began
		job.CPU = job.Took
		if job.Took >= shortestWait && w.isWorthALook(job) {
			w.explainWait(job, now)
			return
		}
		if now > giveBackAt {
			return
		}
	}
}

// returnBatch gives the source all the jobs that the worker still has.
func (w *worker[Task]) returnBatch() {
	p, now := w.pool, w.pool.mu.Now()
	for _, job := range w.batch.jobs {
		p.finish(job, now)
	}
	w.batch.clear()
	w.seenBlocked.Store(false)
	w.quit()
}

// RunHere runs one job on the calling goroutine, which fill adds. It is for a simulated clock, where the
// only worker may be the very goroutine that would wait for the job. The lock is released meanwhile.
func (p *Pool[Task]) RunHere(fill func(*Batch[Task])) {
	w := &worker[Task]{pool: p, goroutine: stacks.Current(new([64]byte)), began: p.mu.Now()}
	w.batch.worker = w
	fill(&w.batch)
	w.join(&p.detached)
	p.goroutines++
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		w.returnBatch()
		p.Rouse()
		p.leave()
	}()
	w.runBatch()
}

func (w *worker[Task]) join(group *[]*worker[Task]) {
	w.group, w.place = group, len(*group)
	*group = append(*group, w)
}

func (w *worker[Task]) quit() {
	group, last := *w.group, len(*w.group)-1
	group[w.place], group[last].place = group[last], w.place
	group[last] = nil
	*w.group, w.group = group[:last], nil
}
