package framelog

import (
	"math"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// series is a column of a log, in a unit that is not known until all of it has been read. A number
// is kept in billionths, which pack well, as an even code. One too large for that keeps its bits, as an odd code.
type series struct {
	codes        timeline.Column[int64]
	rises, falls int // from one number to the next
	nonzero      bool
	last         float64
}

func (s *series) len() int { return s.codes.Len() }

// add appends a number, or NaN for an unknown one.
func (s *series) add(value float64) {
	if value > s.last && s.len() > 0 {
		s.rises++
	} else if value < s.last {
		s.falls++
	}
	s.last, s.nonzero = value, s.nonzero || math.Abs(value) > 0
	switch {
	case math.IsNaN(value):
		s.codes.Add(timeline.Missing)
	case math.Abs(value) < 1e9:
		s.codes.Add(2 * int64(math.RoundToEven(value*1e9)))
	default:
		s.codes.Add(int64(math.Float64bits(value) | 1))
	}
}

// at returns NaN past the end.
func (s *series) at(i int) float64 {
	switch code := s.codes.At(i); {
	case code == timeline.Missing:
		return math.NaN()
	case code&1 == 0:
		return float64(code/2) / 1e9
	default:
		return math.Float64frombits(uint64(code &^ 1))
	}
}

// step returns the change from number i to the next.
func (s *series) step(i int) float64 { return s.at(i+1) - s.at(i) }

func (s *series) mostlyRises() bool { return 5*s.rises > 4*(s.len()-1) && s.rises > 0 }

// sample returns some values that are spread over the indexes below count: enough to tell, and quick.
// It leaves out those that are unknown, or not above zero.
func sample(count int, value func(i int) float64) (some []float64) {
	const most = 10_000
	for i := 0; i < count; i += count/most | 1 { // An even stride would miss every other frame.
		if v := value(i); v > 0 {
			some = append(some, v)
		}
	}
	return some
}

func median(count int, value func(i int) float64) float64 {
	return measure.Median(sample(count, value))
}

// clock is a log's own clock, in any unit.
type clock struct {
	steps        series  // to each row from the one before; NaN where unknown, or where the clock went back
	last, span   float64 // the span is the sum of the known steps
	moves, known int     // the steps above zero, and those that are not NaN
	running      bool
}

// add appends a reading, or NaN.
func (c *clock) add(reading float64) {
	step := math.RoundToEven((reading-c.last)*1e6) / 1e6 // The rest is the noise of the subtraction.
	if c.running && step >= 0 {
		c.span, c.moves, c.known = c.span+step, c.moves+oneIf(step > 0), c.known+1
	} else {
		step = math.NaN()
	}
	c.steps.add(step)
	c.last, c.running = reading, true
}
