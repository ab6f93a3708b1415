package netsync_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// fullMesh returns a function that makes a frame on every peer, whose packets arrive before the next.
func fullMesh(t testing.TB, players, spectators int) (frame func()) {
	type delivery struct {
		from   int
		packet netsync.Packet[int64]
	}
	peers := players + spectators
	loops, games, inboxes := make([]*takt.Stepper, peers), make([]*netsync.Rollback[ball, int64], peers), make([][]delivery, peers)
	for player := range games {
		var err error
		loops[player] = newStepper(t, takt.Config{})
		games[player], err = netsync.NewRollback(loops[player], netsync.RollbackConfig[ball, int64]{
			Players: players, Spectators: spectators, Player: player, Delay: 2, Predict: 8, Step: stepAll,
			Input:    func(tick takt.Tick) int64 { return inputOf(player, tick.Index) },
			Checksum: func(b *ball, _ takt.Tick) uint64 { return b.Sum },
			Send:     func(to int, p netsync.Packet[int64]) { inboxes[to] = append(inboxes[to], delivery{player, p}) },
		})
		simtest.Must(t, err)
	}
	var now time.Duration
	frame = func() {
		now += time.Second / 60
		for player, game := range games {
			for _, d := range inboxes[player] {
				if err := game.Receive(d.from, d.packet, now); err != nil {
					t.Fatal(err)
				}
			}
			inboxes[player] = inboxes[player][:0]
			if status, err := game.Advance(loops[player].Advance(now)); err != nil || now > time.Second && status.Waited > 0 {
				t.Fatalf("peer %d has the status %+v and the error %v", player, status, err)
			}
		}
	}
	for range 11 * 60 { // until the estimates of the links are full
		frame()
	}
	return frame
}

func TestAPeersFrameAllocatesNothing(t *testing.T) {
	simtest.Equal(t, "allocations", testing.AllocsPerRun(200, fullMesh(t, 3, 1)), 0)
}

// BenchmarkRollback gives one peer's frame, in which it takes a packet from each other peer and sends one back.
func BenchmarkRollback(b *testing.B) {
	for _, players := range []int{2, 16, 64} {
		b.Run(fmt.Sprint(players, "peers"), func(b *testing.B) {
			frame := fullMesh(b, players, 0)
			for b.Loop() {
				frame()
			}
			perFrame := float64(b.Elapsed()) / float64(b.N*players)
			b.ReportMetric(perFrame, "ns/op")
			b.ReportMetric(perFrame/float64(players-1), "ns/peer")
		})
	}
}
