package stats

import (
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/ring"
)

// series is the latest samples. A frame can bring many show reports at once, so those
// lie end to end in a ring of their own, and each sample has only their number.
type series struct {
	samples ring.Ring[sample]
	reports ring.Ring[takt.Shown]
}

// latestReport is how many frames late a report can come. Each frame has one at most,
// so a run of frames brings no more than this beyond its own number.
const latestReport = 64

func newSeries(frames int) series {
	return series{ring.New[sample](frames), ring.New[takt.Shown](frames + latestReport)}
}

// add appends a sample and its reports. The sample that makes room for them goes to older.
func (s *series) add(next *sample, reports []takt.Shown, older *tally) {
	if s.samples.Full() {
		older.add(s.samples.At(0))
		for range s.samples.At(0).reports {
			older.addReport(s.reports.Pop())
		}
	}
	next.reports = uint16(len(reports))
	s.samples.Overwrite(next)
	for _, shown := range reports {
		s.reports.Push(shown)
	}
}

// moveTo empties the series into another, which forgets its oldest, and into total.
func (s *series) moveTo(other *series, total *tally) {
	for i := range s.samples.Len() {
		if other.samples.Full() {
			for range other.samples.At(0).reports {
				other.reports.Pop()
			}
		}
		next := s.samples.At(i)
		total.add(next)
		other.samples.Overwrite(next)
		for range next.reports {
			shown := s.reports.Pop()
			total.addReport(shown)
			other.reports.Push(shown)
		}
	}
	s.samples.Clear()
}

// tallyLatest adds the fewest latest samples that cover span, or all.
func (s *series) tallyLatest(span time.Duration, t *tally) {
	first, firstReport := s.samples.Len(), s.reports.Len()
	for ; first > 0 && span > 0; first-- {
		span -= s.samples.At(first - 1).delta
		firstReport -= int(s.samples.At(first - 1).reports)
	}
	for i := first; i < s.samples.Len(); i++ {
		t.add(s.samples.At(i))
	}
	for i := firstReport; i < s.reports.Len(); i++ {
		t.addReport(*s.reports.At(i))
	}
}
