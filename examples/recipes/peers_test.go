package recipes

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// peer stands for the reader's transport between two players.
type peer struct {
	sendTo  func(to int, packet netsync.Packet[byte])
	receive chan func(int, netsync.Packet[byte]) error
	shown   picture
}

func (p *peer) onPacket(f func(int, netsync.Packet[byte]) error) { p.receive <- f }

func (p *peer) readInput(tick takt.Tick) byte { return byte(tick.Index / 10) }

func (p *peer) playAmongPeers(ctx context.Context, loop *takt.Loop, player int) error {
	game, err := netsync.NewRollback(loop, netsync.RollbackConfig[World, byte]{
		Players: 2, Player: player, Delay: 2, Predict: 8, // for lockstep: Delay: 6, Predict: 0
		Input: p.readInput, Send: p.sendTo,
		Step: func(w *World, tick takt.Tick, inputs []byte) {
			w.Apply(inputs)
			w.Step(tick.Delta)
		},
		Checksum: func(w *World, _ takt.Tick) uint64 { return w.Checksum() },
	})
	if err != nil {
		return err
	}
	p.onPacket(func(from int, packet netsync.Packet[byte]) error { // on any goroutine
		return game.Receive(from, packet, loop.Now())
	})
	for frame := range loop.Frames(ctx) {
		if _, err := game.Advance(frame); err != nil {
			return err // a DesyncError names the first tick that differs
		}
		from, to := game.States()
		p.shown.draw(from.X + (to.X-from.X)*frame.Alpha)
	}
	return loop.Err()
}

func TestPlayAmongPeers(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		link, receivers := newTransport(t).link, [2]func() func(int, netsync.Packet[byte]) error{}
		var playing sync.WaitGroup
		var both [2]peer
		for id := range both {
			p := &both[id]
			p.receive = make(chan func(int, netsync.Packet[byte]) error, 1)
			receivers[id] = sync.OnceValue(func() func(int, netsync.Packet[byte]) error { return <-p.receive })
			p.sendTo = func(to int, packet netsync.Packet[byte]) {
				link.Send(func() { simtest.Must(t, receivers[to]()(id, packet)) })
			}
		}
		for id := range both {
			playing.Go(func() {
				loop := newLoop(t, takt.Config{SavedTick: takt.Tick{Index: 77}})
				timedOut(t, both[id].playAmongPeers(ctx, loop, id))
				both[id].shown.movesBy(t, 1, 0.05)
			})
		}
		playing.Wait()
		time.Sleep(time.Second) // for the last packets
	})
}
