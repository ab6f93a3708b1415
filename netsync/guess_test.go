package netsync_test

import (
	"fmt"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// guessAfter returns what a server runs in the tick after some inputs.
func guessAfter[T any](t *testing.T, inputs ...T) string {
	t.Helper()
	q, err := netsync.NewInputs[T](8)
	simtest.Must(t, err)
	for i, input := range inputs {
		q.Put(int64(i+1), input)
		q.Take(int64(i + 1))
	}
	missing := int64(len(inputs) + 1)
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() { q.Take(missing) }), 0)
	guess, _ := q.Take(missing)
	for tick := missing + 1; tick < missing+20; tick++ { // until the inputs have left the queue
		later, _ := q.Take(tick)
		simtest.Equal(t, "a later guess", fmt.Sprint(later), fmt.Sprint(guess))
	}
	return fmt.Sprint(guess)
}

func TestByDefaultWhatIsHeldRepeatsAndAPressDoesNot(t *testing.T) {
	type pad struct {
		aim        float64
		jump, dash bool
	}
	simtest.Equal(t, "a moving aim", guessAfter(t, pad{aim: 1}, pad{aim: 2}), "{2 false false}")
	simtest.Equal(t, "a press", guessAfter(t, pad{aim: 1}, pad{aim: 2, jump: true}), "{1 false false}")
	simtest.Equal(t, "a held button", guessAfter(t, pad{jump: true}, pad{jump: true}), "{0 true false}")
	simtest.Equal(t, "a release", guessAfter(t, pad{jump: true}, pad{}), "{0 false false}")
	simtest.Equal(t, "two presses in a row", guessAfter(t, pad{dash: true}, pad{jump: true}), "{0 false false}")
	simtest.Equal(t, "a new bit", guessAfter[uint8](t, 0b01, 0b11), "1")
	simtest.Equal(t, "an array", guessAfter(t, [2]bool{true}, [2]bool{true, true}), "[true false]")
	simtest.Equal(t, "a list of commands", guessAfter(t, []string{}, []string{"jump"}), "[]")
	simtest.Equal(t, "the only input", guessAfter(t, 7), "7")
}

type trigger struct{ Walk, Shoot bool }

func (last trigger) Guess() trigger { return trigger{Walk: last.Walk} }

type (
	guessOnPointer struct{}
	guessOfTicks   struct{}
)

func (g *guessOnPointer) Guess() guessOnPointer { return *g }
func (g guessOfTicks) Guess(int) guessOfTicks   { return g }

func TestAnInputSaysHowItIsGuessed(t *testing.T) {
	simtest.Equal(t, "the guess", guessAfter(t, trigger{Shoot: true}, trigger{true, true}), "{true false}")
	_, err := netsync.NewInputs[guessOnPointer](8)
	wantError(t, err, "want func (netsync_test.guessOnPointer) Guess()")
	_, err = netsync.NewInputs[guessOfTicks](8)
	wantError(t, err, "wrong shape")
}
