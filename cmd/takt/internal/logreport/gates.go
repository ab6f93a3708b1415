package logreport

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt/internal/report"
)

// Gates are the limits that every reported stream must keep. A nil one is off.
type Gates struct {
	MaxP99          *time.Duration `name:"max-p99" placeholder:"TIME" help:"Longest 99th-percentile frame time, such as 18ms."`
	MaxFrame        *time.Duration `placeholder:"TIME" help:"Longest single frame."`
	MinFPS          *float64       `name:"min-fps" placeholder:"FPS" help:"Lowest average frame rate."`
	MinLow          *float64       `placeholder:"FPS" help:"Lowest 1% low (the mean of the slowest 1% of frames)."`
	MaxStutters     *int           `placeholder:"N" help:"Most frames over 2.5 times the trailing average."`
	MinFrames       *int           `placeholder:"N" help:"Fewest frames, to catch a run that ended early."`
	MinHeadroom     *Share         `placeholder:"SHARE" help:"Least headroom, such as 20%. Needs a takt recording."`
	MaxDroppedTicks *int           `placeholder:"N" help:"Most dropped ticks. Needs a takt recording."`
}

// Share is a fraction of a whole, written as 20% or 0.2.
type Share float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return fmt.Errorf("%q is not a share: want 0%% to 100%%, or 0 to 1", text)
	}
	*s = Share(value)
	return nil
}

// gate is a limit in the unit of its row.
type gate struct {
	flag  string // starts with "--max" or "--min"
	limit report.Figure
	row   report.FigureRow
}

func limitOf[T ~int | ~int64 | ~float64](value *T, unit report.Figure) *report.Figure {
	if value == nil {
		return nil
	}
	return new(report.Figure(*value) / unit)
}

func (g *Gates) active() (gates []gate) {
	add := func(flag, label string, limit *report.Figure) {
		if limit != nil {
			gates = append(gates, gate{flag, *limit, report.RowLabelled(label)})
		}
	}
	add("--max-p99", report.LabelP99, limitOf(g.MaxP99, report.Figure(time.Millisecond)))
	add("--max-frame", report.LabelLongest, limitOf(g.MaxFrame, report.Figure(time.Millisecond)))
	add("--min-fps", report.LabelAverage, limitOf(g.MinFPS, 1))
	add("--min-low", report.LabelLow, limitOf(g.MinLow, 1))
	add("--max-stutters", report.LabelStutters, limitOf(g.MaxStutters, 1))
	add("--min-frames", report.LabelFrames, limitOf(g.MinFrames, 1))
	add("--min-headroom", report.LabelHeadroom, limitOf(g.MinHeadroom, 1))
	add("--max-dropped-ticks", report.LabelDroppedTicks, limitOf(g.MaxDroppedTicks, 1))
	return gates
}

func (g *Gates) validate() error {
	for _, gate := range g.active() {
		if !gate.limit.Known() || gate.limit < 0 {
			return fmt.Errorf("%s is %s: want a finite value of 0 or more", gate.flag, gate.row.Unit.Exact(gate.limit))
		}
	}
	return nil
}

// check is the outcome of one gate on one stream.
type check struct {
	Gate    string        `json:"gate"`
	Stream  int           `json:"stream"` // an index into streams
	Limit   report.Figure `json:"limit"`
	Value   report.Figure `json:"value"`
	Passed  bool          `json:"passed"`
	Message string        `json:"message"`

	rule string // the flag and its limit
}

func (g *Gates) check(streams []*report.Summary) (checks []check) {
	for _, gate := range g.active() {
		for i, s := range streams {
			c := check{Gate: gate.flag, Stream: i, Limit: gate.limit, Value: gate.row.Of(s.Unmarked)}
			if gate.row.Label == report.LabelFrames { // it asks only whether the run was long enough
				c.Value = gate.row.Of(s)
			}
			outcome := gate.obstacle(s)
			if outcome != "" {
				c.Value, outcome = report.Unknown(), "cannot be evaluated: "+outcome
			} else {
				c.Passed = gate.allows(c.Value)
				outcome = gate.row.Label + " is " + gate.row.Unit.Exact(c.Value)
			}
			c.rule = gate.flag + " " + gate.row.Unit.Exact(gate.limit)
			c.Message = c.rule + ": " + s.Title() + ": " + outcome
			checks = append(checks, c)
		}
	}
	return checks
}

func (g gate) allows(value report.Figure) bool {
	if math.Abs(float64(value-g.limit)) < 1e-9 { // Rounding must not fail a figure that is on its limit.
		return true
	}
	return value < g.limit == strings.HasPrefix(g.flag, "--max")
}

// obstacle says why the gate cannot judge s, if it cannot. Such a gate fails:
// passing would let a broken capture through.
func (g gate) obstacle(s *report.Summary) string {
	switch {
	case s.Blind() != "":
		return s.Blind()
	case s.OnlyMarked() != "" && g.row.Label != report.LabelFrames && g.row.Label != report.LabelDroppedTicks:
		return "all of it is " + s.OnlyMarked()
	case g.row.Of(s.Unmarked).Known():
		return ""
	case s.Seconds == 0:
		return "every frame time is zero"
	case s.Ticks.Known():
		return "the recording has no timings"
	}
	return "only a takt recording has " + g.row.Label
}

// digest keeps every failure, and one line for a gate that every stream passed.
func digest(checks []check) (kept []check) {
	for len(checks) > 0 {
		n := 1
		for n < len(checks) && checks[n].Gate == checks[0].Gate {
			n++
		}
		failures := slices.DeleteFunc(slices.Clone(checks[:n]), func(c check) bool { return c.Passed })
		kept = append(kept, failures...)
		if len(failures) == 0 {
			pass := checks[0]
			if n > 1 {
				pass.Message = fmt.Sprintf("%s: all %d streams", pass.rule, n)
			}
			kept = append(kept, pass)
		}
		checks = checks[n:]
	}
	return kept
}

func missed(checks []check) error {
	var failures []error
	for _, c := range checks {
		if !c.Passed {
			failures = append(failures, errors.New("missed gate "+c.Message))
		}
	}
	return errors.Join(failures...)
}

// notices returns the digest of checks, as the table and the page show it.
func notices(checks []check) (all []report.Notice) {
	for _, c := range digest(checks) {
		notice := report.Notice{Verdict: "FAIL", Message: c.Message}
		if c.Passed {
			notice.Verdict = "pass"
		}
		all = append(all, notice)
	}
	return all
}
