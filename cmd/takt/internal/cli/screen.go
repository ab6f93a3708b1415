package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/internal/simdisplay"
)

// swapChain is the flags that describe a frame's way from the swap to the screen.
type swapChain struct {
	Depth    *int          `placeholder:"N" group:"Display" help:"The swap waits while this many frames are unshown, from 1 to 8 (default: 2)."`
	GPU      time.Duration `name:"gpu" placeholder:"TIME" group:"Display" help:"The GPU's time for a frame, after the swap."`
	Feedback bool          `group:"Display" help:"Tell the loop when each frame was shown, with Loop.Presented."`
}

const usualDepth, mostDepth = 2, 8

func (c swapChain) given() bool { return c != swapChain{} }

func (c swapChain) depth() int {
	if c.Depth == nil {
		return usualDepth
	}
	return *c.Depth
}

func (c swapChain) check() error {
	if c.depth() < 1 || c.depth() > mostDepth {
		return fmt.Errorf("--depth is %d; want from 1 to %d", c.depth(), mostDepth)
	}
	return checkTime("--gpu", c.GPU, 0, longestCost)
}

// checkDisplay refuses flags that would have no display to act on.
func (c *simulateCommand) checkDisplay() error {
	s := &c.Scenario
	switch {
	case !c.Display.given() && (c.Host || c.Chain.given() || c.Compare):
		return errors.New("--host, --depth, --gpu, --feedback and --compare need --display HZ")
	case c.Host && s.Vblank:
		return errors.New("--host and --vblank each say when frames start; want one of them")
	case c.Host && s.preset() != "default":
		return fmt.Errorf("--host does not go with --preset %s, which has its own pacing", s.preset())
	case c.Chain.given() && !s.Vblank && (s.preset() == "server" || s.preset() == "profile"):
		return fmt.Errorf("--preset %s never waits for the display, so it does not go with --depth, --gpu or --feedback", s.preset())
	}
	return c.Chain.check()
}

// screen is the simulated display. It measures what a player would see on it.
type screen struct {
	swapChain
	sim     *clock.Sim
	display *simdisplay.Display
	meter   simdisplay.Meter
}

func newScreen(sim *clock.Sim, rate takt.Rate, chain swapChain, length time.Duration) *screen {
	s := &screen{swapChain: chain, sim: sim, display: simdisplay.New(sim, rate, 0)}
	s.display.Depth = chain.depth()
	s.meter = simdisplay.Meter{Period: rate.Interval(), From: min(simdisplay.WarmUp, length/2)}
	return s
}

// present swaps a frame that read its input at polled.
func (s *screen) present(loop *takt.Loop, frame *takt.Frame, polled time.Duration) {
	shown := s.display.Swap(s.GPU, func(at time.Duration) {
		if s.Feedback {
			index := frame.Index
			s.sim.At(at+simdisplay.ReportDelay, func() { loop.Presented(index, at) })
		}
	})
	s.meter.Add(simdisplay.PictureOf(frame, polled, shown))
}

// figures returns nil if too little was shown to tell.
func (s *screen) figures() *seen {
	figures, ok := s.meter.Figures()
	if !ok {
		return nil
	}
	return new(seenOf(figures))
}

// seen is what a player meets. The times are means, in microseconds.
type seen struct {
	Latency float64 `json:"latency_us"`
	Lead    float64 `json:"lead_us"`
	Missed  float64 `json:"missed"`
	Motion  float64 `json:"motion_error_us"`
}

func seenOf(f simdisplay.Figures) seen {
	return seen{Latency: output.Micros(f.Latency), Lead: output.Micros(f.Lead), Missed: f.Missed, Motion: output.Micros(f.Motion)}
}
