package netsync

import (
	"cmp"
	"math"
	"time"

	"github.com/takt/takt"
)

// margin is the lead that a client keeps beyond the mean trip to the server.
type margin struct {
	configured time.Duration
	frame      time.Duration // the usual length of one
	resends    bool          // there is a Sender
	loss       float64       // the share of its batches

	// Inputs may take another route than pings, or be read at another time, and pings cannot show that. So the margin
	// has a trim: a correction that follows the server's reports of how early the inputs arrive.
	trim      time.Duration
	earliness float64 // the latest report
	age       time.Duration
	reported  bool
	stale     time.Duration // for so much longer, reports cover a stall
	holdUps   holdUps
}

const (
	// marginDeviations covers all of an even spread, and 98% of a normal one.
	marginDeviations = 2.5
	// frameGuard is for the work of a frame before its inputs are sent.
	frameGuard = 2 * time.Millisecond

	// The margin has time for enough resends that only the share lostInputs is lost, up to mostResending. At 60 frames a
	// second, that is about 50 ms at 5% loss and 25 ms at 1%.
	lostInputs    = 1e-5
	mostResending = 150 * time.Millisecond

	// These are the trim's time constants, in ticks. A report covers the server's last 64 ticks, so a faster trim would
	// oscillate. The trim rises faster than it falls, because late inputs are worse than early ones.
	trimUp, trimDown = 128, 512
	// trimUpQuickly is for a link that keeps holding inputs up. It overshoots by a few ticks, which is harmless there.
	trimUpQuickly = 16
	mostTrim      = time.Second
	reportLasts   = 500 * time.Millisecond
)

// observe learns the usual length of a frame, which is how long a due tick may wait to run. The frame's own figures do
// not give that: FrameRate is a target that a slow game misses, and SmoothDelta includes hitches. This mean limits each
// frame's weight, so that one hitch moves it little.
func (m *margin) observe(f *takt.Frame) {
	const weight = 8
	m.frame = cmp.Or(m.frame, min(f.Delta, pingEvery))
	m.frame += (min(f.Delta, 2*m.frame+time.Millisecond) - m.frame) / weight
}

// untrimmed allows for a tick that runs a frame after it falls due, for jitter, and for resending.
func (m *margin) untrimmed(f *takt.Frame, deviation time.Duration) time.Duration {
	base := cmp.Or(m.configured, max(f.TickRate.Interval(), m.frame+frameGuard))
	return base + time.Duration(marginDeviations*float64(deviation)) + m.resending()
}

func (m *margin) resending() time.Duration {
	if m.loss <= lostInputs {
		return 0
	}
	resends := math.Log(lostInputs)/math.Log(min(m.loss, 0.5)) - 1
	return min(time.Duration(resends*float64(max(m.frame, resendEvery))), mostResending)
}

func (m *margin) report(earliness float64) { m.earliness, m.age, m.reported = earliness, 0, true }

// distrustReports ignores the server's reports for a while after a stall. Inputs that a stall made late or early say
// nothing about the link.
func (m *margin) distrustReports(f *takt.Frame) {
	m.stale = healFor + f.TickRate.Duration(earlinessTicks)
}

// updateTrim moves the trim towards what the latest report calls for. The client is ahead of its target by so many
// ticks. Steering will remove that error, so the trim must not correct it too. A negative trim may cancel the rest of
// the margin, but not if there is a Sender, which needs the time for resends.
func (m *margin) updateTrim(f *takt.Frame, ahead float64, untrimmed time.Duration) {
	m.age, m.stale = m.age+f.Delta, max(m.stale-f.Delta, 0)
	if !m.reported || m.age > reportLasts || m.stale > 0 {
		return
	}
	const rounding = 0.5 // the server counts whole ticks
	const mostError = 16 // so that one wild report does little
	want := cmp.Or(m.configured, f.TickRate.Interval()).Seconds() * f.TickRate.Hz()
	short := within(want-rounding-(m.earliness-ahead), mostError)
	needed := m.trim + time.Duration(short*float64(f.TickRate.Interval()))
	kept, recurs := m.holdUps.observe(f.Delta, m.earliness < 0, untrimmed+needed, untrimmed)
	over := float64(trimUp)
	switch {
	case short < 0:
		over = trimDown
	case recurs && untrimmed+m.trim < mostKept:
		over = trimUpQuickly
	}
	least := -untrimmed
	if m.resends {
		least = 0
	}
	least = max(least, min(kept-untrimmed, m.trim))
	m.trim = min(max(m.trim+time.Duration(short/over*float64(f.Delta)), least), mostTrim)
}

// holdUps detects a link that delays inputs in bursts. On TCP, each resent segment holds up every input behind it, and
// between resends all inputs are early. The trim would fall between resends, and inputs would be late at each one. So
// after a second hold-up within 40 s, the margin stays at the most that reports have called for in the last 20 to 40 s.
type holdUps struct {
	late   bool          // by the latest report
	recent time.Duration // for so much longer, a hold-up is not the first
	recurs bool

	needed [2]time.Duration // the most in this span of holdUpMemory, and in the last
	age    time.Duration    // of this span
}

const (
	holdUpMemory = 20 * time.Second
	// mostKept covers one resend. A segment that is lost twice is too rare to be worth twice the lead.
	mostKept = 300 * time.Millisecond
)

// observe takes the margin that the latest report calls for (needed), and the margin that pings alone call for (usual).
// While hold-ups recur, observe returns the margin to keep.
func (h *holdUps) observe(elapsed time.Duration, late bool, needed, usual time.Duration) (kept time.Duration, recurs bool) {
	h.recurs = h.recurs || late && !h.late && h.recent > 0
	if h.late, h.recent = late, max(h.recent-elapsed, 0); late {
		h.recent = 2 * holdUpMemory
	}
	if h.age += elapsed; h.age > holdUpMemory {
		h.needed, h.age = [2]time.Duration{0, h.needed[0]}, 0
	}
	h.needed[0] = max(h.needed[0], needed)
	kept = max(h.needed[0], h.needed[1])
	if h.recurs = h.recurs && (kept > usual || h.recent > 0); !h.recurs {
		return 0, false
	}
	return min(kept, mostKept), true
}
