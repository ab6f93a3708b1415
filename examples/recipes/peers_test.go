package recipes

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// The whole game of the page on peers is in the folder race. This file has the page's other recipes:
// spectators, rematches, saved games and a changing delay.

// peer stands for the reader's transport between players.
type peer struct {
	sendTo  func(to int, packet netsync.Packet[byte])
	receive atomic.Pointer[func(int, netsync.Packet[byte]) error]
	shown   picture
	awaited int
	quitAt  time.Time // zero for never
}

func (p *peer) onPacket(f func(int, netsync.Packet[byte]) error) { p.receive.Store(&f) }

func (p *peer) showWaitingFor(player int) { p.awaited = player }

func (p *peer) wantsToQuit() bool { return !p.quitAt.IsZero() && time.Now().After(p.quitAt) }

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
			return err // a DesyncError or ErrDisconnected, with the reason
		}
		from, to := game.States()
		p.shown.draw(from.X + (to.X-from.X)*frame.Alpha)
	}
	return loop.Err()
}

// Round is a game of three that ends.
type Round struct {
	World
	Gone [3]bool
}

func (r *Round) Play(tick takt.Tick, inputs []byte) {
	r.Apply(inputs)
	r.Step(tick.Delta)
}

func (r *Round) Over() bool { return r.Played >= 6*time.Second }

func (p *peer) playARound(ctx context.Context, loop *takt.Loop, player int) (*Round, error) {
	game, err := netsync.NewRollback(loop, netsync.RollbackConfig[Round, byte]{
		Players: 3, Spectators: 2, Player: player, Delay: 2, Predict: 8,
		Input: p.readInput, Send: p.sendTo,
		Step: (*Round).Play, Over: (*Round).Over,
		Left:     func(r *Round, _ takt.Tick, player int) { r.Gone[player] = true },
		Checksum: func(r *Round, _ takt.Tick) uint64 { return r.Checksum() },
	})
	if err != nil {
		return nil, err
	}
	p.onPacket(func(from int, packet netsync.Packet[byte]) error {
		return game.Receive(from, packet, loop.Now())
	})
	for frame := range loop.Frames(ctx) {
		status, err := game.Advance(frame)
		if err != nil || game.Result() != nil {
			return game.Result(), err
		}
		if status.Waited > time.Second {
			p.showWaitingFor(status.Slowest)
		}
		if p.wantsToQuit() {
			game.Leave() // Advance returns ErrLeft once the others know
		}
	}
	return nil, loop.Err()
}

func (p *peer) playOrWatch(ctx context.Context, loop *takt.Loop, player int) (*Round, error) {
	game, err := netsync.NewRollback(loop, netsync.RollbackConfig[Round, byte]{
		Players: 2, Spectators: 4, Player: player, // 0 and 1 play; 2 to 5 watch
		Delay: 2, Predict: 8, Input: p.readInput, Send: p.sendTo, Step: (*Round).Play,
	})
	if err != nil {
		return nil, err
	}
	p.onPacket(func(from int, packet netsync.Packet[byte]) error { return game.Receive(from, packet, loop.Now()) })
	for frame := range loop.Frames(ctx) {
		status, err := game.Advance(frame)
		if err != nil {
			return nil, err
		}
		if frame.Index%600 == 0 && status.RoundTrip > 0 { // seldom, since a player feels each change
			oneWay := int(status.RoundTrip / 2 / frame.TickRate.Interval()) // in ticks
			if err := game.SetDelay(min(oneWay, 6)); err != nil {
				return nil, err
			}
		}
		from, to := game.States()
		p.shown.draw(from.X + (to.X-from.X)*frame.Alpha)
	}
	return game.Result(), loop.Err()
}

// amongPeers runs a program on each of so many sockets.
func amongPeers(t *testing.T, sockets int, length time.Duration, program func(ctx context.Context, t *testing.T, p *peer, id int)) {
	runFor(t, length, func(ctx context.Context, t *testing.T) {
		link, err := simlink.New(nil, 1, simlink.Config{Delay: 60 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
		simtest.Must(t, err)
		var playing sync.WaitGroup
		peers := make([]peer, sockets)
		for id := range peers {
			peers[id].sendTo = func(to int, packet netsync.Packet[byte]) {
				link.Send(func() {
					if receive := peers[to].receive.Load(); receive != nil {
						simtest.Must(t, (*receive)(id, packet))
					}
				})
			}
			playing.Go(func() { program(ctx, t, &peers[id], id) })
		}
		playing.Wait()
		time.Sleep(time.Second) // for the last packets
	})
}

func cutShort(ctx context.Context, t *testing.T, length time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(ctx, length)
	t.Cleanup(cancel)
	return ctx
}

func wantDisconnected(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, netsync.ErrDisconnected) {
		t.Errorf("the recipe ended with %v; want ErrDisconnected", err)
	}
}

func TestPlayAmongPeersThroughAStall(t *testing.T) {
	amongPeers(t, 2, 25*time.Second, func(ctx context.Context, t *testing.T, p *peer, id int) {
		if send, stallAt := p.sendTo, time.Now().Add(3*time.Second); id == 1 {
			stall := sync.OnceFunc(func() { time.Sleep(8 * time.Second) })
			p.sendTo = func(to int, packet netsync.Packet[byte]) {
				if time.Now().After(stallAt) {
					stall()
				}
				send(to, packet)
			}
		}
		timedOut(t, p.playAmongPeers(ctx, newLoop(t, takt.Config{SavedTick: takt.Tick{Index: 77}}), id))
		p.shown.movesBy(t, 1, 0.05)
	})
}

func TestPlayAmongPeersThroughARestartAndARematch(t *testing.T) {
	amongPeers(t, 2, 25*time.Second, func(ctx context.Context, t *testing.T, p *peer, id int) {
		cfg := takt.Config{SavedTick: takt.Tick{Index: 77}}
		loop := newLoop(t, cfg)
		if id == 0 {
			wantDisconnected(t, p.playAmongPeers(cutShort(ctx, t, 7*time.Second), loop, id))
			time.Sleep(3 * time.Second)
		} else {
			timedOut(t, p.playAmongPeers(cutShort(ctx, t, 6*time.Second), loop, id))
			loop = newLoop(t, cfg)
		}
		timedOut(t, p.playAmongPeers(ctx, loop, id))
		p.shown.movesBy(t, 1, 0.05)
	})
}

func TestPlayAmongPeersUntilOneVanishes(t *testing.T) {
	for _, pacing := range []takt.Pacing{takt.Config{}.Pacing, takt.PaceServer} {
		amongPeers(t, 2, 14*time.Second, func(ctx context.Context, t *testing.T, p *peer, id int) {
			if loop := newLoop(t, takt.Config{Pacing: pacing}); id == 0 {
				wantDisconnected(t, p.playAmongPeers(ctx, loop, id))
			} else {
				timedOut(t, p.playAmongPeers(cutShort(ctx, t, 3*time.Second), loop, id))
			}
		})
	}
}

func wantOneResult(t *testing.T, results []*Round, peers int) {
	t.Helper()
	results = slices.DeleteFunc(slices.Clone(results), func(r *Round) bool { return r == nil })
	simtest.Equal(t, "peers with a result", len(results), peers)
	for _, result := range results {
		simtest.Equal(t, "the result", *result, *results[0])
	}
}

func TestEndARoundAndQuitTheNextThroughOutages(t *testing.T) {
	var results [2][5]*Round
	amongPeers(t, 5, time.Minute, func(ctx context.Context, t *testing.T, p *peer, id int) {
		loop, downAt := newLoop(t, takt.Config{}), time.Now().Add(6*time.Second)
		if send := p.sendTo; id == 1 {
			p.sendTo = func(to int, packet netsync.Packet[byte]) {
				if down := time.Since(downAt); down < 0 || down > time.Second {
					send(to, packet)
				}
			}
		}
		var err error
		results[0][id], err = p.playARound(ctx, loop, id)
		simtest.Must(t, err)

		var want error
		if id == 1 {
			downAt = time.Now().Add(4 * time.Second)
			p.quitAt, want = downAt, netsync.ErrLeft
		}
		began := time.Now()
		if results[1][id], err = p.playARound(ctx, loop, id); !errors.Is(err, want) || time.Since(began) > 10*time.Second {
			t.Errorf("peer %d ended with %v after %v; want %v, with no wait for a timeout", id, err, time.Since(began), want)
		}
	})
	wantOneResult(t, results[0][:], 5)
	wantOneResult(t, results[1][:], 4)
}

func TestPlayRoundsWhileOneVanishes(t *testing.T) {
	var results [2][5]*Round
	amongPeers(t, 5, time.Minute, func(ctx context.Context, t *testing.T, p *peer, id int) {
		loop := newLoop(t, takt.Config{})
		for round := range results {
			if send, goneAt := p.sendTo, time.Now().Add(3*time.Second); id == 2 && round == 1 {
				p.sendTo = func(to int, packet netsync.Packet[byte]) {
					if time.Now().Before(goneAt) {
						send(to, packet)
					}
				}
				_, err := p.playARound(ctx, loop, id)
				wantDisconnected(t, err)
				return
			}
			var err error
			results[round][id], err = p.playARound(ctx, loop, id)
			simtest.Must(t, err)
		}
		simtest.Equal(t, "the player who was waited for", p.awaited, 2)
	})
	wantOneResult(t, results[0][:], 5)
	wantOneResult(t, results[1][:], 4)
	simtest.Equal(t, "who has gone", results[1][0].Gone, [3]bool{2: true})
}

func TestWatchPeersWhoChangeTheirDelay(t *testing.T) {
	amongPeers(t, 6, 20*time.Second, func(ctx context.Context, t *testing.T, p *peer, id int) {
		if id > 3 {
			return
		}
		time.Sleep(time.Duration(id) * time.Second)
		var sentUpTo int64
		send := p.sendTo
		p.sendTo = func(to int, packet netsync.Packet[byte]) {
			if to < 2 {
				sentUpTo = max(sentUpTo, packet.FirstInput+int64(len(packet.Inputs))-1)
			}
			send(to, packet)
		}
		loop := newLoop(t, takt.Config{})
		result, err := p.playOrWatch(ctx, loop, id)
		timedOut(t, err)
		simtest.Equal(t, "the result of a game with no Over", result, nil)
		if id < 2 {
			simtest.Equal(t, "the delay", sentUpTo-loop.Latest().LastTick, 3)
		}
		p.shown.movesBy(t, 1, 0.06)
	})
}
