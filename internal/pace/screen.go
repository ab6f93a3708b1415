package pace

import (
	"cmp"
	"time"
)

// Report is a show time from the game. It may be wrong in any way.
type Report struct {
	Index int64
	At    time.Duration
}

// Shown is takt.Shown.
type Shown struct {
	Frame             int64
	Latency           time.Duration
	Refreshes, Missed int64
}

// MostReports is how many frames are remembered, and so how late a report may come.
const MostReports = 64

// screen keeps a record of each recent frame, so that a show time which arrives later can be matched to its frame.
type screen struct {
	flights [MostReports]flight

	// The newest frame that has been reported.
	newest     int64
	shownAt    time.Duration
	latency    time.Duration // from its start until it was shown
	waited     time.Duration // from the end of its work until it was shown
	period     time.Duration // the display's, or failing that the frame's interval
	reportedAt time.Duration // when its report arrived

	hostInterval time.Duration // the host's frame interval, as the loop has learnt it
	hostFrames   int           // frames since hostInterval changed
}

// flight is the record of a frame in flight: one that has started, and is on its way to the screen.
type flight struct {
	index          int64
	plan           Plan
	period         time.Duration // of the display; zero if it is not known
	start, workEnd time.Duration
	end            time.Duration // when its swap returned; zero until then
	shownAt        time.Duration // zero until it is reported
	rises          int           // reserve.rises when the frame was planned
	reserve        time.Duration // the reserve's length then
	capped         bool          // it waited for a cap under PaceHost
	early          bool          // it was started early, to look for a faster display
}

// begin sets the fields one by one, which is quicker than copying a literal.
func (f *flight) begin(index int64, plan *Plan, start time.Duration) {
	f.index, f.plan, f.start = index, *plan, start
	f.period, f.end, f.shownAt = 0, 0, 0
	f.capped, f.early = false, false
}

func (f *flight) tolerance() time.Duration { return f.period / toleranceParts }

// framesInQueue returns how many frames a full queue holds, supposing that this frame's swap blocked until a refresh
// and that the frame will be shown at its target. Each frame in the queue takes one refresh, so the count is the number
// of refreshes from the swap's return to the target, counting both.
func (f *flight) framesInQueue() time.Duration {
	return max(f.plan.Target+f.period+f.tolerance()-f.end, 0) / f.period
}

// onGrid reports whether a time lies on the grid that the frame was planned on.
func (f *flight) onGrid(at time.Duration) bool { return nearGrid(at-f.plan.Target, f.period) }

const (
	// No swap queue holds a frame for longestFlight, so a later show time is false.
	longestFlight = time.Second
	// earlyReport allows for a display server that stamps a refresh a little ahead.
	earlyReport = 2 * time.Millisecond
	// feedbackLasts is how long a game still counts as reporting after its last report.
	feedbackLasts = time.Second
)

func (s *screen) flight(index int64) *flight { return &s.flights[uint64(index)%MostReports] }

// reporting reports whether the game has given a show time lately.
func (s *screen) reporting(now time.Duration) bool {
	return s.newest > 0 && (now-s.reportedAt).Abs() < feedbackLasts
}

// hostPeriod returns the host's interval as the display's period, or zero until that interval has settled. While a
// queue fills, frames come faster than refreshes.
func (s *screen) hostPeriod(interval time.Duration) time.Duration {
	const settled = 16
	if (interval - s.hostInterval).Abs() > interval/16 {
		s.hostFrames = 0
	}
	s.hostInterval, s.hostFrames = interval, min(s.hostFrames+1, settled)
	if s.hostFrames < settled {
		return 0
	}
	return interval
}

// Presented takes in a report. It returns false for one that is repeated or cannot be true.
func (p *Pacer) Presented(r Report, now time.Duration) (shown Shown, ok bool) {
	s := &p.screen
	f := s.flight(r.Index)
	possible := r.At > f.start && r.At-f.start > 0 && r.At-f.start <= longestFlight && r.At <= now+earlyReport
	inOrder := s.newest == 0 || r.Index > s.newest == (r.At > s.shownAt) || r.At == s.shownAt || !s.reporting(now)
	if r.Index <= 0 || f.index != r.Index || f.shownAt != 0 || !possible || !inOrder {
		return Shown{}, false
	}
	f.shownAt, shown = r.At, Shown{Frame: r.Index, Latency: r.At - f.start}
	if r.Index < s.newest {
		return shown, true
	}
	if frames := r.Index - s.newest; s.reporting(now) && frames < MostReports {
		shown.Refreshes, shown.Missed = s.count(r, frames)
		if previous := s.flight(s.newest); f.end != 0 && previous.index == s.newest && frames > 0 {
			p.vblank.shown(f, previous)
		}
	}
	// A frame that followed the one before on the very next refresh may only have been waiting its turn.
	queued := s.newest > 0 && r.At-s.shownAt < time.Duration(r.Index-s.newest)*f.period+f.period/2
	s.newest, s.shownAt, s.latency, s.reportedAt = r.Index, r.At, shown.Latency, now
	s.waited, s.period = r.At-max(f.workEnd, f.start), cmp.Or(f.period, f.plan.Interval)
	switch {
	case f.end == 0:
	case f.plan.Kind == OnVblank:
		p.vblank.judge(f, s, r.At, queued)
	case f.capped:
		p.shift += p.evenCap.shift(f, r.At)
	}
	return shown, true
}

// count returns how many refreshes lie between the last report and this one, and how many of those were not planned.
func (s *screen) count(r Report, frames int64) (refreshes, missed int64) {
	period := s.flight(r.Index).period
	var planned time.Duration
	for index := r.Index - frames + 1; index <= r.Index; index++ {
		f := s.flight(index)
		if f.period == 0 {
			return 0, 0
		}
		planned += f.plan.Interval
	}
	refreshes = int64((r.At - s.shownAt + period/2) / period)
	return refreshes, max(refreshes-int64((planned+period/2)/period), 0)
}

// firstFree returns the earliest refresh that can show the frame with this index, given that each earlier frame takes
// one.
func (s *screen) firstFree(index int64, period time.Duration) time.Duration {
	return s.shownAt + time.Duration(index-s.newest)*period
}
