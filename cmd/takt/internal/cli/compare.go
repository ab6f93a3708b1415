package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/internal/simdisplay"
)

// comparison is what --compare prints. Its JSON keys stay for good.
type comparison struct {
	InAnEngine []comparedLoop `json:"in_an_engine"`
	OwnWindow  []comparedLoop `json:"own_window"`
	BestLead   float64        `json:"best_lead_us"`
	Limit      float64        `json:"limit_us"`

	queueStaysFull bool
}

type comparedLoop struct {
	Name string `json:"name"`
	seen
}

// frameCost is the CPU's time for a frame that runs a tick. The peers' rules know only frames.
func (c *simulateCommand) frameCost() time.Duration { return c.Scenario.Update + c.Scenario.Draw }

func (c *simulateCommand) scene() simdisplay.Scene {
	_, origin, _ := c.Scenario.stepper() // Validate has made one
	return simdisplay.Scene{
		Ticks: origin.TickRate, Display: c.Display.rate, Depth: c.Chain.depth(), Feedback: c.Chain.Feedback,
		Work: simdisplay.Steady(c.frameCost(), c.Chain.GPU), Length: c.Scenario.duration(time.Minute), Seed: c.Seed,
	}
}

// checkComparison refuses what the table would ignore, and scenes in which its figures would be false.
func (c *simulateCommand) checkComparison() error {
	const (
		slowest, fastest = 10, 1000 // the rates that a hosted loop learns
		inStep           = 1.002    // as for LowLatency
		fewestTicks      = 60
		mostRefreshes    = 1_000_000
	)
	s, scene := &c.Scenario, c.scene()
	others := *s
	others.TickRate = rateFlag{}
	refresh, work := scene.Display.Interval(), c.frameCost()+c.Chain.GPU
	switch hz := scene.Display.Hz(); {
	case others.choosesLoop() || s.Wait != nil || s.Vblank || c.Host || len(s.Stall) > 0 || c.Oversleep != 0 || s.Record != "":
		return errors.New("--compare chooses its own loops, so it goes only with " +
			"--display, --depth, --gpu, --feedback, --tick-rate, --update, --draw, --duration, --seed and --json")
	case hz < slowest || hz > fastest:
		return fmt.Errorf("--display is %v; want from %d to %d Hz with --compare", scene.Display, slowest, fastest)
	case scene.Ticks.Hz() > hz*inStep:
		return fmt.Errorf("--tick-rate is %v; want at most the display's %v with --compare", scene.Ticks, scene.Display)
	case work+work/10 >= refresh:
		return fmt.Errorf("--update, --draw and --gpu add up to %v; want under %v with --compare, so that every frame fits in a refresh",
			work, (refresh * 10 / 11).Truncate(time.Microsecond))
	}
	return checkTime("--duration", scene.Length, scene.Ticks.Duration(fewestTicks), scene.Display.Duration(mostRefreshes).Truncate(time.Second))
}

func (c *simulateCommand) compare(ctx context.Context, stdout io.Writer) error {
	scene := c.scene()
	inAnEngine, err := playEach(ctx, scene, simdisplay.InAnEngine())
	if err != nil {
		return err
	}
	ownWindow, err := playEach(ctx, scene, slices.Insert(simdisplay.Peers(), 0, simdisplay.Takt))
	if err != nil {
		return err
	}
	lead := scene.BestLead()
	table := comparison{InAnEngine: inAnEngine, OwnWindow: ownWindow, BestLead: output.Micros(lead), Limit: output.Micros(scene.Limit(lead))}
	table.queueStaysFull = len(ownWindow) > 0 && scene.Depth > 1 && !scene.Feedback
	if c.Scenario.JSON {
		return output.WriteJSON(stdout, table)
	}
	_, err = io.WriteString(stdout, table.String())
	return err
}

// playEach returns the loops that it played before ctx ended.
func playEach(ctx context.Context, scene simdisplay.Scene, loops []simdisplay.Loop) ([]comparedLoop, error) {
	played := make([]comparedLoop, 0, len(loops))
	for _, loop := range loops {
		select {
		case <-ctx.Done():
			return played, nil
		default:
		}
		figures, err := loop.Play(scene)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", loop.Name, err)
		}
		played = append(played, comparedLoop{loop.Name, seenOf(figures)})
	}
	return played, nil
}

func (c comparison) String() string {
	const row = "%-34s %9s %9s %8s %13s\n"
	millis := func(micros float64) string { return fmt.Sprintf("%.2f ms", micros/1000) }
	var text strings.Builder
	section := func(title string, loops []comparedLoop) {
		fmt.Fprintf(&text, row, title, "latency", "lead", "missed", "motion error")
		for _, l := range loops {
			fmt.Fprintf(&text, row, "  "+l.Name, millis(l.Latency), millis(l.Lead), fmt.Sprintf("%.2f%%", 100*l.Missed), millis(l.Motion))
		}
	}
	section("inside an engine", c.InAnEngine)
	text.WriteString("\n")
	section("with its own window", c.OwnWindow)
	fmt.Fprintf(&text, "%-34s %9s %9s\n", "  the best fixed lead", millis(c.Limit), millis(c.BestLead))
	if c.queueStaysFull {
		text.WriteString("\nThe peers are told when frames are shown, and takt is not, so its queue stays full.\nFor like against like, add --feedback or --depth 1.\n")
	}
	return text.String()
}
