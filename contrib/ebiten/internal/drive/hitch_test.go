package drive

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/stats"
)

func TestWhichHitchIsShown(t *testing.T) {
	hitch := func(second, ms time.Duration, function string) stats.LateFrame {
		return stats.LateFrame{Start: second * time.Second, By: ms * time.Millisecond, Function: function}
	}
	type hitches = []stats.LateFrame
	for name, c := range map[string]struct {
		offered hitches
		want    int
	}{
		"a small one after a large one": {hitches{hitch(1, 176, ""), hitch(2, 7, "")}, 0},
		"a small one with a name":       {hitches{hitch(1, 176, "a"), hitch(2, 7, "b")}, 0},
		"one of a like size":            {hitches{hitch(1, 176, "a"), hitch(2, 120, "b")}, 1},
		"a like size, but no name":      {hitches{hitch(1, 176, "a"), hitch(2, 200, "")}, 0},
		"a far larger one with no name": {hitches{hitch(1, 7, "a"), hitch(2, 176, "")}, 1},
		"ever smaller ones":             {hitches{hitch(1, 176, ""), hitch(2, 90, ""), hitch(3, 50, ""), hitch(4, 30, "")}, 1},
		"a small one much later":        {hitches{hitch(1, 176, "a"), hitch(12, 7, "")}, 1},
		"each is held from its start":   {hitches{hitch(1, 176, ""), hitch(10, 170, ""), hitch(12, 7, "")}, 1},
		"an older one again":            {hitches{hitch(1, 176, ""), hitch(2, 170, ""), hitch(1, 176, "")}, 1},
	} {
		var choice hitchChoice
		for _, late := range c.offered {
			choice.offer(late)
		}
		simtest.Equal(t, name, choice.shown, c.offered[c.want])
	}
}

func TestALargeHitchShowsWithItsBarAndOutlastsSmallOnes(t *testing.T) {
	smallHitch := frameCosts{frame: 50 * time.Millisecond}
	for phase := range time.Duration(5) { // against the readings
		run := newReadoutRun(t)
		run.play(2*time.Second, lightFrame)
		run.play(time.Nanosecond, smallHitch)
		run.play(time.Second+phase*50*time.Millisecond, lightFrame)
		simtest.Equal(t, "at first: "+run.Hitch, strings.HasPrefix(run.Hitch, "+33 ms"), true)

		run.play(time.Nanosecond, frameCosts{draw: 176 * time.Millisecond})
		for run.redBars(1) == 0 {
			run.play(time.Nanosecond, lightFrame)
		}
		for second := range 9 {
			simtest.Equal(t, fmt.Sprint("after ", second, " s: ", run.Hitch), strings.HasPrefix(run.Hitch, "+159 ms"), true)
			run.play(time.Nanosecond, smallHitch)
			run.play(time.Second, lightFrame)
		}
	}
}
