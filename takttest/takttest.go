// Package takttest finds a game's dependence on its frame rate.
package takttest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/takt/takt"
)

// Game is a game with inputs of type I. It may also have
//
//	Poll(takt.Frame) // called before each frame's ticks
type Game[I any] interface {
	// Update steps the game by one tick.
	Update(tick takt.Tick, input I)
	// Draw is called after each frame's ticks. It should run all the real
	// game's per-frame code that it can without a window.
	Draw(frame takt.Frame)
	// Checksum digests all the state that must be the same on every machine.
	Checksum() uint64
}

// DifferenceError says that a game went another way than it did at one frame a tick.
type DifferenceError struct {
	// Tick is the first after which the checksums differ.
	Tick int64

	run string // how the frames came, such as "at 144 frames a second"
}

func (d *DifferenceError) Error() string {
	return fmt.Sprintf("takttest: %s, the game differs after tick %d", d.run, d.Tick)
}

// CheckFrameRates plays the inputs, one a tick, on a new game for each of several runs: at one
// frame a tick, at 30, 144 and 1,000 frames a second, and with hitches. It takes no real time but the
// game's own. It returns a [*DifferenceError] for the earliest tick that differs in any run, or nil.
//
// The config is the game's. Its frame rate, pacing, clock and observers are ignored.
func CheckFrameRates[I any](cfg takt.Config, inputs []I, newGame func() Game[I]) error {
	switch {
	case newGame == nil:
		return errors.New("takttest: newGame is nil; want a function that makes a game")
	case len(inputs) == 0:
		return errors.New("takttest: there are no inputs; want one for each tick to play")
	case cfg.Policy == takt.Variable:
		return errors.New("takttest: Policy is variable, whose ticks always depend on the frame rate; want another")
	}
	cfg.FrameRate, cfg.Pacing, cfg.Observers = takt.Rate{}, takt.PaceCapped, nil
	stepper, err := takt.NewStepper(cfg)
	if err != nil {
		return fmt.Errorf("takttest: %w", err)
	}
	runs := runsFor(stepper.Advance(0).TickRate)
	want := play(cfg, runs[0], inputs, newGame())
	var earliest error
	for _, r := range runs {
		for i, sum := range play(cfg, r, inputs[:len(want)], newGame()) {
			if sum != want[i] {
				earliest, want = &DifferenceError{cfg.SavedTick.Index + int64(i) + 1, r.name}, want[:i]
				break
			}
		}
	}
	return earliest
}

type run struct {
	name    string
	rate    takt.Rate
	hitches bool
}

func runsFor(tickRate takt.Rate) []run {
	return []run{
		{"on a second run with the same frames", tickRate, false},
		{"at 30 frames a second", takt.Hz(30), false},
		{"at 144 frames a second", takt.Hz(144), false},
		{"at 1,000 frames a second", takt.Hz(1000), false},
		{"with hitches", takt.Hz(60), true},
	}
}

// play returns the checksum after each tick.
func play[I any](cfg takt.Config, r run, inputs []I, game Game[I]) (sums []uint64) {
	cfg.FrameRate = r.rate
	stepper, _ := takt.NewStepper(cfg) // it has been checked at another valid frame rate
	stepper.Advance(0)
	stepper.SetTickLimit(cfg.SavedTick.Index + int64(len(inputs)))
	poller, _ := game.(interface{ Poll(takt.Frame) })
	random := rand.New(rand.NewPCG(1, 2))
	var lost time.Duration
	for frames := int64(1); len(sums) < len(inputs); frames++ {
		if r.hitches && frames%20 == 3 { // some are long enough to drop ticks
			lost += time.Duration(20+random.IntN(380)) * time.Millisecond
		}
		frame := stepper.Advance(r.rate.Duration(frames) + lost)
		if poller != nil {
			poller.Poll(frame)
		}
		for tick := range frame.Ticks() {
			game.Update(tick, inputs[len(sums)])
			sums = append(sums, game.Checksum())
		}
		game.Draw(frame)
	}
	return sums
}
