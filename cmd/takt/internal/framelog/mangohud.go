package framelog

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// mangoHud gathers the evidence for two things that a MangoHud log does not
// state: the unit of frametime (µs up to 0.6.8, then ms), and whether its rows
// are frames or samples.
type mangoHud struct {
	rowsInMs, rowsInMicros, rowsInSeconds int

	stamped                   bool
	firstElapsed, lastElapsed float64 // ns
	covered                   float64 // the frame times between those two, in the file's unit
	pending                   float64 // the frame times since lastElapsed
}

// add takes one row. A figure that it lacks is NaN.
func (m *mangoHud) add(fps, frameTime, elapsed float64) {
	switch product := fps * frameTime; {
	case product > 0.1 && product < 10:
		m.rowsInSeconds++
	case product > 1e2 && product < 1e4:
		m.rowsInMs++
	case product > 1e5 && product < 1e7:
		m.rowsInMicros++
	}
	m.pending += frameTime
	if math.IsNaN(elapsed) {
		return
	}
	if m.stamped {
		m.covered += m.pending
	} else {
		m.stamped, m.firstElapsed = true, elapsed
	}
	m.lastElapsed, m.pending = elapsed, 0
}

// coverage is the share of the log's span that its frame times fill.
func (m *mangoHud) coverage(unit time.Duration) (float64, bool) {
	span := m.lastElapsed - m.firstElapsed
	return m.covered * float64(unit) / span, span > 0
}

func (m *mangoHud) fills(unit time.Duration) bool {
	share, known := m.coverage(unit)
	return known && math.Abs(share-1) < 0.1
}

func (m *mangoHud) unit() (time.Duration, error) {
	switch {
	case m.rowsInSeconds > 4*(m.rowsInMs+m.rowsInMicros):
		return time.Second, nil
	case m.rowsInMs > 4*m.rowsInMicros:
		return time.Millisecond, nil
	case m.rowsInMicros > 4*m.rowsInMs:
		return time.Microsecond, nil
	case m.rowsInMs > 0:
		return 0, fmt.Errorf("the unit of frametime is ambiguous: fps × frametime gives ms on %d rows and µs on %d", m.rowsInMs, m.rowsInMicros)
	case m.fills(time.Millisecond):
		return time.Millisecond, nil
	case m.fills(time.Microsecond):
		return time.Microsecond, nil
	}
	return 0, errors.New("the unit of frametime is ambiguous: no fps or elapsed column shows whether it is µs or ms; if it is ms, name the column frametime_ms")
}

// spread puts each sample at its own time, by the mean of elapsed's steps.
func (m *mangoHud) spread(s *timeline.Stream) {
	step := time.Duration(min((m.lastElapsed-m.firstElapsed)/float64(max(len(s.Times)-1, 1)), float64(timeline.MaxTotal)/float64(len(s.Times))))
	var at time.Duration
	for i, length := range s.Times {
		gap := max(time.Duration(i+1)*step-at-length, 0)
		s.Gaps, at = append(s.Gaps, timeline.Gap{Kind: timeline.Unsampled, Before: i + 1, Length: gap}), at+length+gap
	}
}
