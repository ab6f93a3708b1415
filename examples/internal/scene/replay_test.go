package scene

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/takttest"
)

var played = flag.String("played", "testdata/played.takt", "a recording from the Ebitengine example, with some clicks")

// replay plays the recording with no window, and returns each tick's input.
func replay(t *testing.T, game takttest.Game[[]byte]) (inputs [][]byte, err error) {
	recording, err := os.ReadFile(*played)
	simtest.Must(t, err)
	reader, err := capture.NewReader(bytes.NewReader(recording))
	simtest.Must(t, err)
	for frame := range reader.Replay() {
		for tick := range frame.Ticks() {
			inputs = append(inputs, reader.Input(tick.Index))
			game.Update(tick, reader.Input(tick.Index))
			reader.Verify(tick.Index, game.Checksum())
		}
		game.Draw(frame)
	}
	return inputs, reader.Err()
}

// headless is the scene with no window. It can have a fault: flashes that move when drawn.
type headless struct {
	*Scene
	faulty bool
}

func (h headless) Update(tick takt.Tick, input []byte) { h.Play(tick, input) }

func (h headless) Draw(frame takt.Frame) {
	h.Scene.Draw(new(picture), frame, frame.Alpha)
	for i := 0; h.faulty && i < len(h.flashes); i++ {
		h.flashes[i].x++
	}
}

func TestAPlayedGameReplaysToTheSameChecksums(t *testing.T) {
	inputs, err := replay(t, headless{Scene: New()})
	simtest.Must(t, err)
	var firstClick int64
	for len(inputs[firstClick]) == 0 {
		firstClick++
		if firstClick == int64(len(inputs)) {
			t.Fatal("the recording has no click")
		}
	}
	cfg := takt.Config{TickRate: takt.Hz(TickHz)}
	simtest.Must(t, takttest.CheckFrameRates(cfg, inputs, func() takttest.Game[[]byte] { return headless{Scene: New()} }))

	// Inputs count from 0 and ticks from 1, and the fault shows in the tick after the click.
	err = takttest.CheckFrameRates(cfg, inputs, func() takttest.Game[[]byte] { return headless{New(), true} })
	if difference, ok := errors.AsType[*takttest.DifferenceError](err); !ok || difference.Tick != firstClick+2 {
		t.Errorf("with a planted fault: got %v; want tick %d", err, firstClick+2)
	}
	_, err = replay(t, headless{New(), true})
	if mismatch, ok := errors.AsType[*capture.MismatchError](err); !ok || mismatch.Tick < firstClick+2 {
		t.Errorf("replaying a planted fault: got %v; want tick %d, or just after a frame of several", err, firstClick+2)
	}
}
