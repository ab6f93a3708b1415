package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/cmd/takt/internal/progress"
	"github.com/takt/takt/internal/engine"
)

type simulateCommand struct {
	Scenario scenario `embed:""`

	Display rateFlag  `placeholder:"HZ" group:"Display" help:"Present with vsync on a simulated display."`
	Host    bool      `group:"Display" help:"Let the swap pace the loop, as inside an engine. --frame-rate is then a cap."`
	Chain   swapChain `embed:""`
	Compare bool      `group:"Display" help:"Print a table of latency for takt beside other loops."`

	Oversleep time.Duration `placeholder:"TIME" group:"Simulation" help:"Each sleep ends late by a random time up to this."`
	Seed      uint64        `placeholder:"N" group:"Simulation" help:"The seed of the random times."`
	Replay    string        `placeholder:"FILE" group:"Simulation" help:"Take the frame times from a recording or any log that report reads."`
	Process   string        `placeholder:"NAME" group:"Simulation" help:"The process to replay, if the log has several."`

	largest int64 // a smaller size limit, for tests
}

func (c *simulateCommand) Validate() error {
	s := &c.Scenario
	if err := c.checkDisplay(); err != nil {
		return err
	}
	s.hosted = c.Host
	if err := errors.Join(s.check(), checkTime("--oversleep", c.Oversleep, 0, longestCost)); err != nil {
		return err
	}
	switch {
	case c.Replay != "" && (c.Display.given() || c.Oversleep != 0 || len(s.Stall) > 0 || s.Vblank || s.Wait != nil):
		return errors.New("--replay fixes when each frame starts, so it does not go with --display, --vblank, --wait, --oversleep or --stall")
	case c.Replay != "":
		return nil
	case c.Process != "":
		return errors.New("--process needs --replay")
	case s.Vblank && !c.Display.given():
		return errors.New("--vblank needs --display HZ")
	case c.Compare:
		return c.checkComparison()
	}
	return c.checkRates()
}

// length is a minute by default, or a second of a loop that runs flat out at no cost.
func (c *simulateCommand) length() time.Duration {
	if c.framesPerSecond() > 100_000 {
		return c.Scenario.duration(time.Second)
	}
	return c.Scenario.duration(time.Minute)
}

// framesPerSecond returns the most frames that the loop could run in a second.
func (c *simulateCommand) framesPerSecond() float64 {
	s, cfg := &c.Scenario, c.Scenario.config()
	_, origin, _ := s.stepper()
	cost := s.Draw
	if cfg.Pacing == takt.PaceServer {
		cost = 0
	}
	if cfg.Policy == takt.Variable || cfg.Policy == takt.OnePerFrame {
		cost += time.Duration(float64(s.Update) * min(s.scale(), 1))
	}
	interval := origin.FrameRate.Interval()
	switch {
	case c.Host:
		interval = c.Display.rate.Interval()
		if s.FrameRate.given() {
			interval = max(interval, s.FrameRate.rate.Interval())
		}
	case s.Vblank:
		interval = min(interval, c.Display.rate.Interval())
	case cfg.Pacing == takt.PaceUncapped && cfg.Quirks.XNA:
		interval = c.Display.rate.Interval()
	case cfg.Pacing == takt.PaceUncapped:
		interval = 0
	case cfg.Quirks.DestinyPump:
		interval -= engine.DestinyStartWithin
	}
	return 1 / max(interval, cost, time.Microsecond).Seconds()
}

// checkRates refuses a run whose rates alone pass the size limit.
func (c *simulateCommand) checkRates() error {
	s, length, framesPerSecond := &c.Scenario, c.length(), c.framesPerSecond()
	_, origin, _ := s.stepper()
	ticksPerSecond := origin.TickRate.Hz() * s.scale()
	switch cfg := s.config(); cfg.Policy {
	case takt.Variable:
		ticksPerSecond = framesPerSecond
	case takt.OnePerFrame:
		ticksPerSecond = framesPerSecond * s.scale()
	default:
		if cfg.MaxBacklog > length { // a stall is made up in full, even one that runs past the end
			for _, stall := range s.Stall {
				length += min(stall.length, longestRun-min(length, longestRun))
			}
		}
	}
	return c.newLimit().checkEstimate(length, (framesPerSecond+ticksPerSecond)*length.Seconds())
}

func (c *simulateCommand) newLimit() *sizeLimit {
	advice := "shorten --duration, lower the rates, or give --draw a cost"
	switch {
	case c.Replay != "":
		advice = "shorten --duration, or lower --tick-rate or --max-backlog"
	case c.Scenario.MaxBacklog.limit != 0:
		advice = "lower --max-backlog or --update, " + advice
	}
	return &sizeLimit{most: cmp.Or(c.largest, largestSimulation), advice: advice}
}

// newStage returns a stage at time zero. Every one plays out the same way.
func (c *simulateCommand) newStage() stage {
	sim := clock.NewSim(clock.SimConfig{Jitter: c.Oversleep, Seed: c.Seed})
	on := stage{clock: sim, work: sim.Advance, freeze: sim.Advance, after: sim.At, limit: c.newLimit()}
	if c.Display.given() {
		on.screen = newScreen(sim, c.Display.rate, c.Chain, c.length())
		if c.Scenario.Vblank {
			on.display = on.screen.display
		}
	}
	return on
}

func (c *simulateCommand) run(ctx context.Context, stdout, stderr io.Writer) (err error) {
	if c.Replay != "" {
		return c.replay(ctx, stdout, stderr)
	}
	if c.Compare {
		return c.compare(ctx, stdout)
	}
	s, length := &c.Scenario, c.length()
	rehearsal, err := newGame(s, c.newStage(), nil, length)
	if err != nil {
		return err
	}
	if err := rehearsal.rehearse(ctx); err != nil {
		return err
	}

	on, status := c.newStage(), &simProgress{progress.New(stderr), length}
	on.watch = status
	t, err := newTally(s.config(), s.Record, simulatedTime)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	g, err := newGame(s, on, t, length)
	if err != nil {
		return err
	}
	elapsed, err := g.play(ctx)
	status.line.Done()
	if err != nil {
		return err
	}
	sum := t.summarise(elapsed)
	// The meter takes game time to keep up with real time.
	if on.screen != nil && s.scale() == 1 && sum.DroppedTicks == 0 {
		sum.Display = on.screen.figures()
	}
	return sum.write(stdout, s.JSON)
}

type simProgress struct {
	line   *progress.Line
	length time.Duration
}

func (p *simProgress) Observe(frame takt.Frame, _ takt.Timing) {
	if frame.Index%(1<<16) == 0 {
		p.line.Show(fmt.Sprintf("simulating: %.0f%%", 100*share(frame.UITime, p.length)))
	}
}
