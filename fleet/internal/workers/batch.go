package workers

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/stacks"
	"github.com/takt/takt/internal/sys/timekind"
)

// Job is one task in a batch. It is valid until the source's Finish has returned.
type Job[Task any] struct {
	Task Task
	// MayBlock is set if the job is expected to block. The watchdog will then not look for that.
	MayBlock bool
	// Began may be read once the job has begun, and the rest in Finish.
	Began time.Duration
	// Took is how long the job lasted. Blocked is the part of that spent waiting for something, and CPU the
	// part spent on a processor. For the rest of the time, Go or the system had preempted the job.
	Took, Blocked, CPU time.Duration

	// state settles the race between the worker, which begins the job without the lock, and whoever withdraws it.
	state        atomic.Int32
	finished     bool // the source has it back
	expected     time.Duration
	history      *History
	worker       *worker[Task]
	waited       bool // it blocked, so its owner is expected to block again
	inSystemCall bool // it blocked in a system call
	foundBlocked bool // by the watchdog
}

const (
	waiting int32 = iota
	begun
	withdrawn
)

// Begun reports whether the job is running or has run.
func (j *Job[Task]) Begun() bool { return j.state.Load() == begun }

// Running reports whether the job has begun, and has not ended.
func (j *Job[Task]) Running() bool { return j.worker.batch.latest() == j }

// IsCaller reports whether the calling goroutine is inside this job, so that it must not wait for it. It takes microseconds.
func (j *Job[Task]) IsCaller() bool {
	return j.Running() && j.worker.goroutine == stacks.Current(new([64]byte))
}

// Withdraw gives a job back to the source, unless it has begun. It reports whether it did.
func (p *Pool[Task]) Withdraw(job *Job[Task]) bool {
	if !job.state.CompareAndSwap(waiting, withdrawn) {
		return false
	}
	p.finish(job, p.mu.Now())
	return true
}

func (p *Pool[Task]) finish(job *Job[Task], now time.Duration) {
	if job.finished {
		return
	}
	job.finished = true
	if job.Begun() {
		if job.history.blocksFor == 0 && (job.foundBlocked || job.Blocked >= longWait) {
			p.precautionLeft = precaution
		}
		if job.inSystemCall {
			p.alertRuntime(now)
		}
		job.history.note(job.waited || job.foundBlocked, job.Took > p.cfg.Slow)
	}
	p.source.Finish(job, now)
	job.history = nil
}

// Batch is the jobs that a worker runs between two takings of the lock.
type Batch[Task any] struct {
	worker   *worker[Task]
	jobs     []*Job[Task] // those beyond its length are used again
	expected time.Duration
	full     bool
	detached bool        // its one job is likely to block
	ended    atomic.Bool // the worker has left its last job
}

const (
	// A batch is filled to last about batchTime. After twice that the rest is given back, for a worker that may be free.
	batchTime = 200 * time.Microsecond
	maxBatch  = 128
)

// Full reports whether Add would refuse any job.
func (b *Batch[Task]) Full() bool { return b.full }

// Add makes room for a job, whose Task the caller fills in. The history is that of the job's owner.
//
// A job that is long or may block would hold up the rest of its batch, so it gets a batch
// to itself. Add returns nil for such a job if the batch is not empty.
func (b *Batch[Task]) Add(expected time.Duration, history *History) *Job[Task] {
	p := b.worker.pool
	simulated := p.cfg.Time == timekind.Simulated
	mayBlock := history.blocksFor > 0 || p.precautionLeft > 0
	detached := !simulated && (mayBlock || history.wasSlow)
	alone := simulated || detached || expected >= 2*batchTime
	if alone && len(b.jobs) > 0 {
		b.full = true
		return nil
	}
	if mayBlock && history.blocksFor == 0 {
		p.precautionLeft--
	}
	count := len(b.jobs)
	if count == cap(b.jobs) || b.jobs[:count+1][count] == nil {
		b.jobs = append(b.jobs, &Job[Task]{worker: b.worker})
	}
	b.jobs = b.jobs[:count+1]
	b.expected += expected
	b.detached, b.full = detached, alone || len(b.jobs) == maxBatch || b.expected >= batchTime

	job := b.jobs[count]
	*job = Job[Task]{} // a literal with fields would be built elsewhere and copied
	job.MayBlock, job.expected, job.history, job.worker = mayBlock, expected, history, b.worker
	return job
}

// latest returns the job in progress, or nil if the batch has not begun or has ended.
func (b *Batch[Task]) latest() *Job[Task] {
	for i := len(b.jobs) - 1; i >= 0 && !b.ended.Load(); i-- {
		if b.jobs[i].Begun() {
			return b.jobs[i]
		}
	}
	return nil
}

// strip gives back to the source every job but the latest to have begun, which it returns. That is nil if none has.
func (p *Pool[Task]) strip(b *Batch[Task], now time.Duration) (kept *Job[Task]) {
	// The worker takes jobs from the front, so withdraw them from the back. The first that cannot be withdrawn is the one that the worker is in.
	for i := len(b.jobs) - 1; i >= 0 && kept == nil; i-- {
		if job := b.jobs[i]; !job.state.CompareAndSwap(waiting, withdrawn) && job.Begun() {
			kept = job
		}
	}
	for _, job := range b.jobs {
		if job != kept {
			p.finish(job, now)
		}
	}
	return kept
}

func (b *Batch[Task]) clear() {
	b.jobs, b.expected, b.full, b.detached = b.jobs[:0], 0, false, false
	b.ended.Store(false)
}
