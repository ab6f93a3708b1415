package takt

import (
	"runtime"
	"slices"
	"time"

	"github.com/takt/takt/internal/sys/stacks"
	"github.com/takt/takt/internal/sys/timekind"
)

// Observer is told of each frame once it has ended, on the loop's goroutine. It
// must not block. Packages stats and capture implement it. With a [Stepper],
// fill in a Timing and call the observer yourself.
//
// An observer may also have either of these methods. Each is called once, when the observer is added.
//
//	Attach(takt.Source) (wantsStacks bool) // is told about the loop, and may ask for [Findings.Stack]
//	Unwrap() []takt.Observer               // returns the observers that this one wraps, to be attached too
type Observer interface {
	Observe(frame Frame, timing Timing)
}

// Source is what an observer may know of the loop that it observes.
type Source struct {
	// Simulated is set if the clock is, so that this process's collector and disk have no part in the frame times.
	Simulated bool
	// Frame returns the Index of the frame in progress, on any goroutine. It is nil if there is no [Loop].
	Frame func() int64
	// Stack returns where the frame in progress was last seen, if it has overrun and an observer wants stacks. It is nil if Frame is.
	Stack func() Stack
}

// Attach tells an observer, and any that it wraps, where its frames come from. It reports whether one of them
// wants stacks. A [Loop] does this for its own observers. Do it yourself for those that you feed from a [Stepper] on simulated time.
func (s Source) Attach(observer Observer) (wantsStacks bool) {
	if attacher, ok := observer.(interface{ Attach(Source) bool }); ok {
		wantsStacks = attacher.Attach(s)
	}
	if wrapper, ok := observer.(interface{ Unwrap() []Observer }); ok {
		for _, wrapped := range wrapper.Unwrap() {
			wantsStacks = s.Attach(wrapped) || wantsStacks
		}
	}
	return wantsStacks
}

// Timing is how one frame really went. Instants are on the loop's clock.
type Timing struct {
	// Ready is when the loop was free to wait for the frame. If that is after
	// Deadline, the frame was late through no fault of the wait.
	Ready time.Duration
	// Deadline is when the frame was meant to start, and Start when it did. A frame
	// that does not wait, as when uncapped, has its Deadline at Ready.
	Deadline, Start time.Duration
	// End is when the frame's body returned, or the next call of [Loop.Next] or [Loop.Ready].
	End time.Duration
	// Interval is the frame length that the loop was aiming for.
	Interval time.Duration

	// Update is the time spent ranging over the frame's ticks.
	Update time.Duration
	// Draw is the rest of the frame's work, polling included.
	Draw time.Duration
	// Present is the time after [Loop.EndWork]: blocked in vsync, not working. Under
	// [PaceHost] it is the host's time.
	Present time.Duration
	// Spin is the part of the wait before the frame that was spent spinning.
	Spin time.Duration
	// Drawn is false if the frame's draw was skipped or suppressed, and under PaceHost
	// if neither EndWork nor Ready was called.
	Drawn bool

	// Findings has the frame's zones, its stack and the latest show times. It is nil if there are none.
	Findings *Findings
}

// observerSet is a Loop's observers. The loop reads it with no lock, so a change makes a new set.
type observerSet struct {
	members     []*member
	wantsStacks bool
}

// member is one observer. It is removed by its address, since the observer's own type may not be comparable.
type member struct {
	Observer
	wantsStacks bool
}

// AddObserver adds to [Config.Observers] from the next frame that is made, as when a recording
// starts in the middle of a game. Calling remove undoes that, also from the next frame.
// A nil observer is ignored.
func (l *Loop) AddObserver(observer Observer) (remove func()) {
	if observer == nil {
		return func() {}
	}
	source := Source{Simulated: timekind.Of(l.clock) == timekind.Simulated, Frame: l.meter.frame.Load}
	source.Stack = func() Stack { return Stack(l.sharedSampler.Load().Seen()) }
	// Stacks are read in real time, and a browser has one thread.
	wantsStacks := source.Attach(observer) && !source.Simulated && runtime.GOARCH != "wasm"
	if sink := l.zones.Load(); sink.log == nil {
		l.zones.CompareAndSwap(sink, &zoneSink{clock: l.clock, log: newZoneLog()})
	}
	m := &member{observer, wantsStacks}
	l.changeObservers(func(members []*member) []*member { return append(members, m) })
	return func() {
		l.changeObservers(func(members []*member) []*member {
			return slices.DeleteFunc(members, func(other *member) bool { return other == m })
		})
	}
}

// observed reports whether ending the current frame runs any of the user's code.
func (l *Loop) observed() bool { return len(l.observers.members) > 0 || l.display != nil }

func (l *Loop) changeObservers(change func([]*member) []*member) {
	l.mu.Lock()
	defer l.mu.Unlock()
	members := change(slices.Clone(l.nextObservers.members))
	l.nextObservers = observerSet{members, slices.ContainsFunc(members, func(m *member) bool { return m.wantsStacks })}
}

// expectFrame does the sampler's slow work before the wait, where it cannot make the frame late.
func (l *Loop) expectFrame(now time.Duration) {
	if l.sampler == nil {
		l.sampler = stacks.NewSampler(l.clock.Now, l.meter.phase, l.meter.tick.Load)
		l.sharedSampler.Store(l.sampler)
	}
	if l.goroutine == 0 {
		l.goroutine = stacks.Current(&l.scratch)
	}
	l.sampler.Expect(l.goroutine, max(l.plan.Deadline-now, 0), l.plan.Interval)
}

// dropSampler stops the sampler until another frame needs one.
func (l *Loop) dropSampler() {
	if l.sampler != nil {
		l.sampler.Stop()
		l.sampler = nil
	}
}

// tellObservers gives the observers the frame that has ended.
func (l *Loop) tellObservers(f *Frame, t *Timing) {
	found := &l.findings
	*found = Findings{Frame: f.Index, Zones: l.zones.Load().log.take(), Shown: l.shown, Panicked: found.Panicked}
	if l.sampler != nil {
		seen, skipped := l.sampler.End()
		found.Stack, found.StackSkipped = Stack(seen), skipped
	}
	if !found.empty() {
		t.Findings = found
	}
	for _, m := range l.observers.members {
		m.Observe(*f, *t)
	}
}
