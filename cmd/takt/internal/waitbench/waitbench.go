// Package waitbench is "takt bench": takt's ways of waiting beside their peers.
package waitbench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/cmd/takt/internal/progress"
)

// Command holds the command's arguments, tagged for kong.
type Command struct {
	Rate     []takt.Rate    `default:"60,240" placeholder:"HZ" help:"Frame rates, from 10 to 10000 (default: 60,240)."`
	Work     *time.Duration `placeholder:"TIME" help:"Work in each frame (default: 2ms, or a fifth of the frame above 250 Hz)."`
	Load     []load         `default:"idle" enum:"idle,goroutines,gc,one-proc,processes" placeholder:"LOAD" help:"What else runs: idle (default), goroutines, gc, one-proc, processes."`
	Window   bool           `help:"Run as a game with a window does: on a locked thread that blocks in a 300 µs swap after the work."`
	Duration time.Duration  `default:"2s" placeholder:"TIME" help:"Time for each strategy in each case (default: 2s)."`
	Only     []string       `placeholder:"NAME" help:"Only the strategies whose names contain one of these."`
	JSON     bool           `name:"json" help:"Print JSON instead of tables."`
}

const (
	sliceLength = 300 * time.Millisecond
	sdlName     = "SDL_DelayPrecise"
)

// Validate reports bad usage.
func (c *Command) Validate() error {
	if c.Duration <= 0 || c.Duration > time.Hour {
		return fmt.Errorf("--duration is %v; want above 0 and at most 1h", c.Duration)
	}
	for _, rate := range c.Rate {
		if rate.Hz() < 10 || rate.Hz() > 10_000 {
			return fmt.Errorf("--rate is %v; want from 10 to 10000", rate)
		}
		if work := c.work(rate); work < 0 || work >= rate.Interval() {
			return fmt.Errorf("--work is %v; want from 0 to less than a frame, %v", work, rate.Interval())
		}
		if c.Window && c.work(rate)+swapLength >= rate.Interval() {
			return fmt.Errorf("--window needs %v a frame for its swap; want a lower --rate or less --work", swapLength)
		}
	}
	names := []string{sdlName}
	for wait := takt.WaitBalanced; wait <= takt.WaitEco; wait++ {
		names = append(names, taktName(wait))
	}
	for _, peer := range peers(nil) {
		names = append(names, peer.name)
	}
	if c.Window {
		names = names[1:]
	}
	for _, part := range c.Only {
		if !slices.ContainsFunc(names, func(name string) bool { return contains(name, part) }) {
			return fmt.Errorf("--only is %q; want part of one of: %s", part, strings.Join(names, ", "))
		}
	}
	return nil
}

func taktName(wait takt.Wait) string { return "takt " + wait.String() }

func contains(name, part string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(part))
}

func (c *Command) wants(name string) bool {
	return len(c.Only) == 0 || slices.ContainsFunc(c.Only, func(part string) bool { return contains(name, part) })
}

func (c *Command) work(rate takt.Rate) time.Duration {
	switch {
	case c.Work != nil:
		return *c.Work
	case rate.Hz() > 250:
		return rate.Interval() / 5
	}
	return 2 * time.Millisecond
}

// Run measures every case, with results on stdout and progress on stderr.
func (c *Command) Run(ctx context.Context, stdout, stderr io.Writer) (err error) {
	system := clock.NewSystem()
	others := peers(system)
	if c.Window {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	} else if c.wants(sdlName) { // it is a process of its own, with no swap
		if sdl, missing := startSDL(ctx); missing != nil {
			fmt.Fprintf(stderr, "%s is left out: %v\n", sdlName, missing)
		} else {
			defer func() { err = errors.Join(err, sdl.close()) }()
			others = slices.Insert(others, 0, strategy{sdlName, sdl.run})
		}
	}

	var results []caseResult
	for _, load := range c.Load {
		for _, rate := range c.Rate {
			result := caseResult{RateHz: rate.Hz(), WorkMicros: output.Micros(c.work(rate)), Load: load, Window: c.Window}
			if err := load.during(ctx, func() error { return c.runCase(ctx, system, rate, others, &result, stderr) }); err != nil {
				return err
			}
			results = append(results, result)
			if !c.JSON {
				if err := result.writeTable(stdout); err != nil {
					return err
				}
			}
		}
	}
	if c.JSON {
		return output.WriteJSON(stdout, map[string][]caseResult{"cases": results})
	}
	_, err = io.WriteString(stdout, legend)
	return err
}

func (c *Command) runCase(ctx context.Context, system *clock.System, rate takt.Rate, others []strategy, result *caseResult, stderr io.Writer) error {
	var strategies []strategy
	for wait := takt.WaitBalanced; wait <= takt.WaitEco; wait++ {
		t, err := newTaktLoop(system, rate, wait)
		if err != nil {
			return err
		}
		defer t.loop.Close()
		strategies = append(strategies, strategy{taktName(wait), t.run})
	}
	strategies = slices.DeleteFunc(append(strategies, others...), func(s strategy) bool { return !c.wants(s.name) })

	rounds := int((c.Duration + sliceLength - 1) / sliceLength)
	turn := slice{rate, c.work(rate), c.Window, int(max(rate.Ticks(c.Duration/time.Duration(rounds)), 1))}
	tallies := make([]tally, len(strategies))
	for i := range tallies {
		tallies[i].late = make([]time.Duration, 0, rounds*turn.frames)
	}
	status := progress.New(stderr)
	defer status.Done()
	for round := -1; round < rounds; round++ {
		for _, i := range rand.Perm(len(strategies)) {
			status.Show(fmt.Sprintf("%s: round %d of %d, %s", result.title(), round+2, rounds+1, strategies[i].name))
			into := &tallies[i]
			if round < 0 { // a round for those that learn to do so
				into = new(tally)
			}
			if err := strategies[i].run(ctx, turn, into); err != nil {
				return errors.Join(err, ctx.Err())
			}
		}
	}
	for i, s := range strategies {
		result.Strategies = append(result.Strategies, summarise(s.name, &tallies[i], result.Load))
	}
	return nil
}
