package fleet

import (
	"fmt"
	"log/slog"
	"time"
)

// Incident is something that went wrong in one loop's tick, posted function or OnStop.
//
// Slow, Saturated and Costly are rate-limited: [Config.Report] gets at most 10 at once, and then
// one a second. [Stats.Incidents] counts them all. Every failure and panic is reported.
type Incident struct {
	Kind Kind
	// Loop is never nil.
	Loop *Loop
	// Err describes it. It is the error that the tick returned, and wraps one that
	// the tick panicked with.
	Err error
	// Stack is the stack trace of a panic, or of a tick that is still slow or blocked.
	// Reading those stops the world, so they are left out as need be to keep that under
	// 1% of real time.
	Stack []byte
	// NotRun is how many accepted functions a failure or a panic kept from running.
	NotRun int
	// Tick is the Index of the tick, or 0 for a posted function or OnStop. Took is how long that had run.
	Tick int64
	Took time.Duration
	// Zone is the [Loop.Zone] that took half of that time or more, or else the one that it is still in.
	Zone string
	// At is when it was reported, on the clock of [Fleet.Now].
	At time.Duration
}

// Incidents returns the last 64 that [Config.Report] was told of, oldest first.
func (f *Fleet) Incidents() []Incident {
	f.mu.Lock()
	defer f.mu.Unlock()
	incidents := make([]Incident, f.incidents.Len())
	for i := range incidents {
		incidents[i] = *f.incidents.At(i)
	}
	return incidents
}

func (f *Fleet) report(incident Incident) {
	const kept = 64
	f.mu.Lock()
	incident.At = f.now()
	if f.incidents.Len() == kept {
		f.incidents.Pop()
	}
	f.incidents.Push(incident)
	f.mu.Unlock()
	f.cfg.Report(incident)
}

// Kind is a kind of [Incident].
type Kind int

const (
	// Slow is a tick that has run or blocked for longer than [Config.SlowTick], and may
	// be running still. The loop goes on. It has no other such incident for 10 s, nor
	// until it has had a tick that was not slow, unless one tick lasts for 10 s.
	Slow Kind = iota
	// Failed is a tick that returned an error. The loop has stopped.
	Failed
	// Panicked is a tick that panicked or called runtime.Goexit. The loop has stopped.
	Panicked
	// Saturated says that ticks are waiting because more than [Config.MaxBlocked] are
	// blocked. Its loop has been blocked the longest. There is at most one in 10 s.
	Saturated
	// Costly is a loop that is losing ticks because there is not time for all, and its own cost far
	// more than the fleet's usual one. It has at most one such incident in 10 s.
	Costly
)

// String returns "slow", "failed", "panicked", "saturated" or "costly".
func (k Kind) String() string {
	switch k {
	case Slow:
		return "slow"
	case Failed:
		return "failed"
	case Panicked:
		return "panicked"
	case Saturated:
		return "saturated"
	case Costly:
		return "costly"
	}
	return fmt.Sprintf("Kind(%d)", int(k))
}

const (
	repeatAfter = 10 * time.Second
	reportEvery = time.Second
	reportBurst = 10
)

// reportLimit is a token bucket, kept as the time at which it will be full.
type reportLimit struct{ fullAt time.Duration }

func (r *reportLimit) nextAt() time.Duration { return r.fullAt - (reportBurst-1)*reportEvery }

func (r *reportLimit) allow(now time.Duration) bool {
	if now < r.nextAt() {
		return false
	}
	r.fullAt = max(r.fullAt, now) + reportEvery
	return true
}

// fail stops the incident's loop and reports it.
func (f *Fleet) fail(incident Incident) {
	incident.Loop.stopForFailure(incident.Err)
	incident.NotRun = incident.Loop.returnLetters(incident.Err)
	f.mu.Lock()
	f.books.incidents[incident.Kind]++
	f.mu.Unlock()
	f.report(incident)
}

// noteSlow reports a slow turn that has returned, unless the watchdog saw it first.
func (f *Fleet) noteSlow(t *turn, took time.Duration) {
	f.mu.Lock()
	report := f.markSlow(t.loop) && f.reports.allow(f.now())
	f.mu.Unlock()
	if report {
		f.report(f.slowIncident(t, took))
	}
}

// markSlow reports whether the loop's slowness is a new incident, and counts it if so.
func (f *Fleet) markSlow(l *Loop) bool {
	x := l.extra()
	news := !x.slow && f.now() >= x.slowAgain
	x.slow = true
	if news {
		x.slowAgain = f.now() + repeatAfter
		f.books.incidents[Slow]++
	}
	return news
}

func (f *Fleet) slowIncident(t *turn, took time.Duration) Incident {
	err := fmt.Errorf("fleet: %s has taken %v; SlowTick is %v", t.what(), took.Round(time.Microsecond), f.cfg.SlowTick)
	return t.incident(Slow, err, took)
}

// incident may be called by the watchdog, so it asks the loop for the tick and not the turn.
func (t *turn) incident(kind Kind, err error, took time.Duration) Incident {
	l := t.loop
	incident := Incident{Kind: kind, Loop: l, Err: err, Took: took, Zone: l.zoneToBlame(took)}
	if !t.mail {
		l.mu.Lock()
		defer l.mu.Unlock()
		_, incident.Tick = l.glider().Position()
	}
	return incident
}

// panicError describes what recover returned.
func panicError(what string, value any) error {
	switch value := value.(type) {
	case nil:
		return fmt.Errorf("fleet: %s called runtime.Goexit", what)
	case error:
		return fmt.Errorf("fleet: %s panicked: %w", what, value)
	default:
		return fmt.Errorf("fleet: %s panicked: %v", what, value)
	}
}

func logIncident(incident Incident) {
	log := slog.With("loop", incident.Loop.Name(), "error", incident.Err)
	if incident.Tick > 0 {
		log = log.With("tick", incident.Tick)
	}
	if incident.Zone != "" {
		log = log.With("zone", incident.Zone)
	}
	if incident.NotRun > 0 {
		log = log.With("not_run", incident.NotRun)
	}
	if incident.Stack != nil {
		log = log.With("stack", string(incident.Stack))
	}
	switch incident.Kind {
	case Slow:
		log.Warn("fleet: a loop is slow")
	case Failed:
		log.Error("fleet: a loop failed")
	case Panicked:
		log.Error("fleet: a loop panicked")
	case Saturated:
		log.Error("fleet: too many loops are blocked")
	case Costly:
		log.Warn("fleet: a costly loop is giving way")
	}
}
