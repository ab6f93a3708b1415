// Package oncpu tells how much of a goroutine's time was spent off the CPU.
//
// Go has no CPU clock for a goroutine, and locking one to its thread would crash code that
// uses iter.Pull. So this keeps books by thread. A span that blocks is charged what its first
// thread used until another span began there, and what its last thread used since the span
// before. Other goroutines' work on those threads is charged too, so the error is towards busy.
package oncpu

import (
	"sync"
	"sync/atomic"
	"time"
)

// Threads is the books. The zero value is ready to use.
type Threads struct {
	mu   sync.Mutex
	byID map[int]*thread
}

type thread struct {
	id int

	mu   sync.Mutex
	open *Span // the last to begin here, until it ends
	cpu  time.Duration
}

// Span is one goroutine's stretch of work. It can be used again once it has ended.
type Span struct {
	thread atomic.Pointer[thread] // where it began

	// The thread's CPU time when the span began, and when another began in its place.
	began, displaced    time.Duration
	sleeps, preemptions int64 // the thread's counts when it began
}

// current returns the calling thread's books. It is often the same as last.
func (ts *Threads) current(last *thread) *thread {
	id := threadID()
	if last != nil && last.id == id {
		return last
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t := ts.byID[id]
	if t == nil {
		const most = 1 << 14 // more than Go allows at once: some have ended
		if ts.byID == nil || len(ts.byID) > most {
			ts.byID = map[int]*thread{}
		}
		t = &thread{id: id}
		ts.byID[id] = t
	}
	return t
}

// Begin starts a span on the calling goroutine.
func (ts *Threads) Begin(s *Span) {
	last := s.thread.Load()
	t := ts.current(last)
	if t != last {
		s.thread.Store(t)
	}
	s.sleeps, s.preemptions = threadSwitches()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.read()
	t.open, s.began = s, t.cpu
}

// Slept notes one sleep of the thread that was no part of the work.
func (s *Span) Slept() { s.sleeps++ }

// End ends a span that has worked for so long. It saves a system call by taking that on trust.
func (s *Span) End(worked time.Duration) {
	t := s.thread.Load()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == s {
		t.open, t.cpu = nil, max(t.cpu, s.began+worked)
	}
}

// Wait is the part of a span that was spent off the CPU.
type Wait struct {
	Length time.Duration
	// Slept is false if the goroutine's thread only waited for a CPU. If it is true, the goroutine
	// may have blocked, but Go may also have preempted it, or the whole process been stopped.
	Slept bool
	// Preempted says that the system took the thread's CPU, whether or not it also slept.
	Preempted bool
	// KeptThread says that the goroutine never left its thread, so any sleep was in a system call.
	KeptThread bool
}

// Waited ends a span that has lasted so long.
func (ts *Threads) Waited(s *Span, lasted time.Duration) Wait {
	first := s.thread.Load()
	last := ts.current(first)

	first.mu.Lock()
	stayed := first.open == s
	if stayed {
		first.read()
	}
	used := s.displaced - s.began
	first.mu.Unlock()

	if stayed && last == first {
		sleeps, preemptions := threadSwitches()
		length := min(max(lasted-used, 0), lasted)
		return Wait{Length: length, Slept: sleeps > s.sleeps, Preempted: preemptions != s.preemptions, KeptThread: true}
	}
	last.mu.Lock()
	defer last.mu.Unlock()
	before := last.cpu
	last.read()
	return Wait{Length: max(lasted-max(used, 0)-max(last.cpu-before, 0), 0), Slept: true}
}

// Blocked reports whether another goroutine's span is waiting now. It takes some
// microseconds. A span that has gone on to another thread counts as waiting.
func (s *Span) Blocked() bool {
	t := s.thread.Load()
	if t == nil {
		return false
	}
	t.mu.Lock()
	displaced := t.open != s
	t.mu.Unlock()
	return displaced || t.id == threadID() || !threadRunnable(t.id)
}

// read brings cpu up to date, and stops charging the thread's time to its open span.
func (t *thread) read() {
	if cpu, ok := threadTime(t.id); ok {
		t.cpu = cpu
	}
	if t.open != nil {
		t.open.displaced, t.open = t.cpu, nil
	}
}
