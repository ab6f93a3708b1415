package takt

import (
	"time"

	"github.com/takt/takt/internal/host"
)

// hostState is what a Stepper has learnt of its host under PaceHost.
type hostState struct {
	filter  host.Filter
	learner host.Rate
	rate    Rate // zero until learnt
}

// followHost starts the filter if it is needed. Only a frame stops it, because its lag must be played.
func (s *Stepper) followHost(hosted bool) {
	if hosted && s.host == nil {
		s.host = new(hostState)
	}
}

// filterHost returns the time to play for a frame that came delta after the last, and its SmoothDelta.
func (s *Stepper) filterHost(c *conditions, delta time.Duration) (step, smooth time.Duration) {
	h := s.host
	switch {
	case s.controls.pacing != PaceHost:
		step = h.filter.Settle(delta)
		s.books.adjust(h.filter.Lag())
		s.host = nil
		return step, s.smoother.next(delta)
	case s.controls.reset || s.frames == 1 && delta == 0:
		step = h.filter.Settle(delta)
		return step, step
	case s.policy == Queue && s.due.whole > 0: // frames that drain a queue may come back to back
		return delta, delta
	}
	step = h.filter.Step(delta)
	// A replay takes the rate from its recording, which knew the game's work.
	if hz := h.learner.Hz(); s.rules.Replay == nil && !s.overran(c.work, delta) {
		h.learner.Add(&h.filter)
		if h.learner.Hz() != hz {
			h.rate, s.controls.changed = Hz(h.learner.Hz()), true
		}
	}
	return step, step
}

// overran reports whether the game's own work explains a long frame, which then says
// nothing about the host. Work that misses a refresh waits for the next.
func (s *Stepper) overran(work, delta time.Duration) bool {
	return work > s.interval && delta <= work.Truncate(s.interval)+s.interval*5/4
}

// under returns the frame rate under a cap, which may be zero.
func (h *hostState) under(limit Rate) Rate {
	if !limit.valid() {
		return h.rate.or(assumedHostRate)
	}
	if h.rate.Interval() > limit.Interval() {
		return h.rate
	}
	return limit
}

var assumedHostRate = Hz(defaultHz)

func (h *hostState) lag() time.Duration {
	if h == nil {
		return 0
	}
	return h.filter.Lag()
}
