package measure

import (
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/stacks"
)

// Cause is a stats.Cause, where each is described.
type Cause uint8

// The causes.
const (
	Update Cause = iota
	Draw
	Vsync
	Oversleep
	GC
	Stall
	Host
)

// CauseNames are those of the causes, in order.
var CauseNames = [...]string{"update", "draw", "vsync", "oversleep", "gc", "stall", "host"}

func (c Cause) String() string { return CauseNames[c] }

// Advice says what each cause means, and what to try.
var Advice = [len(CauseNames)]string{
	Update:    "The ticks of a frame took too long. Profile the tick, or mark its parts as zones.",
	Draw:      "The work outside the ticks took too long. Profile the draw.",
	Vsync:     "The work fitted, and then the swap blocked. Look at the GPU's load.",
	Oversleep: "The loop woke late, or a fleet's match waited for a worker. Try WaitPrecise, or a quieter machine.",
	GC:        "A garbage collection ran, and cost enough to explain it. Allocate less, or raise GOGC.",
	Stall:     "Time went missing outside the frame. Look for swapping, a suspend, a slow observer or an overloaded fleet.",
	Host:      "The game's work fitted, and then the engine or the browser took too long. Look at its rendering, and the GPU's load.",
}

// Late says by how much a frame started late, and why. By is zero if it was on time.
type Late struct {
	By    time.Duration
	Cause Cause
	Tick  int64 // the one that Stack was in, or else the last that had run
	Zone  string
	Stack takt.Stack
}

// Place returns what is known beyond the cause, each part after a comma.
func (l *Late) Place() (text string) {
	if l.Zone != "" {
		text += fmt.Sprintf(", zone %q", l.Zone)
	}
	if function := l.Stack.Function; function != "" {
		text += ", in " + WithoutPath(function)
	}
	if state := l.Stack.State; state != "" && state != stacks.Running {
		text += ", waiting (" + state + ")"
	}
	return text
}

// Caller returns the function that called the one in Place, or nothing. A helper that many call says little by itself.
func (l *Late) Caller() string {
	_, outer, _ := strings.Cut(l.Stack.Functions, l.Stack.Function+"\n")
	caller, _, _ := strings.Cut(outer, "\n")
	if l.Stack.Function == "" {
		return ""
	}
	return WithoutPath(caller)
}

// WithoutPath returns a function's name from its package's name on.
func WithoutPath(function string) string {
	path, _, _ := strings.Cut(function, "[") // type arguments have paths of their own
	return function[strings.LastIndexByte(path, '/')+1:]
}
