package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/takt/takt/internal/sys/stacks"
	"github.com/takt/takt/internal/sys/timekind"
)

// watchdog frees the seats of workers that are blocked or slow, and reports them. Workers
// put its timer off as they go, so in a healthy fleet it does not run. The timer is one
// of Go's, since the clock takes one sleeper.
type watchdog struct {
	timer          *time.Timer
	at             time.Duration // when the timer is set for, or never
	apartAt        time.Duration // when the workers apart next need a look, or never
	waryUntil      time.Duration
	saturatedAgain time.Duration // when that may next be reported
}

const (
	// overdue is how long a batch may outlast its expected cost before it is suspect.
	overdue = time.Millisecond
	// The timer is set further off than that, and moved once a millisecond. A near timer wakes
	// idle threads for nothing, so it is kept near only in a fleet whose ticks have lately blocked.
	waryLead, calmLead = 2 * time.Millisecond, 4 * time.Millisecond
	waryFor            = 10 * time.Second
)

// watchOver starts to watch a worker that has just claimed a batch.
func (f *Fleet) watchOver(w *worker, expected time.Duration) {
	d, slowAt, lead := &f.watchdog, w.began+f.cfg.SlowTick+1, calmLead
	if w.began < d.waryUntil {
		lead = waryLead
	}
	w.lookAt = min(w.began+expected+lead, slowAt)
	if w.group == &f.crew.apart {
		w.lookAt, d.apartAt = slowAt, min(d.apartAt, slowAt)
	}
	if w.lookAt < d.at || d.at-w.began < lead-overdue {
		f.setWatchdog()
	}
}

// watchSaturation has the watchdog look once a turn is due, if it would find no seat for that reason.
func (f *Fleet) watchSaturation(ready time.Duration) {
	if d := &f.watchdog; f.saturated() {
		d.apartAt = min(d.apartAt, max(ready+overdue, d.saturatedAgain, f.reports.nextAt(), f.now()+overdue))
		f.setWatchdog()
	}
}

// relaxWatchdog stops a timer that would go off with nothing to watch, before the next turn.
func (f *Fleet) relaxWatchdog(ready time.Duration, pending bool) {
	if d := &f.watchdog; len(f.crew.seated)+len(f.crew.apart) == 0 && (!pending || ready+minSleep > d.at) {
		d.apartAt = never
		f.disarmWatchdog()
	}
}

func (f *Fleet) setWatchdog() {
	d := &f.watchdog
	at := d.apartAt
	for _, w := range f.crew.seated {
		at = min(at, w.lookAt)
	}
	if at == d.at || at == never || f.timeKind == timekind.Simulated {
		return
	}
	d.at = at
	if d.timer == nil {
		d.timer = time.AfterFunc(at-f.now(), f.watch)
		f.goroutines++
	} else if !d.timer.Reset(at - f.now()) {
		f.goroutines++
	}
}

func (f *Fleet) disarmWatchdog() {
	d := &f.watchdog
	if d.at != never && d.timer.Stop() {
		f.goroutines--
	}
	d.at = never
}

// suspect is a seated worker in a batch that is taking too long.
type suspect struct {
	*worker
	batchBegan time.Duration
	blocked    bool
}

// finding is an incident whose stack is still to be read.
type finding struct {
	Incident
	worker     *worker
	batchBegan time.Duration
}

// watch is the timer's goroutine.
func (f *Fleet) watch() {
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.leave()
	}()
	suspects := f.suspects()
	for i := range suspects { // without the lock, as it takes system calls
		suspects[i].blocked = f.threads == nil || suspects[i].span.Blocked()
	}
	findings := f.act(suspects)
	f.addStacks(findings)
	for _, found := range findings {
		f.report(found.Incident)
	}
}

func (f *Fleet) suspects() (suspects []suspect) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.disarmWatchdog()
	now := f.now()
	for _, w := range f.crew.seated {
		if now >= w.lookAt-overdue {
			suspects = append(suspects, suspect{worker: w, batchBegan: w.began})
			w.lingered.Store(w.cursor.Load() + 1)
			// One that is working is looked at less and less often.
			w.lookAt = min(now+max(overdue, (now-w.began)/2), max(w.began+f.cfg.SlowTick+1, now+overdue/2))
		}
	}
	return suspects
}

// act sets apart the suspects that are blocked or slow, and returns what is to be reported.
func (f *Fleet) act(suspects []suspect) []finding {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	for _, s := range suspects {
		same := s.group == &f.crew.seated && s.began == s.batchBegan
		if same && (s.blocked || now-s.began > f.cfg.SlowTick) && f.seize(s.worker) && s.blocked {
			f.crew.surge, f.crew.surgeEnd = f.crew.surge+1, now+4*waryLead
			f.watchdog.waryUntil = now + waryFor
			f.agenda.isolation.leave(s.worker)
		}
	}
	var findings []finding
	if now >= f.watchdog.apartAt {
		findings = f.findSlow(now, f.findSaturation(now))
	}
	f.setWatchdog()
	f.rouse(now)
	return findings
}

// seize sets a worker apart with the turn that it is in, and releases the rest of its batch.
func (f *Fleet) seize(w *worker) bool {
	current := w.cursor.Load()
	if current == finished || !w.cursor.CompareAndSwap(current, seized) {
		return false
	}
	w.quit()
	w.join(&f.crew.apart)
	w.held = int(current)
	f.release(w.batch[:current])
	f.release(w.batch[current+1:])
	f.watchdog.apartAt = min(f.watchdog.apartAt, w.began+f.cfg.SlowTick+1)
	return true
}

// findSlow adds the turns that are slow. One that is over the limit on reports is
// reported later, if it is still stuck.
func (f *Fleet) findSlow(now time.Duration, findings []finding) []finding {
	next := never
	for _, w := range f.crew.apart {
		t, slowAt := &w.batch[w.held], w.began+f.cfg.SlowTick+1
		switch {
		case w.cursor.Load() == finished:
			continue
		case now < slowAt:
			next = min(next, slowAt)
		case !w.judged:
			w.judged, w.unreported = true, f.markSlow(t.loop)
			w.muted = !w.unreported
			f.countSlow(w)
			x := t.loop.extra()
			x.inSlowTick, x.slowTickBegan = !t.mail, w.began
		}
		// A hang is news, even just after a slow tick.
		if hungAt := w.began + repeatAfter; w.muted && now >= hungAt {
			w.muted, w.unreported = false, true
			f.books.incidents[Slow]++
		} else if w.muted {
			next = min(next, hungAt)
		}
		if w.unreported && f.reports.allow(now) {
			w.unreported = false
			findings = append(findings, finding{f.slowIncident(t, now-w.began), w, w.began})
		} else if w.unreported {
			next = min(next, f.reports.nextAt())
		}
	}
	f.watchdog.apartAt = next
	return findings
}

func (f *Fleet) countSlow(w *worker) {
	if !w.slow {
		w.slow = true
		f.crew.slow++
	}
}

func (f *Fleet) findSaturation(now time.Duration) []finding {
	if !f.saturated() || !f.agenda.due(now) || now < f.watchdog.saturatedAgain || !f.reports.allow(now) {
		return nil
	}
	f.watchdog.saturatedAgain = now + repeatAfter
	f.books.incidents[Saturated]++
	w := slices.MinFunc(f.crew.apart, func(a, b *worker) int { return cmp.Compare(a.began, b.began) })
	err := fmt.Errorf("fleet: %d loops are blocked, so ticks are waiting; MaxBlocked is %d", len(f.crew.apart), f.cfg.MaxBlocked)
	return []finding{{w.batch[w.held].incident(Saturated, err, now-w.began), w, w.began}}
}

// addStacks gives a finding its stack only if the worker was in the same turn after that was read.
func (f *Fleet) addStacks(findings []finding) {
	if len(findings) == 0 {
		return
	}
	dump := new(stacks.Reader).Read()
	stuck := make([]stacks.ID, len(findings)) // zero if the worker has moved on
	f.mu.Lock()
	for i, found := range findings {
		if w := found.worker; w.began == found.batchBegan && w.cursor.Load() != finished {
			stuck[i] = w.goroutine
		}
	}
	f.mu.Unlock()
	for i, goroutine := range stuck {
		if goroutine != 0 {
			findings[i].Stack = dump.Text(goroutine)
		}
	}
}
