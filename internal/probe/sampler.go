package probe

import (
	"sync"
	"time"

	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/sys/stacks"
)

// Phase is the part of its frame that a loop is in.
type Phase uint8

// The phases.
const (
	NotWorking Phase = iota
	InTicks
	InTheRest
)

// Sampler reads the stack of a loop's goroutine when a frame overruns. Each frame puts
// its timer off, so while frames are on time nothing else runs.
type Sampler struct {
	phase func() Phase
	alarm alarm

	mu        sync.Mutex // held while the stacks are read
	reader    stacks.Reader
	open      bool
	goroutine stacks.ID
	began     time.Time
	cpu       time.Duration // the process's, before the wait for the frame
	due       time.Time     // when the timer is to go off
	silent    time.Duration // the longest that it was kept from that, with the process idle
	stack     Stack
	skipped   bool
}

const (
	// A frame that goes on is read again when it is this many times as old, in
	// case it has moved on to its real trouble.
	againAfter = 5
	// A frame that overruns by less than grace is not late.
	grace = time.Millisecond
	// leastSilence is more than a timer's own error.
	leastSilence = 5 * time.Millisecond
)

// NewSampler returns a sampler that asks phase from another goroutine.
func NewSampler(phase func() Phase) *Sampler {
	s := &Sampler{phase: phase}
	s.alarm = newAlarm(s.sample)
	return s
}

// Expect readies the sampler for a frame on this goroutine, which is to start after wait.
func (s *Sampler) Expect(goroutine stacks.ID, wait, interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.goroutine, s.cpu = goroutine, cputime.Process()
	s.setTimer(time.Now(), wait+interval+grace)
}

// Begin starts to watch the frame. It is quick if the frame is as expected.
func (s *Sampler) Begin(interval time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open, s.began, s.silent, s.stack, s.skipped = true, time.Now(), 0, Stack{}, false
	if (s.due.Sub(s.began) - interval - grace).Abs() > grace/2 {
		s.setTimer(s.began, interval+grace)
	}
}

func (s *Sampler) setTimer(now time.Time, after time.Duration) {
	s.due = now.Add(after)
	s.alarm.set(after)
}

// End ends the frame, and adds what was seen to its findings.
func (s *Sampler) End(findings *Findings) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.open {
		return
	}
	s.open = false
	s.noteSilence(now)
	// The frame's budget ran out before the timer could notice, so the silence may be shorter than the stop.
	findings.Stack, findings.Skipped = s.stack, s.skipped
	if s.silent > now.Sub(s.began)/4 {
		findings.Stack, findings.Skipped = Stack{State: Stopped}, false
	}
}

// noteSilence tells a process that was stopped from one that was too busy to run the timer.
func (s *Sampler) noteSilence(now time.Time) {
	if late := now.Sub(s.due); late > leastSilence && cputime.Process()-s.cpu < now.Sub(s.began)-late/2 {
		s.silent = max(s.silent, late)
	}
}

func (s *Sampler) sample() {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.open || now.Before(s.due) {
		return
	}
	s.noteSilence(now)
	phase := s.phase()
	if phase == NotWorking {
		s.due = now.Add(forever)
		return
	}
	s.setTimer(now, (againAfter-1)*now.Sub(s.began))
	dump := s.reader.Read()
	s.skipped = dump == nil && s.stack.State == ""
	if dump == nil || s.phase() != phase {
		return
	}
	if trace, ok := dump.Of(s.goroutine); ok && !trace.Has(endOfFrame) {
		s.stack = stackOf(trace, phase)
	}
}

const (
	forever = 100 * 365 * 24 * time.Hour
	// endOfFrame is on the stack of a loop that was only waiting for the sampler.
	endOfFrame = "takt.(*Loop).endFrame"
)

func stackOf(trace stacks.Trace, phase Phase) Stack {
	if trace.Collecting() {
		return Stack{State: Collecting}
	}
	const mostFunctions = 40
	state := trace.State
	if state == "runnable" || state == "preempted" { // reading the stacks has stopped it
		state = Running
	}
	return Stack{State: state, Functions: trace.Lines(mostFunctions), Function: trace.Own(), InTicks: phase == InTicks}
}

// Stop ends the sampler. It waits for a reading that is under way.
func (s *Sampler) Stop() {
	s.mu.Lock()
	s.open = false
	s.mu.Unlock()
	s.alarm.stop()
}
