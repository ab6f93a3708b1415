package takttest_test

import (
	"fmt"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/takttest"
)

// game has a fault that its input switches on.
type game struct {
	frame         takt.Frame
	state, frames uint64
	fault         func(*game) uint64
}

func (g *game) Poll(frame takt.Frame) { g.frame = frame }
func (g *game) Draw(takt.Frame)       { g.frames++ }
func (g *game) Checksum() uint64      { return g.state }

func (g *game) Update(tick takt.Tick, faulty bool) {
	g.state = 31*g.state + uint64(tick.Time)
	if faulty {
		g.state += g.fault(g)
	}
}

func TestEachFaultIsFoundAtItsTick(t *testing.T) {
	var global uint64
	inputs := make([]bool, 300)
	for i := 99; i < len(inputs); i++ {
		inputs[i] = true
	}
	for want, fault := range map[string]func(*game) uint64{
		"<nil>": func(*game) uint64 { return 7 },
		"takttest: at 30 frames a second, the game differs after tick 1100":    func(g *game) uint64 { return uint64(g.frame.Delta.Milliseconds()) },
		"takttest: at 1,000 frames a second, the game differs after tick 1100": func(g *game) uint64 { return g.frames / 1000 },
		"takttest: with hitches, the game differs after tick 1100": func(g *game) uint64 {
			return uint64((g.frame.UITime - g.frame.GameTime + takt.Hz(60).Duration(1000)) / 1e8)
		},
		"takttest: on a second run with the same frames, the game differs after tick 1100": func(*game) uint64 { global++; return global },
	} {
		err := takttest.CheckFrameRates(takt.Config{SavedTick: takt.Tick{Index: 1000}}, inputs, func() takttest.Game[bool] { return &game{fault: fault} })
		simtest.Equal(t, "the result", fmt.Sprint(err), want)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	newGame, one := func() takttest.Game[bool] { return new(game) }, []bool{false}
	for want, err := range map[string]error{
		"takttest: newGame is nil":        takttest.CheckFrameRates(takt.Config{}, one, nil),
		"takttest: there are no inputs":   takttest.CheckFrameRates(takt.Config{}, nil, newGame),
		"takttest: Policy is variable":    takttest.CheckFrameRates(takt.Config{Policy: takt.Variable}, one, newGame),
		"takttest: takt: TickRate is 0Hz": takttest.CheckFrameRates(takt.Config{TickRate: takt.Hz(0)}, one, newGame),
	} {
		simtest.Equal(t, "the error", fmt.Sprintf("%.*s", len(want), err), want)
	}
}
