package measure

import (
	"cmp"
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

// Late is the verdict on a frame. By is zero if it was on time.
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

// WithoutPath returns a function's name from its package's name on.
func WithoutPath(function string) string {
	path, _, _ := strings.Cut(function, "[") // type arguments have paths of their own
	return function[strings.LastIndexByte(path, '/')+1:]
}

// longestOversleep is above the coarsest common timer, Windows's 15.6 ms.
const longestOversleep = 20 * time.Millisecond

// Judge follows one loop's frames. The zero value is ready to use.
type Judge struct {
	Tolerance time.Duration // zero for the default
	GC        Collector     // nil if it is never to be blamed

	usual parts // a running mean over frames that made no other late
	zones zoneGrowth

	// Of the frame before.
	previous    takt.Timing
	stack       takt.Stack
	index, tick int64
	forced      bool
}

// parts is where the time went from a frame's start until the loop was ready for the next.
type parts struct{ update, draw, present, between time.Duration }

// ToleranceAt returns how far a frame may run over an interval.
func (j *Judge) ToleranceAt(interval time.Duration) time.Duration {
	if j.Tolerance > 0 {
		return j.Tolerance
	}
	return Tolerance(interval)
}

// Tolerance is the default.
func Tolerance(interval time.Duration) time.Duration { return max(interval/10, time.Millisecond) }

// Previous returns the timing of the frame before f, and whether the time between them means anything.
func (j *Judge) Previous(f *takt.Frame, t *takt.Timing) (previous *takt.Timing, follows bool) {
	return &j.previous, j.index > 0 && f.Index == j.index+1 && !f.Reset && t.Start >= j.previous.Start
}

// Next judges a frame. It fills in the timing's Interval, if that is missing.
func (j *Judge) Next(f *takt.Frame, t *takt.Timing) (late Late) {
	if t.Interval <= 0 {
		t.Interval = f.FrameRate.Interval()
	}
	if previous, follows := j.Previous(f, t); follows && !f.Forced && !j.forced {
		late = j.verdict(f, t, previous)
	}
	found := FindingsOf(f.Index, t.Findings)
	j.previous, j.stack, j.index, j.tick, j.forced = *t, found.Stack, f.Index, f.LastTick, f.Forced
	j.zones.total(found.Zones)
	return late
}

// verdict needs a frame to be late in two ways.
//
// Missing a deadline is not enough to be late: a loop that vsync holds to 59.94 Hz
// slides past every deadline of a 60 Hz grid, and is perfectly smooth. Nor is a long
// frame: the loop makes one on purpose when it falls in with a display. It takes both.
func (j *Judge) verdict(f *takt.Frame, t, previous *takt.Timing) Late {
	interval := max(t.Interval, previous.Interval)
	spent := parts{previous.Update, previous.Draw, previous.Present, t.Ready - previous.End}
	over := t.Start - previous.Start - interval
	overran := t.Ready - previous.Start - interval
	wokeLate := t.Start - max(t.Ready, t.Deadline)
	// Pacing by vblank meets a delay by moving the deadline to a later refresh.
	if overran <= 0 && f.Delta > interval+interval/2 {
		wokeLate = max(wokeLate, over)
	}

	tolerance, hosted := j.ToleranceAt(interval), f.Pacing == takt.PaceHost
	if hosted && j.Tolerance == 0 { // a host calls the game unevenly, even when it misses no refresh
		tolerance = max(tolerance, interval/2)
	}
	if min(over, max(t.Start-t.Deadline, overran, wokeLate)) <= tolerance {
		j.usual.learn(spent)
		j.zones.learn()
		if j.GC != nil {
			j.GC.Settle()
		}
		return Late{}
	}
	cause, delay := Oversleep, min(wokeLate, over)
	switch {
	case overran > wokeLate:
		cause, delay = j.usual.blame(spent, interval), overran
		// A Stepper's owner may leave Present out, and the host's time then lies between frames.
		if hosted && (cause == Vsync || cause == Stall && spent.present == 0) {
			cause = Host
		}
	case wokeLate >= longestOversleep:
		cause = Stall
	}
	late := Late{By: over, Tick: j.tick, Cause: j.overrule(cause, delay, t.End-previous.Start)}
	if late.Cause == Update || late.Cause == Draw {
		// The frame may have been past its trouble by the time that it had overrun.
		late.Zone = j.zones.blame(delay)
		if j.stack.InTicks == (late.Cause == Update) {
			late.Stack, late.Tick = j.stack, cmp.Or(j.stack.Tick, j.tick)
		}
	}
	return late
}

// overrule looks for a collection or a stop of the process. Either shows as time in whatever it interrupts.
func (j *Judge) overrule(cause Cause, delay, span time.Duration) Cause {
	collected := j.GC != nil && j.GC.Cost(span) >= delay/2
	switch state, working := j.stack.State, cause == Update || cause == Draw; {
	case state == stacks.Stopped:
		return Stall
	case working && state == stacks.Collecting:
		return GC
	case collected && (!working || state == "" || state == stacks.Running): // code that was waiting did not pay for it
		return GC
	}
	return cause
}

// weight is roughly how many frames a usual length is the mean of.
const weight = 8

func (usual *parts) learn(spent parts) {
	usual.update += (spent.update - usual.update) / weight
	usual.draw += (spent.draw - usual.draw) / weight
	usual.present += (spent.present - usual.present) / weight
	usual.between += (spent.between - usual.between) / weight
}

// blame names the part that grew most, which need not be the largest.
func (usual *parts) blame(spent parts, interval time.Duration) Cause {
	cause, most := Update, spent.update-usual.update
	if grew := spent.draw - usual.draw; grew > most {
		cause, most = Draw, grew
	}
	if grew := spent.between - usual.between; grew > most {
		cause, most = Stall, grew
	}
	// Work that misses a refresh goes on to wait for the next. That wait is its fault.
	fitted := spent.update+spent.draw+spent.between <= interval
	if fitted && spent.present-usual.present > most {
		return Vsync
	}
	return cause
}
