package recipes

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/takttest"
)

func TestAStall(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{Jitter: time.Millisecond, Seed: 1})
	loop, err := takt.New(takt.Config{Clock: sim})
	if err != nil {
		t.Fatal(err)
	}
	defer loop.Close()
	sim.Stall(30*time.Second+5*time.Millisecond, time.Second) // when, and for how long

	for frame := range loop.Frames(t.Context()) {
		for range frame.Ticks() {
			sim.Advance(2 * time.Millisecond) // what a tick costs
		}
		if frame.UITime >= time.Minute {
			break
		}
	}
	if dropped := loop.Ledger().DroppedTicks; dropped != 45 {
		t.Errorf("dropped %d ticks", dropped)
	}
}

func TestAPauseFromAnotherGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop, err := takt.New(takt.Config{TickRate: takt.Hz(50)})
		if err != nil {
			t.Fatal(err)
		}
		defer loop.Close()
		time.AfterFunc(time.Minute+time.Millisecond, loop.Pause) // on another goroutine

		for frame := range loop.Frames(t.Context()) {
			if frame.Paused {
				break
			}
		}
		if ticks := loop.Ledger().Ticks; ticks != 3000 {
			t.Errorf("ran %d ticks", ticks)
		}
	})
}

type checkedWorld struct{ World } // World has the method Checksum() uint64

func (w *checkedWorld) Update(tick takt.Tick, input byte) {
	w.Apply([]byte{input})
	w.Step(tick.Delta)
}

func (w *checkedWorld) Draw(takt.Frame) {
	// Call as much of your drawing code as works with no window.
}

func TestAnyFrameRate(t *testing.T) {
	inputs := []byte("one for each tick")
	newGame := func() takttest.Game[byte] { return new(checkedWorld) }
	if err := takttest.CheckFrameRates(takt.Config{}, inputs, newGame); err != nil {
		t.Error(err) // such as: at 144 frames a second, the game differs after tick 43
	}
}
