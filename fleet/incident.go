package fleet

import (
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// Incident is something that went wrong in one loop's tick.
type Incident struct {
	Kind Kind
	Loop *Loop
	// Err describes it. It is the error that the tick returned, and wraps one that
	// the tick panicked with.
	Err error
	// Stack is the stack trace of a panic.
	Stack []byte
}

// Kind is a kind of [Incident].
type Kind int

const (
	// Slow is a tick that has run or blocked for longer than [Config.SlowTick],
	// and may be running still. The loop goes on, on a goroutine of its own, and
	// is not reported again until it has had a turn that was not slow.
	Slow Kind = iota
	// Failed is a tick that returned an error. The loop has stopped.
	Failed
	// Panicked is a tick that panicked or called runtime.Goexit. The loop has stopped.
	Panicked
)

// String returns "slow", "failed" or "panicked".
func (k Kind) String() string {
	switch k {
	case Slow:
		return "slow"
	case Failed:
		return "failed"
	case Panicked:
		return "panicked"
	}
	return fmt.Sprintf("Kind(%d)", int(k))
}

// fail stops the incident's loop and reports it.
func (f *Fleet) fail(incident Incident) {
	incident.Loop.Stop()
	f.mu.Lock()
	f.books.incidents[incident.Kind]++
	f.mu.Unlock()
	f.cfg.Report(incident)
}

func slowIncident(l *Loop, took, limit time.Duration) Incident {
	return Incident{Kind: Slow, Loop: l, Err: fmt.Errorf("fleet: a tick has taken %v; SlowTick is %v", took.Round(time.Microsecond), limit)}
}

// panicError describes what recover returned.
func panicError(value any) error {
	switch value := value.(type) {
	case nil:
		return errors.New("fleet: a tick called runtime.Goexit")
	case error:
		return fmt.Errorf("fleet: a tick panicked: %w", value)
	default:
		return fmt.Errorf("fleet: a tick panicked: %v", value)
	}
}

func logIncident(incident Incident) {
	log := slog.With("loop", incident.Loop.Name(), "error", incident.Err)
	switch incident.Kind {
	case Slow:
		log.Warn("fleet: a loop is slow")
	case Failed:
		log.Error("fleet: a loop failed")
	case Panicked:
		log.Error("fleet: a loop panicked", "stack", string(incident.Stack))
	}
}
