package pace

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Evidence says what the pacer knows of the swap queue, or why it knows nothing. The root package has the words for each.
type Evidence uint8

// The kinds of evidence.
const (
	NoFrames Evidence = iota

	// The config keeps the pacer from managing the queue.
	NoLowLatency
	NoSwapDisplay
	TicksFollowFrames

	// Something else does, for now.
	VariableRefresh
	OtherPacing
	Unfocused
	HostPaces
	HostCapped
	SkipsRefreshes
	NotPaced // for none of those reasons

	// The pacer is trying to.
	Searched
	NotFound
	NoEndWork
	WaitInWork
	NoWaits
	Overloaded

	// Only these say how many frames wait.
	Checks
	MidCheck
	Cushion
	ShowTimes
)

const (
	// longSearch is several times as long as a search that succeeds.
	longSearch = 3 * time.Second
	// mostUnmarked frames in a row may go without EndWork, as those that draw nothing do.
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

// ReadingChanges reports whether the reading can be any other than the first.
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

// evidence returns the broad kind, which Reading narrows down.
func (p *Pacer) evidence(f *flight) Evidence {
	q := &p.vblank.queue
	switch {
	case p.screen.reporting(f.start):
		return ShowTimes
	case q.state == unmanaged:
		return NotPaced
	case q.state == resting:
		return NoWaits
	case f.plan.Kind == Searching || q.gauging:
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

// counted returns the reading of a queue whose frames are counted, with the reason that any wait.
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

// whyNotFound takes the number of frames since the last call of EndWork.
func (p *Pacer) whyNotFound(f *flight, unmarked int64) Evidence {
	q := &p.vblank.queue
	switch {
	case unmarked > mostUnmarked:
		return NoEndWork
	case q.state == resting:
		return NoWaits
	case q.search.inWork.period > 0:
		return WaitInWork
	case f.start-q.soughtSince > longSearch:
		return NotFound
	}
	return Searched
}
