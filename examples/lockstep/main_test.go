package main

import (
	"fmt"
	"log"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/netsync"
)

func TestPeersStayTogether(t *testing.T) {
	for _, predict := range []int{0, 6, maxPredict} {
		t.Run(fmt.Sprint("predict=", predict), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { checkMatch(t, predict) })
		})
	}
}

func checkMatch(t *testing.T, predict int) {
	const seconds = 20
	out := log.New(t.Output(), "", 0)
	peers, err := play(predict, seconds*time.Second, out)
	if err != nil {
		t.Fatal(err)
	}
	printChecksums(peers, out)

	const leastFinal = (seconds - 1) * 60
	var positions []float64
	for _, p := range peers {
		if len(p.checksums) < leastFinal || !slices.Equal(p.checksums[:leastFinal], peers[0].checksums[:leastFinal]) {
			t.Fatalf("peer %d has %d final ticks after %d s, or they are not those of peer 0", p.id, len(p.checksums), seconds)
		}
		if _, latest := p.rollback.States(); latest.ticksRun != p.loop.Latest().LastTick {
			t.Errorf("peer %d ran %d ticks, but its loop is at tick %d", p.id, latest.ticksRun, p.loop.Latest().LastTick)
		}
		if (p.rollbacks > 0) != (predict > 0) {
			t.Errorf("peer %d rolled back %d times", p.id, p.rollbacks)
		}
		// In the bubble, all stop at the same instant.
		reading := netsync.Read(p.loop.Latest(), p.loop.Now())
		positions = append(positions, float64(reading.Tick)+reading.Fraction)
	}
	time.Sleep(time.Second) // for the last packets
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
