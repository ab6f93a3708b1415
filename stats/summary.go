package stats

import (
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
)

// Summary describes a run of frames. It is a copy: later frames do not change it.
type Summary struct {
	// Frames, Draws and Ticks count what ran.
	Frames, Draws, Ticks int64
	// Elapsed is the real time that the frames cover: the sum of their Deltas.
	Elapsed time.Duration
	// DroppedTicks never ran, and Dropped is the game time that they stood for.
	DroppedTicks int64
	Dropped      time.Duration

	// FrameTime is the time from one frame's start to the next's. A loop's first frame,
	// and the first after a Reset, have none.
	FrameTime Distribution
	// TickCost is the cost of one tick. The ticks of a frame each count at their mean.
	TickCost Distribution
	// DrawCost is the rest of a frame's work, without the time blocked in vsync. It
	// counts frames that were drawn, and every frame of a server.
	DrawCost Distribution
	// Lateness is how long after its deadline a frame started.
	Lateness Distribution
	// AnimationError is the size of the difference between how far the game moved from
	// one drawn frame to the next, alpha included, and the real time between their ends.
	// It is in real time whatever the scale, and is not taken in a pause or a sprint.
	AnimationError Distribution

	// ToScreen is the time from a frame's start until it was shown. It needs [takt.Loop.Presented],
	// and each report counts with the frame that follows it.
	ToScreen Distribution `json:",omitzero"`
	// Refreshes is how many of the display's refreshes those reports cover, and MissedRefreshes is how many
	// of them had no new frame although one was planned. Both are zero if the display's period is not known.
	Refreshes, MissedRefreshes int64 `json:",omitzero"`

	// Headroom is the share of real time that would be left free at the configured
	// rates and scale, as [takt.Loop.Headroom] has it:
	//
	//	1 − (cost of a tick × ticks a second + cost of a draw × frames a second)
	//
	// It is negative if three or more frames dropped ticks, and over 1% of them, whatever the cause.
	// UpdateHeadroom counts only the ticks, and DrawHeadroom only the draws.
	Headroom, UpdateHeadroom, DrawHeadroom float64

	// HoldsRate is set if frames were measured, at most 1% of them were late, and they came at 95% of their target rate or more.
	HoldsRate bool
	// Late counts the late frames; see [Summary.LateBy].
	Late int64
	// LastLate is the latest 16 of them, oldest first.
	LastLate []LateFrame
	// SkippedStacks counts the frames whose stack was not read, to keep within 1% of real time.
	SkippedStacks int64

	byCause [causeCount]int64
}

// LateBy returns the number of frames that were late through cause.
func (s Summary) LateBy(cause Cause) int64 {
	if cause >= causeCount {
		return 0
	}
	return s.byCause[cause]
}

// Distribution describes a set of times, and is zero if there were none. Count, Mean,
// Min and Max are exact. A percentile is by nearest rank, and is high by at most
// 0.1% or 128 ns; one above a minute is given as Max.
type Distribution struct {
	Count               int64
	Mean, Min, Max      time.Duration
	P50, P95, P99, P999 time.Duration
}

// LateFrame is a frame that started too long after the one before it. Work that
// overruns therefore makes the frame after it late.
type LateFrame struct {
	// Index is the frame's, and Start is when it started, on the clock of the frame's loop.
	Index int64
	Start time.Duration
	// By is how late it was. After is how long after the frame before it started, which a report gives as that frame's time.
	By, After time.Duration
	Cause     Cause
	// Tick is the Index of the tick that Function was in, or else of the last tick that ran before the frame, or 0.
	Tick int64 `json:",omitempty"`

	// The rest are set only if Cause is Update or Draw.

	// Zone is the innermost [takt.Loop.Zone] that grew by enough to explain it, if any did.
	Zone string `json:",omitempty"`
	// Stack is where the frame before was while it overran: one function a line, innermost
	// first. It needs [Config.Stacks]. Function is the innermost of the game's own.
	Stack, Function string `json:",omitempty"`
	// Source is the file and line in Function, such as "/src/game/ai.go:41".
	Source string `json:",omitempty"`
	// State comes with a Stack. It is "running", or what the code was waiting for, in Go's
	// words: "sync.Mutex.Lock", "chan receive", "syscall", "sleep" and so on.
	State string `json:",omitempty"`
}

// String returns a line such as
//
//	frame 389 was 60ms late: update, zone "ai", in main.pathfind
func (l LateFrame) String() string {
	why := measure.Late{Cause: measure.Cause(l.Cause), Zone: l.Zone, Stack: takt.Stack{State: l.State, Function: l.Function}}
	return fmt.Sprintf("frame %d was %v late: %v%s", l.Index, l.By.Round(100*time.Microsecond), l.Cause, why.Place())
}

// logLine adds the hitch as a report names it, and where it was if a stack has shown that.
func (l LateFrame) logLine() string {
	stack := takt.Stack{Function: l.Function, Functions: l.Stack, Source: l.Source, Tick: l.Tick}
	return fmt.Sprintf("frame %d took %v, so %v%s", l.Index-1, l.After.Round(100*time.Microsecond), l, whereIn(stack))
}

// whereIn returns a stack's file, tick and caller, as far as they are known, each after a comma.
func whereIn(stack takt.Stack) (text string) {
	if stack.Source != "" {
		text = ", at " + stack.Source
	}
	if stack.Source != "" && stack.Tick > 0 {
		text += fmt.Sprint(", tick ", stack.Tick)
	}
	if caller := (&measure.Late{Stack: stack}).Caller(); caller != "" {
		text += ", called by " + caller
	}
	return text
}
