package workers

import (
	"time"

	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/sys/timekind"
)

// History remembers whether the recent jobs of one owner, such as a match, blocked or were slow. The zero value has none.
//
// The watchdog takes milliseconds to find a blocked worker, and other jobs wait meanwhile. So once an owner's
// job has blocked, its next jobs are detached from the start, and delay nobody if they block too.
type History struct {
	blocksFor uint8 // how many more of its jobs are expected to block
	wasSlow   bool
}

// rememberFor is large, since detaching a job costs microseconds and an unexpected block costs milliseconds.
const rememberFor = 128

func (h *History) note(waited, slow bool) {
	if waited {
		h.blocksFor = rememberFor
	} else if h.blocksFor > 0 {
		h.blocksFor--
	}
	h.wasSlow = slow
}

// Owners tend to block together, as when their database slows down. So after any owner's first long wait, the next precaution jobs
// of all owners are detached. Detaching that many costs about as much as one more unexpected block.
const precaution = 1024

// A wait under longWait, as for the garbage collector or a lock, holds up nobody for long.
const longWait = time.Millisecond

// shortestWait is the shortest wait that is measured, since measuring takes a few system calls.
const shortestWait = 100 * time.Microsecond

// isWorthALook reports whether to measure how long a job waited, which is so if the job took longer than expected. An
// owner that waits a little in every job never takes longer than expected, so a sample of the other jobs is measured too.
func (w *worker[Task]) isWorthALook(job *Job[Task]) bool {
	const sampled = 16 // one in so many
	w.longJobs++
	return job.Took > job.expected+shortestWait || w.longJobs%sampled == 0 ||
		w.pool.cfg.Time != timekind.Actual || job.expected >= 2*batchTime
}

// explainWait finds how a job that has just ended spent its time.
func (w *worker[Task]) explainWait(job *Job[Task], now time.Duration) {
	switch p := w.pool; {
	case p.cfg.Time == timekind.Bubbled: // there, time passes only in a wait
		job.Blocked, job.CPU, job.waited = job.Took, 0, true
	case p.threads != nil:
		w.explainByThread(job, now)
	case p.cfg.Time == timekind.Actual: // there is no telling, so a long job counts as work, and may block
		job.waited = job.Took > time.Millisecond
	}
}

// explainByThread goes by the CPU time of the worker's thread.
//
// Time off the CPU is not always a block. In a process that is starved or stopped, a job that only computes
// outlasts its time slice, is preempted by Go, and leaves its thread just as a blocked job does. So a wait counts
// as a block in only two cases. Either the job ended within its time slice, so Go cannot have preempted it. Or the
// process did not stall, and the watchdog saw the wait or the job's owner has blocked before.
func (w *worker[Task]) explainByThread(job *Job[Task], now time.Duration) {
	wait := w.pool.threads.Waited(&w.span, now-w.spanBegan)
	w.inSpan = false
	offCPU := min(wait.Length, job.Took)
	job.CPU -= offCPU
	if !wait.Slept || offCPU < shortestWait/2 {
		return
	}
	withinSlice := now-w.sliceBegan < timeSlice && !wait.Preempted
	knownToBlock := w.seenBlocked.Load() || job.history.blocksFor > 0
	if withinSlice || knownToBlock && !w.pool.stalledSince(job.Began) {
		job.Blocked, job.waited = offCPU, true
		job.inSystemCall = wait.KeptThread && offCPU >= longWait
	}
}

// alertRuntime makes Go free the processors of blocked system calls sooner, after such a call has held up other jobs.
//
// Go's monitor thread frees a processor once it has seen it in the same call twice. But the monitor looks only every 10 ms, unless
// it has lately freed one. So a run of 5 ms calls can keep every processor for good. One call that is long enough to be
// seen speeds the monitor up: in BenchmarkBlocking, ticks are then 3 ms late and not 145.
func (p *Pool[Task]) alertRuntime(now time.Duration) {
	if p.alerting || p.source.NextAt(now) > now-time.Millisecond {
		return
	}
	p.alerting = true
	p.goroutines++
	go func() {
		nap.InSystemCall(25 * time.Millisecond)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.alerting = false
		p.leave()
	}()
}

// beginSpan starts a span, over which the thread's CPU time is counted. Starting one takes system calls, so a span runs on from batch to batch.
func (w *worker[Task]) beginSpan(now time.Duration) {
	if threads := w.pool.threads; threads != nil && !w.inSpan {
		w.inSpan, w.spanBegan = true, now
		threads.Begin(&w.span)
	}
}

func (w *worker[Task]) endSpan() {
	if w.inSpan {
		w.inSpan = false
		w.span.End(w.pool.mu.Now() - w.spanBegan)
	}
}
