package workers

import (
	"slices"
	"time"

	"github.com/takt/takt/internal/sys/stacks"
	"github.com/takt/takt/internal/sys/timekind"
)

// watchdog detaches the workers that have blocked or are slow. Workers postpone its timer as they take batches, so the watchdog
// does not run while all is well. The timer is one of Go's, since a clock.Clock allows only one sleeper.
type watchdog struct {
	timer  *time.Timer
	at     time.Duration // when the timer is set for, or Never
	lateAt time.Duration // when the timer last fired much too late, which shows that the process stalled
	// The source last watched at watchedAt, and next wants to at sourceAt, which may be Never.
	watchedAt, sourceAt time.Duration
}

// The watchdog looks at a batch that has outlasted its expected time by watchdogLead. Resetting
// the timer for every batch would be slow, so the timer is postponed only once in each watchdogStep.
const watchdogLead, watchdogStep = 3 * time.Millisecond, time.Millisecond

// watchOver starts to watch a worker that has just taken a batch.
func (p *Pool[Task]) watchOver(w *worker[Task]) {
	d := &p.watchdog
	slowAt := w.began + p.cfg.Slow + 1
	if w.batch.detached {
		w.lookAt = min(w.began+2*timeSlice, slowAt) // soon enough to notice a stall
		d.sourceAt = min(d.sourceAt, w.lookAt)
	} else {
		// The first look comes within Go's time slice. After that, a preempted job would look like a blocked one.
		w.lookAt = min(w.began+min(w.batch.expected, watchdogLead)+watchdogLead, slowAt)
	}
	if w.lookAt < d.at || d.at-w.began < watchdogLead-watchdogStep {
		p.setWatchdog()
	}
}

// watchSaturation arranges a call of Source.Watch for when a job is due, if the pool is saturated and so could not start the job.
func (p *Pool[Task]) watchSaturation(jobAt time.Duration) {
	const every = 100 * time.Millisecond // the source visits every detached worker
	if d := &p.watchdog; p.Saturated() {
		d.sourceAt = min(d.sourceAt, max(jobAt, p.mu.Now(), d.watchedAt+every)+watchdogStep)
		p.setWatchdog()
	}
}

// relaxWatchdog stops a timer that would go off with nothing to watch, before the next job.
func (p *Pool[Task]) relaxWatchdog(jobAt time.Duration) {
	if d := &p.watchdog; len(p.active)+len(p.detached) == 0 && jobAt > d.at-shortestSleep {
		d.sourceAt = Never
		p.disarmWatchdog()
	}
}

func (p *Pool[Task]) setWatchdog() {
	d := &p.watchdog
	d.noteLateness(p.mu.Now())
	at := d.sourceAt
	for _, w := range p.active {
		at = min(at, w.lookAt)
	}
	if at == d.at || at == Never || p.cfg.Time == timekind.Simulated {
		return
	}
	d.at = at
	if d.timer == nil {
		d.timer = time.AfterFunc(at-p.mu.Now(), p.watch)
		p.goroutines++
	} else if !d.timer.Reset(at - p.mu.Now()) {
		p.goroutines++
	}
}

func (p *Pool[Task]) disarmWatchdog() {
	d := &p.watchdog
	d.noteLateness(p.mu.Now())
	if d.at != Never && d.timer.Stop() {
		p.goroutines--
	}
	d.at = Never
}

func (d *watchdog) noteLateness(now time.Duration) {
	if d.at < now-timeSlice {
		d.lateAt = now
	}
}

// stalledSince takes the lock, and reports whether the whole process may have stood still. The watchdog would then have been late.
func (p *Pool[Task]) stalledSince(at time.Duration) bool {
	p.mu.lockBusily()
	defer p.mu.Unlock()
	p.watchdog.noteLateness(p.mu.Now())
	return p.watchdog.lateAt > at
}

// suspect is an active worker whose batch is taking too long.
type suspect[Task any] struct {
	*worker[Task]
	batchBegan time.Duration
	blocked    bool
}

// watch is the timer's goroutine.
func (p *Pool[Task]) watch() {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.leave()
	}()
	suspects := p.suspects()
	for i := range suspects { // without the lock, as it takes system calls
		suspects[i].blocked = p.threads == nil || suspects[i].span.Blocked()
	}
	p.act(suspects)
	p.source.AfterWatch()
}

func (p *Pool[Task]) suspects() (suspects []suspect[Task]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.mu.Now()
	p.disarmWatchdog()
	for _, w := range p.active {
		if now >= w.lookAt-watchdogStep {
			suspects = append(suspects, suspect[Task]{worker: w, batchBegan: w.began})
			// One that is working is looked at less and less often, and as soon as it is slow.
			slowAt := max(w.began+p.cfg.Slow+1, now+watchdogStep/2)
			w.lookAt = min(now+max(watchdogLead, (now-w.began)/2), slowAt)
		}
	}
	return suspects
}

// act takes the other jobs away from each suspect, and detaches it if it is blocked or slow.
func (p *Pool[Task]) act(suspects []suspect[Task]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	d, now := &p.watchdog, p.mu.Now()
	for _, s := range suspects {
		if s.group != &p.active || s.began != s.batchBegan || s.batch.ended.Load() {
			continue
		}
		job := p.strip(&s.batch, now)
		if job == nil || !s.blocked && now-s.began <= p.cfg.Slow {
			continue
		}
		s.quit()
		s.join(&p.detached)
		d.sourceAt = min(d.sourceAt, job.Began+p.cfg.Slow+1)
		if s.blocked && (p.threads == nil || now-s.sliceBegan < timeSlice) {
			p.foundBlocked(job)
			p.precautionLeft = precaution
		}
	}
	if now >= d.sourceAt {
		d.sourceAt, d.watchedAt = p.source.Watch(now), now
	}
	p.setWatchdog()
	p.Rouse()
}

func (p *Pool[Task]) foundBlocked(job *Job[Task]) {
	job.foundBlocked = true
	job.worker.seenBlocked.Store(true)
	p.source.Blocked(job)
}

// Sighting is a job as it was seen running, which may have ended since.
type Sighting[Task any] struct {
	job   *Job[Task]
	began time.Duration
}

// Sight returns a sighting of a job that has begun.
func (j *Job[Task]) Sight() Sighting[Task] { return Sighting[Task]{j, j.Began} }

// Stacks returns the stack of each job that is still running, and nil for the others and for a zero
// Sighting. It must be called without the lock. Reading stacks stops the world, so it may give none.
func (p *Pool[Task]) Stacks(sightings []Sighting[Task]) [][]byte {
	texts := make([][]byte, len(sightings))
	if !slices.ContainsFunc(sightings, func(s Sighting[Task]) bool { return s.job != nil }) {
		return texts
	}
	dump := new(stacks.Reader).Read()
	for i, s := range sightings {
		if s.job == nil {
			continue
		}
		if goroutine, ok := p.stillRunning(s); ok {
			texts[i] = dump.Text(goroutine)
			if trace, ok := dump.Of(goroutine); ok && trace.Waiting() {
				p.confirmBlocked(s)
			}
		}
	}
	return texts
}

func (p *Pool[Task]) stillRunning(s Sighting[Task]) (stacks.ID, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return s.job.worker.goroutine, s.isRunning()
}

// confirmBlocked takes a stack as the evidence for a block that began after the job's time slice.
func (p *Pool[Task]) confirmBlocked(s Sighting[Task]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.isRunning() {
		p.foundBlocked(s.job)
		p.Rouse()
	}
}

func (s Sighting[Task]) isRunning() bool { return s.job.Running() && s.job.Began == s.began }
