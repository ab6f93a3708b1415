package stacks

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/wide"
)

// Phase is the part of its frame that a loop is in.
type Phase uint8

// The phases.
const (
	NotWorking Phase = iota
	InTicks
	InTheRest
)

// Sample is takt.Stack.
type Sample struct {
	State, Functions, Function, Source string
	InTicks                            bool
	Tick                               int64
}

// The states of a Sample that are not waits.
const (
	Running    = "running"
	Collecting = "gc"
	Stopped    = "stopped"
)

// Sampler reads the stack of a loop's goroutine when a frame overruns. Each frame puts
// its timer off, so while frames are on time nothing else runs.
type Sampler struct {
	now    func() time.Duration // the loop's clock, since time.Now can move in steps of 15.6 ms
	phase  func() Phase
	tick   func() int64 // the Index of the tick that is running
	alarm  alarm
	ending atomic.Bool // the frame is over, and End is waiting for mu

	mu        sync.Mutex // held while the stacks are read, and never while the clock is
	reader    Reader
	open      bool
	stopped   bool
	goroutine ID
	began     time.Duration
	cpu       time.Duration // the process's, before the wait for the frame
	due       time.Duration // when the timer is to go off
	silent    time.Duration // the longest that it was kept from that, with the process idle
	stack     Sample
	skipped   bool
}

const (
	// A frame that goes on is read again when it is this many times as old, in
	// case it has moved on to its real trouble.
	againAfter = 5
	// A frame that overruns by less than grace is not late.
	grace = time.Millisecond
	// leastSilence is more than a fine timer's own error.
	leastSilence = 5 * time.Millisecond
	forever      = 100 * 365 * 24 * time.Hour
)

// NewSampler returns a sampler that calls now, phase and tick from another goroutine.
func NewSampler(now func() time.Duration, phase func() Phase, tick func() int64) *Sampler {
	s := &Sampler{now: now, phase: phase, tick: tick}
	s.alarm = newAlarm(s.sample)
	return s
}

// Expect readies the sampler for a frame on this goroutine, which is to start after wait.
func (s *Sampler) Expect(goroutine ID, wait, interval time.Duration) {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.goroutine, s.cpu = goroutine, cputime.Process()
	s.setTimer(now, wait+interval+grace)
}

// Begin starts to watch the frame. It is quick if the frame is as expected.
func (s *Sampler) Begin(interval time.Duration) {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open, s.began, s.silent, s.stack, s.skipped = true, now, 0, Sample{}, false
	if (s.due - now - interval - grace).Abs() > grace/2 {
		s.setTimer(now, interval+grace)
	}
}

func (s *Sampler) setTimer(now, after time.Duration) {
	s.due = wide.Add(now, after)
	s.alarm.set(after)
}

// End ends the frame, and returns what was seen. skipped is set if a stack was wanted, and reading it would have taken too long.
func (s *Sampler) End() (seen Sample, skipped bool) {
	s.ending.Store(true)
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ending.Store(false)
	if !s.open {
		return Sample{}, false
	}
	s.open = false
	if !s.stopped {
		s.noteSilence(now)
	}
	// The frame may have ended before the timer could go off, so the silence can be shorter than the stop.
	if s.silent > (now-s.began)/4 {
		return Sample{State: Stopped}, false
	}
	return s.stack, s.skipped
}

// Seen returns the latest reading of the frame in progress, if there has been one. Any goroutine may call it, on a nil Sampler too.
func (s *Sampler) Seen() Sample {
	if s == nil {
		return Sample{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.open {
		return Sample{}
	}
	return s.stack
}

// noteSilence tells a process that was stopped from one that was too busy to run the timer.
// Where timers are coarse, so is the count of CPU time, and both get the benefit of the doubt.
func (s *Sampler) noteSilence(now time.Duration) {
	step := s.alarm.step()
	if now <= s.due || now-s.due <= step+leastSilence {
		return
	}
	late := now - s.due - step
	if worked := cputime.Process() - s.cpu + step; worked < now-s.began-late/2 {
		s.silent = max(s.silent, late)
	}
}

func (s *Sampler) sample() {
	now := s.now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.open || s.stopped {
		return
	}
	if now < s.due { // a coarse timer can be early too
		s.alarm.set(max(s.due-now, grace))
		return
	}
	s.noteSilence(now)
	phase := s.phase()
	if phase == NotWorking {
		s.due = wide.Add(now, forever)
		return
	}
	s.setTimer(now, (againAfter-1)*max(now-s.began, grace))
	tick, dump := s.tick(), s.reader.Read()
	s.skipped = dump == nil && s.stack.State == ""
	if dump == nil || s.phase() != phase || s.ending.Load() {
		return
	}
	if trace, ok := dump.Of(s.goroutine); ok {
		s.stack = sampleOf(trace, phase)
		if s.stack.InTicks {
			s.stack.Tick = tick
		}
	}
}

func sampleOf(trace Trace, phase Phase) Sample {
	if trace.Collecting() {
		return Sample{State: Collecting}
	}
	const mostFunctions = 40
	state := trace.State
	if !trace.Waiting() { // it may be only ready to run, since reading the stacks has stopped it
		state = Running
	}
	function, source := trace.Own()
	return Sample{State: state, Functions: trace.Lines(mostFunctions), Function: function, Source: source, InTicks: phase == InTicks}
}

// Stop ends the sampler. It waits for a reading that is under way. End still gives what was seen.
func (s *Sampler) Stop() {
	s.mu.Lock()
	s.stopped = true
	s.mu.Unlock()
	s.alarm.stop()
}
