package report

import (
	"slices"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

func TestAFrameThatCatchesUpIsNotPutBeforeAWorseHitch(t *testing.T) {
	caughtUp, worst, next := WorstFrame{Frame: 1, place: ", in step"}, WorstFrame{Frame: 10}, WorstFrame{Frame: 20}
	s := Summary{Hitches: []WorstFrame{worst, next}, causes: []CommonCause{{Why: catchingUp, Worst: caughtUp}}}
	simtest.Equal(t, "the close-ups", slices.Equal(s.worthACloseUp(), s.Hitches), true)
}
