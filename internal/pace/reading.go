package pace

import "time"

// Evidence says what the pacer knows of the swap queue, or why it knows nothing.
type Evidence uint8

// The kinds of evidence. Only the last two say how many frames wait.
const (
	NotManaged Evidence = iota
	NotPaced
	Searched
	NoWaits
	Overloaded
	Checks
	ShowTimes
)

// Reading is the state of the swap queue as a frame ends.
type Reading struct {
	Evidence Evidence
	// Waiting is how many refreshes a frame spends in the queue behind earlier ones.
	Waiting uint8
}

// SeesScreen reports whether the pacer has ever had evidence of the queue. Until then its reading is NotManaged.
func (p *Pacer) SeesScreen() bool { return p.vblank.AddSwap != nil || p.screen.newest > 0 }

// Reading returns the state of the swap queue after the frame with this index.
func (p *Pacer) Reading(index int64) Reading {
	f, s := p.screen.flight(index), &p.screen
	evidence, waited, period := p.evidence(f), f.plan.Target-f.workEnd, f.period
	if evidence == ShowTimes {
		waited, period = s.waited, s.period
	}
	if evidence < Checks {
		return Reading{Evidence: evidence}
	}
	return Reading{evidence, uint8(min(max(waited, 0)/max(period, time.Millisecond), MostReports))}
}

func (p *Pacer) evidence(f *flight) Evidence {
	q := &p.vblank.queue
	switch {
	case p.screen.reporting(f.start):
		return ShowTimes
	case q.state == unmanaged:
		return NotManaged
	case q.state == resting:
		return NoWaits
	case f.plan.Kind == Searching || q.gauging:
		return Searched
	case f.plan.Kind != OnVblank || q.depth == 0:
		return NotPaced
	case p.vblank.late.work.overloaded() || p.vblank.late.reserve.length() >= f.period:
		return Overloaded
	}
	return Checks
}
