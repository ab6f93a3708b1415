package engine

import "time"

// hostState is what a Stepper has learnt of its host under PaceHost.
//
// The host's rate can only be learnt from the times of the frames. But frames are also slow when the game caps
// them, loses the focus or loads a level. Most of this file keeps such frames from being taken for a slower host.
type hostState struct {
	filter  motionFilter
	learner hostRate
	rate    Rate // zero until learnt

	frameCap Rate // as of the last frame; zero for none
	// freeHz is the host's rate, as last learnt while no cap limited it. quickHz is the same, but leaves out rates
	// of slowSpell or slower. Each is zero if it is not known.
	freeHz, quickHz int
	unsettled       int // frames still to pass on unfiltered
}

const (
	// Frames of slowSpell or longer may be a hidden tab's or a loading screen's. No display
	// is as slow as slowestDisplay.
	slowSpell, slowestDisplay = time.Second / 45, time.Second / 20
	// When a cap changes, one frame ends the old wait, and the next is cut short by the host's refresh.
	framesToSettle = 2
)

var assumedHostRate = Ratio(DefaultHz, 1)

// filterHost returns the time to play for the frame, and sets its SmoothDelta.
func (s *Stepper) filterHost(c *Conditions, f *Frame, delta time.Duration) time.Duration {
	h := s.host
	if s.controls.pacing != PaceHost {
		step := h.filter.settle(delta)
		s.totals.adjust(h.filter.lag)
		s.host, f.SmoothDelta = nil, s.smoother.next(delta)
		return step
	}
	chosen := s.passOverChosenTime(c)
	switch {
	case s.controls.reset || s.frames == 1 && delta == 0:
		f.SmoothDelta = h.filter.settle(delta)
	case chosen || s.policy == Queue && s.due.whole > 0: // frames that drain a queue may come back to back
		f.SmoothDelta = delta
	default:
		f.SmoothDelta = h.filter.step(delta)
		h.learn(s.overran(c.Work, delta))
	}
	return f.SmoothDelta
}

// passOverChosenTime reports whether this frame is to skip the filter, because the game and not the host chose its
// length. It also discards what was learnt under a cap that has changed, or before a Reset.
func (s *Stepper) passOverChosenTime(c *Conditions) bool {
	h := s.host
	if frameCap := s.controls.mostFrames(c); frameCap != h.frameCap {
		h.changeCap(frameCap, s.frames == 1)
	}
	if s.controls.reset {
		h.forgetSlowSpell()
	}
	mayBeSlower := !h.rate.Valid() || c.Waited > s.interval+s.interval/8
	if mayBeSlower && c.Waited > h.frameCap.Interval()*9/8 { // a lower cap has come and gone
		h.unsettled = framesToSettle
	}
	if h.unsettled == 0 {
		return false
	}
	h.unsettled--
	return true
}

// overran reports whether the game's own work explains a long frame, which then says
// nothing about the host. Work that misses a refresh waits for the next.
func (s *Stepper) overran(work, delta time.Duration) bool {
	return work > s.interval && delta <= work.Truncate(s.interval)+s.interval*5/4
}

func (h *hostState) learn(overran bool) {
	before := h.learner.hz
	if !h.learner.add(&h.filter, overran) {
		return
	}
	hz := h.learner.hz
	if hz != before {
		h.rate = rateOf(hz)
	}
	if holdsDown(h.frameCap, h.rate) {
		return
	}
	h.freeHz = hz
	if h.filter.period.mean() < slowSpell {
		h.quickHz = hz
	}
}

// changeCap notes a new cap, and restarts the filter if frames will now come at another rate.
func (h *hostState) changeCap(frameCap Rate, first bool) {
	old := h.frameCap
	h.frameCap = frameCap
	matters := holdsDown(old, h.rate) || frameCap.Interval() > rateOf(h.freeHz).Interval()
	slight := (frameCap.Interval() - old.Interval()).Abs() <= old.Interval()/16
	if matters && !slight && !first {
		h.restart(h.freeHz)
		h.unsettled = framesToSettle
	}
}

// forgetSlowSpell goes back to the host's earlier rate when Reset follows a run of slow frames, such as a hidden
// tab's. If the host really is slow, the next frames show that again, and later calls do nothing.
func (h *hostState) forgetSlowSpell() {
	period, quick := h.filter.period.mean(), rateOf(h.quickHz)
	fell := quick.Valid() && period >= max(slowSpell, quick.Interval()*5/4) || period > slowestDisplay
	if fell && period > h.frameCap.Interval()*17/16 {
		h.restart(h.quickHz)
		h.freeHz, h.quickHz = h.quickHz, 0
	}
}

// restart takes the host's rate to be hz until frames show another.
func (h *hostState) restart(hz int) {
	h.filter.restart()
	h.rate = rateOf(hz)
	h.learner = hostRate{hz: hz, interval: h.rate.Interval()}
}

// holdsDown reports whether the cap, and not the host, may have set a measured rate. The test is loose, because a
// rate that is learnt from a few capped frames can be well below the cap. It is true for an unknown rate.
func holdsDown(frameCap, rate Rate) bool {
	return frameCap.Valid() && rate.Interval() <= frameCap.Interval()*3/2
}

// rateOf returns the zero Rate for zero.
func rateOf(hz int) Rate {
	if hz == 0 {
		return Rate{}
	}
	return Ratio(int64(hz), 1)
}

// under returns the frame rate in force: the lower of the host's rate and the cap. A zero cap is none.
func (h *hostState) under(frameCap Rate) Rate {
	if !frameCap.Valid() {
		return h.rate.Or(assumedHostRate)
	}
	if h.rate.Interval() > frameCap.Interval() {
		return h.rate
	}
	return frameCap
}

func (h *hostState) lag() time.Duration {
	if h == nil {
		return 0
	}
	return h.filter.lag
}
