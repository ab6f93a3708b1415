package takt

import (
	"runtime"
	"slices"
	"time"

	"github.com/takt/takt/internal/probe"
	"github.com/takt/takt/internal/sys/stacks"
	"github.com/takt/takt/internal/sys/timekind"
)

// audience is a Loop's observers. It is replaced whole, never changed.
type audience struct {
	members     []*member
	wantsStacks bool
}

// member is known by its address, since an observer need not be comparable.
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
	simulated := timekind.Of(l.clock) == timekind.Simulated
	party, _ := observer.(probe.Party)
	// Stacks are read in real time, and a browser has one thread.
	wantsStacks := party != nil && probe.Agree(party, simulated) && !simulated && runtime.GOARCH != "wasm"
	if sink := l.zones.Load(); sink.log == nil {
		l.zones.CompareAndSwap(sink, &zoneSink{clock: l.clock, log: probe.NewZoneLog()})
	}
	m := &member{observer, wantsStacks}
	l.changeAudience(func(members []*member) []*member { return append(members, m) })
	return func() {
		l.changeAudience(func(members []*member) []*member {
			return slices.DeleteFunc(members, func(other *member) bool { return other == m })
		})
	}
}

func (l *Loop) changeAudience(change func([]*member) []*member) {
	l.mu.Lock()
	defer l.mu.Unlock()
	members := change(slices.Clone(l.nextAudience.members))
	l.nextAudience = audience{members, slices.ContainsFunc(members, func(m *member) bool { return m.wantsStacks })}
}

// expectFrame does the sampler's slow work before the wait, where it cannot make the frame late.
func (l *Loop) expectFrame(now time.Duration) {
	if l.sampler == nil {
		l.sampler = probe.NewSampler(l.meter.phase)
		l.meter.watched.Store(true)
	}
	if l.goroutine == 0 {
		l.goroutine = stacks.Current(&l.scratch)
	}
	l.sampler.Expect(l.goroutine, max(l.plan.deadline-now, 0), l.plan.interval)
}

func (l *Loop) stopSampler() {
	if l.sampler != nil {
		l.sampler.Stop()
		l.sampler = nil
	}
}

// tellObservers gives them the frame that has ended.
func (l *Loop) tellObservers(f *Frame, t *Timing) {
	found := &l.findings
	*found = probe.Findings{Frame: f.Index, Zones: l.zones.Load().log.Take(), Panicked: found.Panicked}
	if l.sampler != nil {
		l.sampler.End(found)
	}
	t.Quirks = probe.Seal(found)
	for _, m := range l.audience.members {
		m.Observe(*f, *t)
	}
}
