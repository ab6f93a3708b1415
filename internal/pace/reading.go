package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Evidence says how the pacer knows the state of the swap queue, or why it does not. Each value has a sentence for the
// user in the root package's swapQueues, which also serves as its definition.
type Evidence uint8

// The kinds of evidence.
const (
	NoFrames Evidence = iota

	// The config keeps the pacer from managing the queue.
	NoLowLatency
	NoSwapDisplay
	TicksFollowFrames

	// A passing condition keeps the pacer from managing the queue.
	VariableRefresh
	OtherPacing
	Unfocused
	HostPaces
	HostCapped
	SkipsRefreshes
	NotPaced // for none of those reasons

	// The pacer is trying to manage the queue, and has not succeeded.
	Searched
	NotFound
	NoEndWork
	WaitInWork
	NoWaits
	Overloaded

	// The pacer knows how many frames wait.
	Checks
	MidCheck
	Cushion
	ShowTimes
)

const (
	// After longSearch, the user is told what to check. A search that succeeds takes a fraction of this time.
	longSearch = 3 * time.Second
	// A frame that draws nothing may skip EndWork. After mostUnmarked such frames in a row, the call counts as missing.
	mostUnmarked = 8
)

// Reading is the state of the swap queue as a frame ends.
type Reading struct {
	Evidence Evidence
	// Waiting is how many refreshes a frame spends in the queue behind earlier ones.
	Waiting uint8
}

// FirstReading returns the state of the swap queue before any frame.
func (p *Pacer) FirstReading() Reading { return Reading{Evidence: p.vblank.Obstacle} }

// ReadingChanges reports whether Reading can differ from FirstReading. If not, the loop need not ask after each frame.
func (p *Pacer) ReadingChanges() bool {
	return p.vblank.AddSwap != nil || p.screen.newest > 0 || p.vblank.variable()
}

// Reading returns the state of the swap queue after the frame with this index. Marked is the last frame that called EndWork.
func (p *Pacer) Reading(o *engine.Outlook, index, marked int64) Reading {
	f, s := p.screen.flight(index), &p.screen
	switch evidence := p.evidence(f); evidence {
	case ShowTimes:
		return Reading{ShowTimes, refreshesIn(s.waited, s.period)}
	case Checks:
		return p.counted(f)
	case NotPaced:
		return Reading{Evidence: p.whyNotPaced(o)}
	case Searched, NoWaits:
		return Reading{Evidence: p.whyNotFound(f, index-marked)}
	default:
		return Reading{Evidence: evidence}
	}
}

func refreshesIn(wait, period time.Duration) uint8 {
	return uint8(min(max(wait, 0)/max(period, time.Millisecond), MostReports))
}

// evidence returns the broad kind of evidence. Reading works out the exact reason for Checks, NotPaced, Searched and
// NoWaits.
func (p *Pacer) evidence(f *flight) Evidence {
	q := &p.vblank.queue
	switch {
	case p.screen.reporting(f.start):
		return ShowTimes
	case q.state == unmanaged:
		return NotPaced
	case q.state == backingOff:
		return NoWaits
	case f.plan.Kind == Searching || q.measuringDepth:
		return Searched
	case f.plan.Kind != OnVblank:
		return NotPaced
	case q.state == searching || q.depth == 0: // the grid has just been lost, or the show times have stopped
		return Searched
	case p.vblank.late.work.overloaded() || p.vblank.late.reserve.length() >= f.period:
		return Overloaded
	}
	return Checks
}

// counted returns the reading of a queue whose frames the pacer counts. If frames are waiting, the reading says why.
func (p *Pacer) counted(f *flight) Reading {
	waiting := refreshesIn(f.plan.Target-f.workEnd, f.period)
	switch {
	case waiting == 0:
		return Reading{Evidence: Checks}
	case p.vblank.earlyForCheck:
		return Reading{MidCheck, waiting}
	}
	return Reading{Cushion, waiting}
}

func (p *Pacer) whyNotPaced(o *engine.Outlook) Evidence {
	v := &p.vblank
	switch {
	case v.variable() && p.byDisplay(o):
		return VariableRefresh
	case v.Obstacle != NoFrames:
		return v.Obstacle
	case o.Pacing != engine.PaceVblank && o.Pacing != engine.PaceHost:
		return OtherPacing
	case o.Idle:
		return Unfocused
	case o.Pacing == engine.PaceHost && o.ChosenRate.Valid():
		return HostCapped
	case !p.byDisplay(o):
		return HostPaces
	case v.queue.state == unmanaged && v.queue.period > 0:
		return SkipsRefreshes
	}
	return NotPaced
}

// whyNotFound says why the search has no grid. Unmarked is the number of frames since the last call of EndWork.
func (p *Pacer) whyNotFound(f *flight, unmarked int64) Evidence {
	q := &p.vblank.queue
	switch {
	case unmarked > mostUnmarked:
		return NoEndWork
	case q.state == backingOff:
		return NoWaits
	case q.search.inWork.period > 0:
		return WaitInWork
	case f.start-q.searchingSince > longSearch:
		return NotFound
	}
	return Searched
}
