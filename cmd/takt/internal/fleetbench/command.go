// Package fleetbench is the "takt bench fleet" command. It runs the same matches
// by turns on a fleet, on a goroutine and ticker each, and on the machine's floor,
// and measures all three from inside the tick.
package fleetbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/internal/sys/nap"
)

// Command holds the command's arguments, tagged for kong.
type Command struct {
	Loops     *int           `placeholder:"N" group:"One case instead of the usual six" help:"Number of matches (default 10000)."`
	Rate      takt.Rate      `placeholder:"HZ" group:"One case instead of the usual six" help:"Tick rate of each match (default 64)."`
	Cost      *time.Duration `placeholder:"TIME" group:"One case instead of the usual six" help:"Work in each tick (default 2us)."`
	Duration  time.Duration  `default:"3s" help:"Time measured for each design in each case, in rounds of about a second."`
	RealShape bool           `help:"Run only the real shape: 1,000 matches at 30 Hz with queries, joins and messages, without and with 8 bad matches."`
	JSON      bool           `name:"json" help:"Print JSON instead of the table."`
}

// workload is one case: so many matches, all alike.
type workload struct {
	loops int
	rate  takt.Rate
	cost  time.Duration
}

func (w workload) String() string { return fmt.Sprintf("%d × %v × %v", w.loops, w.rate, w.cost) }

const (
	maxLoops     = 1_000_000
	minHz, maxHz = 1, 10_000
	maxDuration  = time.Hour
	// Work beyond this many cores' worth would take minutes to drain.
	maxOverload = 16
)

func (c *Command) workloads() []workload {
	usual := []workload{
		{2_000, takt.Hz(64), 2 * time.Microsecond},
		{10_000, takt.Hz(64), 2 * time.Microsecond},
		{50_000, takt.Hz(20), time.Microsecond},
		{1_000, takt.Hz(64), 20 * time.Microsecond},
		{100_000, takt.Hz(20), 400 * time.Nanosecond},
		{100, takt.Hz(64), 200 * time.Microsecond},
	}
	if c.RealShape {
		return nil
	}
	if !c.oneCase() {
		return usual
	}
	w := usual[1]
	return []workload{{*cmp.Or(c.Loops, &w.loops), cmp.Or(c.Rate, w.rate), *cmp.Or(c.Cost, &w.cost)}}
}

func (c *Command) oneCase() bool { return c.Loops != nil || c.Cost != nil || c.Rate != takt.Rate{} }

// Validate reports bad usage.
func (c *Command) Validate() error {
	if c.RealShape && c.oneCase() {
		return errors.New("--real-shape has its own matches, so it does not go with --loops, --rate or --cost")
	}
	if c.RealShape {
		return c.check(workload{shapeMatches, takt.Hz(shapeHz), shapeCost})
	}
	for _, w := range c.workloads() {
		if err := c.check(w); err != nil {
			return err
		}
	}
	return nil
}

func (c *Command) check(w workload) error {
	cores := float64(w.loops) * w.rate.Hz() * w.cost.Seconds()
	switch limit := maxOverload * runtime.GOMAXPROCS(0); {
	case w.loops < 1 || w.loops > maxLoops:
		return fmt.Errorf("--loops is %d; want from 1 to %d", w.loops, maxLoops)
	case w.rate.Hz() < minHz || w.rate.Hz() > maxHz:
		return fmt.Errorf("--rate is %v; want from %d to %d Hz", w.rate, minHz, maxHz)
	case w.cost < 0 || w.cost > w.rate.Interval():
		return fmt.Errorf("--cost is %v; want from 0 to %v, the interval at %v", w.cost, w.rate.Interval(), w.rate)
	case cores > float64(limit):
		return fmt.Errorf("%v needs %.0f cores; want at most %d here, so lower --loops, --rate or --cost", w, cores, limit)
	case c.Duration < w.rate.Interval() || c.Duration > maxDuration:
		return fmt.Errorf("--duration is %v; want from %v (one tick) to %v", c.Duration, w.rate.Interval(), maxDuration)
	}
	return nil
}

// Run measures each case, and prints the results once it has them all.
func (c *Command) Run(ctx context.Context, stdout, stderr io.Writer) error {
	if err := c.Validate(); err != nil {
		return err
	}
	out := report{Version: formatVersion, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Procs: runtime.GOMAXPROCS(0), Cases: []caseResult{}}
	for _, w := range c.workloads() {
		result, err := compare(ctx, w, c.Duration, stderr)
		if err != nil {
			return err
		}
		out.Cases = append(out.Cases, result)
	}
	for bad := 0; bad <= badMatches && !c.oneCase(); bad += badMatches {
		result, err := compareInShape(ctx, bad, c.Duration, stderr)
		if err != nil {
			return err
		}
		out.RealShape = append(out.RealShape, result)
	}
	if c.JSON {
		return output.WriteJSON(stdout, out)
	}
	return out.writeTable(stdout)
}

// compare runs the designs by turns, since a machine's speed drifts.
func compare(ctx context.Context, w workload, duration time.Duration, progress io.Writer) (caseResult, error) {
	rounds := max(int(duration/time.Second), 1)
	fleet := newTrial("fleet", startFleet, w, duration, rounds)
	tickers := newTrial("tickers", startTickers, w, duration, rounds)
	floor := newTrial("floor", startFloor, w, duration, rounds)
	trials := []*trial{fleet, tickers}
	if nap.Available {
		trials = append(trials, floor)
	}
	for round := range rounds {
		for i := range trials {
			t := trials[(round+i)%len(trials)]
			fmt.Fprintf(progress, "%v: %s, round %d of %d\n", w, t.name, round+1, rounds)
			if err := t.runRound(ctx, round == rounds-1); err != nil {
				return caseResult{}, err
			}
		}
	}
	result := caseResult{
		workload: w, Loops: w.loops, RateHz: w.rate.Hz(), CostUS: output.Micros(w.cost),
		Fleet: fleet.figures(), Tickers: tickers.figures(),
	}
	if nap.Available {
		result.Floor = new(floor.figures())
	}
	return result, nil
}
