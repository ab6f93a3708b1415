package recipes

import (
	"testing"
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
	sim.Stall(30*time.Second+5*time.Millisecond, time.Second)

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

// checkedWorld is a World as takttest wants it.
type checkedWorld struct{ World }

func (w *checkedWorld) Update(tick takt.Tick, input byte) {
	w.Apply([]byte{input})
	w.Step(tick.Delta)
}

func (*checkedWorld) Draw(takt.Frame) {}

func TestAnyFrameRate(t *testing.T) {
	inputs := []byte("one for each tick")
	newGame := func() takttest.Game[byte] { return new(checkedWorld) }
	if err := takttest.CheckFrameRates(takt.Config{}, inputs, newGame); err != nil {
		t.Error(err) // such as: at 144 frames a second, the game differs after tick 43
	}
}
