package takt

import "time"

// Findings are the details that a loop collected during one frame, for its observers. The loop reuses the memory,
// so an observer must copy any part that it keeps after Observe returns.
type Findings struct {
	// Frame is the Index of the frame that they belong to.
	Frame int64
	// Zones are those that ended in the frame, in order of ending. See [Loop.Zone].
	Zones []Span
	// Stack is where the frame's goroutine was when the frame overran, if an observer wants stacks.
	Stack Stack
	// Shown are the reports of [Loop.Presented] that came in since the last frame. They are of earlier frames.
	Shown []Shown
	// StackSkipped is set if the frame overran, and reading its stack would have taken too long.
	StackSkipped bool
	// Panicked is set if the frame's body did not return.
	Panicked bool
}

// Span is a zone that has ended. Start is on the loop's clock.
type Span struct {
	Name          string
	Start, Length time.Duration
}

// Stack is where a goroutine was. State is empty if that is not known.
type Stack struct {
	// State is "running", or the runtime's word for what the goroutine was waiting for. It is "gc" if the goroutine
	// was working for the collector, and "stopped" if the whole process was. Those two come with no functions.
	State string
	// Functions has one name a line, innermost first. Function is the innermost that is the game's own.
	Functions, Function string
	// Source is the file and line in Function.
	Source string
	// InTicks is set if the goroutine was ranging over the frame's ticks.
	InTicks bool
	// Tick is the Index of the tick that it was in, or 0.
	Tick int64
}

// Shown says how a frame reached the screen.
type Shown struct {
	// Frame is its Index.
	Frame int64
	// Latency is the time from its start to the screen.
	Latency time.Duration
	// Refreshes have passed since the frame that was reported before it, and Missed of them had no
	// new frame although one was planned. Both are zero if the display's period is not known.
	Refreshes, Missed int64
}

func (f *Findings) empty() bool {
	return len(f.Zones)+len(f.Shown) == 0 && f.Stack.State == "" && !f.StackSkipped && !f.Panicked
}
