package main

import (
	"fmt"
	"log"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPeersStayTogether(t *testing.T) {
	for _, predict := range []int64{0, 6, maxPredict} {
		t.Run(fmt.Sprint("predict=", predict), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { checkMatch(t, predict) })
		})
	}
}

func checkMatch(t *testing.T, predict int64) {
	const seconds = 20
	out := log.New(t.Output(), "", 0)
	peers, err := play(predict, seconds*time.Second, out)
	if err != nil {
		t.Fatal(err)
	}
	if err := compareChecksums(peers, out); err != nil {
		t.Error(err)
	}

	var positions []float64
	for _, p := range peers {
		if final := p.timeline.final; final < (seconds-1)*60 {
			t.Errorf("peer %d confirmed only %d ticks in %d s", p.id, final, seconds)
		}
		if run, last := p.timeline.game.ticksRun, p.loop.Latest().LastTick; run != last {
			t.Errorf("peer %d ran %d ticks, but its loop is at tick %d", p.id, run, last)
		}
		if rollbacks := p.timeline.rollbacks; (rollbacks > 0) != (predict > 0) {
			t.Errorf("peer %d rolled back %d times", p.id, rollbacks)
		}
		// In the bubble, all stop at the same instant.
		positions = append(positions, float64(p.stoppedAt.Tick)+p.stoppedAt.Fraction)
	}
	if slices.Max(positions)-slices.Min(positions) > 0.5 {
		t.Errorf("the peers ended over half a tick apart, at %.2f", positions)
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for name, err := range map[string]error{
		"negative -predict": checkFlags(-1, time.Second, nil),
		"large -predict":    checkFlags(maxPredict+1, time.Second, nil),
		"short -length":     checkFlags(0, 0, nil),
		"an argument":       checkFlags(0, time.Second, []string{"4"}),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
