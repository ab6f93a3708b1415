package fleet

import (
	"context"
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
	// Zone is the [Loop.Zone] that it panicked in, or that took half of that time or more, or else the one that it is still in.
	Zone string
	// At is when it was reported, on the clock of [Fleet.Now].
	At time.Duration
}

// String returns the kind, the loop's name and the error, on one line.
func (i Incident) String() string { return fmt.Sprintf("%v in %q: %v", i.Kind, i.Loop.Name(), i.Err) }

// Kind is a kind of [Incident].
type Kind int

const (
	// Slow is a tick that has run or blocked for longer than [Config.SlowTick], and may
	// be running still. The loop goes on. It has at most one such incident in 10 s.
	Slow Kind = iota
	// Failed is a tick that returned an error. The loop has stopped.
	Failed
	// Panicked is a tick that panicked or called runtime.Goexit. The loop has stopped.
	Panicked
	// Saturated says that ticks are waiting because more than [Config.MaxBlocked] are
	// blocked. Its loop has been blocked the longest. There is at most one in 10 s.
	Saturated
	// Costly is a loop that is losing ticks because there is not time for all, and its own cost far
	// more than those of others. It has at most one such incident in 10 s.
	Costly
)

// kinds has each kind's name, and how the default Report logs it.
var kinds = [...]struct {
	name, message string
	level         slog.Level
}{
	Slow:      {"slow", "fleet: a loop is slow", slog.LevelWarn},
	Failed:    {"failed", "fleet: a loop failed", slog.LevelError},
	Panicked:  {"panicked", "fleet: a loop panicked", slog.LevelError},
	Saturated: {"saturated", "fleet: too many loops are blocked", slog.LevelError},
	Costly:    {"costly", "fleet: a costly loop is losing ticks", slog.LevelWarn},
}

// String returns "slow", "failed", "panicked", "saturated" or "costly".
func (k Kind) String() string {
	if k < 0 || int(k) >= len(kinds) {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return kinds[k].name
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
	kind := kinds[incident.Kind]
	log.Log(context.Background(), kind.level, kind.message)
}
