// Package probe carries what a Loop learns from inside a frame to its observers: the
// frame's zones, and where its goroutine was if it overran.
package probe

import (
	"sync/atomic"
	"time"

	"github.com/takt/takt/internal/hidden"
)

// Findings are those of one frame. A Loop uses them again, so they last only for a call of Observe.
type Findings struct {
	Frame int64 // its Index
	Zones []Zone
	Stack Stack
	// Shown are the reports that the loop took in since the frame before, which are of earlier frames.
	Shown []hidden.Shown
	// Skipped is set if a stack was wanted, and reading it would have taken too much time.
	Skipped bool
	// Panicked is set if the frame's body did not return.
	Panicked bool
}

// Zone is a named span, on the loop's clock.
type Zone struct {
	Name          string
	Start, Length time.Duration
}

// Stack is where the frame's goroutine was while the frame overran. State is empty if that is unknown.
type Stack struct {
	// State is Running, Collecting, Stopped, or the runtime's word for what it was waiting for.
	State string
	// Functions has one a line, innermost first. Function is the innermost that is the game's own.
	Functions, Function string
	// Source is the file and line in Function.
	Source string
	// InTicks is set if it was ranging over the frame's ticks.
	InTicks bool
}

// The states that are not waits. The last two have no functions.
const (
	Running    = "running"
	Collecting = "gc"
	Stopped    = "stopped"
)

// Sealed carries Findings through takt.Timing. It is zero if there were none.
type Sealed struct{ findings *Findings }

// Seal wraps findings for takt.Timing.
func Seal(findings *Findings) Sealed {
	if len(findings.Zones)+len(findings.Shown) == 0 && findings.Stack.State == "" && !findings.Skipped && !findings.Panicked {
		return Sealed{}
	}
	return Sealed{findings}
}

var none Findings

// Open returns the findings of a frame, which must not be changed. They are
// empty if its Timing has been kept until the loop has used them again.
func Open(s Sealed, frame int64) *Findings {
	if s.findings == nil || s.findings.Frame != frame {
		return &none
	}
	return s.findings
}

// Loop is what an observer may know of the loop that it has been added to.
type Loop struct {
	// Simulated is set if this process's collector has no part in the frame times.
	Simulated bool
	// Frame is the Index of the frame in progress. It is nil if there is no takt.Loop.
	Frame *atomic.Int64
}

// Terms are what an observer and its Loop tell each other. An observer embeds them under
// an unexported name, which adds nothing to its API.
type Terms struct {
	stacks bool
	loop   atomic.Pointer[Loop]
}

// Party is an observer that has Terms.
type Party interface{ terms() *Terms }

func (t *Terms) terms() *Terms { return t }

// Ask sets whether a new observer wants stacks.
func Ask(p Party, stacks bool) { p.terms().stacks = stacks }

// Join tells an observer of its loop, and returns whether it wants stacks.
func Join(p Party, loop *Loop) (stacks bool) {
	p.terms().loop.Store(loop)
	return p.terms().stacks
}

// Simulated reports what Join was told.
func Simulated(t *Terms) bool {
	loop := t.loop.Load()
	return loop != nil && loop.Simulated
}

// CurrentFrame returns the Index of the loop's frame in progress, or false if there is no telling.
func CurrentFrame(t *Terms) (int64, bool) {
	if loop := t.loop.Load(); loop != nil && loop.Frame != nil {
		return loop.Frame.Load(), true
	}
	return 0, false
}
