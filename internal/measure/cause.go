package measure

import (
	"fmt"
	"regexp"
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
	Stall:     "Time went missing outside the frame. Look for memory paging, a suspend, a slow observer or an overloaded fleet.",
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

// Caller returns the game's function that called the one in Place, or nothing. A helper that many call says little by itself.
func (l *Late) Caller() string {
	_, outer, _ := strings.Cut(l.Stack.Functions, l.Stack.Function+"\n")
	for caller := range strings.SplitSeq(outer, "\n") {
		owner := ownerOf(caller)
		if (owner == "main" || owner == ownerOf(l.Stack.Function)) && Enclosing(caller) != Enclosing(l.Stack.Function) {
			return WithoutPath(Enclosing(caller))
		}
	}
	return ""
}

// ownerOf returns the start of a function's import path, which tells a game's own packages from libraries.
func ownerOf(function string) string {
	if host, rest, _ := strings.Cut(function, "/"); strings.Contains(host, ".") && strings.Contains(rest, "/") {
		account, _, _ := strings.Cut(rest, "/")
		return host + "/" + account
	}
	return function[:max(strings.IndexAny(function, "./"), 0)]
}

// Enclosing returns the named function that a closure or the body of a range is in. Any other function stays as it is.
func Enclosing(function string) string { return closureSuffix.ReplaceAllString(function, "") }

var closureSuffix = regexp.MustCompile(`(\.func\d+|-range\d+)[-.\w]*$`)

// WithoutPath returns a function's name from its package's name on.
func WithoutPath(function string) string {
	path, _, _ := strings.Cut(function, "[") // type arguments have paths of their own
	return function[strings.LastIndexByte(path, '/')+1:]
}
