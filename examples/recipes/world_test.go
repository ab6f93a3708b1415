package recipes

import (
	"context"
	"encoding/binary"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
)

const ms = time.Millisecond

// World stands for the reader's game. X moves by one in each tick.
type World struct {
	X      float64
	Inputs uint64 // a digest of those that it was given
	Played time.Duration
}

func (w *World) Step(delta time.Duration) { w.X, w.Played = w.X+1, w.Played+delta }

func (w *World) Apply(input []byte) {
	for _, b := range input {
		w.Inputs = w.Inputs*31 + uint64(b)
	}
}

func (w *World) Checksum() uint64 { return w.Inputs + uint64(w.X) }

func (w *World) Save() ([]byte, error) { return binary.Append(nil, binary.LittleEndian, w) }

func loadWorld(saved []byte) (world World) {
	_, _ = binary.Decode(saved, binary.LittleEndian, &world) // a short one gives a wrong checksum
	return world
}

// picture keeps all that was drawn.
type picture []float64

func (p *picture) draw(x float64) { *p = append(*p, x) }

// movesBy fails the test unless each of the last hundred steps has about that size.
func (p *picture) movesBy(t *testing.T, want, tolerance float64) {
	t.Helper()
	for i := len(*p) - 100; i < len(*p); i++ {
		simtest.Near(t, "a step of the picture", (*p)[i]-(*p)[i-1], want, tolerance)
	}
}

// runFor runs a test in a synctest bubble, where the default clock takes no real time. Its context ends just after length.
func runFor(t *testing.T, length time.Duration, test func(ctx context.Context, t *testing.T)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), length+time.Microsecond)
		defer cancel()
		test(ctx, t)
	})
}

// timedOut fails the test unless a recipe ran until its context ended.
func timedOut(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the recipe ended with %v; want the context's deadline", err)
	}
}

func newLoop(t *testing.T, cfg takt.Config) *takt.Loop {
	t.Helper()
	loop, err := takt.New(cfg)
	simtest.Must(t, err)
	t.Cleanup(func() { simtest.Must(t, loop.Close()) })
	return loop
}
