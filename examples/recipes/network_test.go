package recipes

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

const oneWay = 40 * ms

// Snapshot is what a server sends.
type Snapshot struct {
	Tick  int64
	World World
}

func drawOtherPlayers(ctx context.Context, loop *takt.Loop, onSnapshot func(func(Snapshot)), draw func(float64)) error {
	view, err := netsync.NewView(netsync.ViewConfig{TickRate: takt.Hz(64)}) // the server's rate
	if err != nil {
		return err
	}
	worlds, err := history.New[World](128)
	if err != nil {
		return err
	}
	onSnapshot(func(s Snapshot) { // on any goroutine
		view.Add(s.Tick, loop.Now())
		if s.Tick <= view.Status().Newest { // keep it only if the view believed its tick
			worlds.Put(s.Tick, s.World)
		}
	})
	for frame := range loop.Frames(ctx) {
		drawn := view.At(frame.Stamp) // a server's tick, such as 1041.25
		if from, to, fraction, ok := worlds.AtTick(drawn); ok {
			draw(from.X + (to.X-from.X)*fraction)
		}
	}
	return loop.Err()
}

func TestDrawOtherPlayers(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		onSnapshot := func(arrive func(Snapshot)) {
			for tick := range int64(600) {
				sent, jitter := takt.Hz(64).Duration(tick), time.Duration(tick*7%20)*ms
				time.AfterFunc(sent+oneWay+jitter, func() { arrive(Snapshot{tick, World{X: float64(tick)}}) })
			}
		}
		timedOut(t, drawOtherPlayers(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(128)}), onSnapshot, shown.draw))
		shown = shown[:1000] // the snapshots end before the context
		shown.movesBy(t, 0.5, 0.026)
	})
}

// Pong answers a ping.
type Pong struct {
	Sent    time.Duration
	Reading netsync.Reading
}

// Input is what a player does in one tick.
type Input struct {
	Fire  bool
	Drawn float64
}

func answer(loop *takt.Loop, sent time.Duration) Pong {
	return Pong{Sent: sent, Reading: netsync.Read(loop.Latest(), loop.Now())} // in a fleet: loop.Reading()
}

func sendInputJustInTime(ctx context.Context, loop *takt.Loop, onPong func(func(Pong) error), discardPredictions func(), sendInput func(int64)) error {
	client, err := netsync.New(loop, netsync.Config{})
	if err != nil {
		return err
	}
	onPong(func(p Pong) error { // on any goroutine
		return client.Add(netsync.Sample{Sent: p.Sent, Received: loop.Now(), Server: p.Reading})
	})
	for frame := range loop.Frames(ctx) {
		status, err := client.Steer(frame)
		if err != nil {
			return err
		}
		if status.Jumped {
			discardPredictions()
		}
		for tick := range frame.Ticks() {
			if status.Synced {
				sendInput(tick.Index + status.Offset) // the server's number for this tick
			}
		}
	}
	return loop.Err()
}

// arena stands for the reader's server, with one player.
type arena struct {
	world  World
	inputs *netsync.Inputs[Input]
	sent   *history.Buffer[World]
	aimed  float64 // where the last shot found its target
}

func (a *arena) shootAt(x float64) { a.aimed = x }

func (a *arena) step(tick takt.Tick) {
	a.world.Step(tick.Delta)
	input, came := a.inputs.Take(tick.Index) // if none came, it is the last one again
	if came && input.Fire {
		if from, to, fraction, ok := a.sent.Rewind(input.Drawn, 20); ok { // at most 20 ticks back
			a.shootAt(from.X + (to.X-from.X)*fraction)
		}
	}
	a.sent.Put(tick.Index, a.world) // only in ticks whose snapshot you send
}

func TestSendInputJustInTimeAndRewind(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		const joinedAt = 5000
		server := newLoop(t, takt.Config{Pacing: takt.PaceServer, SavedTick: takt.Tick{Index: joinedAt}})
		inputs, err := netsync.NewInputs[Input](128)
		simtest.Must(t, err)
		sent, err := history.New[World](64)
		simtest.Must(t, err)
		a := arena{world: World{X: joinedAt}, inputs: inputs, sent: sent}
		var serving sync.WaitGroup
		serving.Go(func() {
			for frame := range server.Frames(ctx) {
				for tick := range frame.Ticks() {
					a.step(tick)
				}
			}
		})

		client, jumps := newLoop(t, takt.Config{}), 0
		onPong := func(arrive func(Pong) error) {
			serving.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(100*ms - 2*oneWay) {
					sent := client.Now()
					time.Sleep(oneWay)
					pong := answer(server, sent)
					time.Sleep(oneWay)
					simtest.Must(t, arrive(pong))
				}
			})
		}
		timedOut(t, sendInputJustInTime(ctx, client, onPong, func() { jumps++ }, func(tick int64) {
			time.AfterFunc(oneWay, func() { inputs.Put(tick, Input{Fire: tick == 5500, Drawn: 5490.25}) })
		}))
		serving.Wait()
		simtest.Equal(t, "jumps", jumps, 1)
		simtest.Equal(t, "late inputs", inputs.Stats().Late, 0)
		simtest.Equal(t, "where the shot found its target", a.aimed, 5490.25)
	})
}

const inputDelay = 6 // ticks

// peer stands for the reader's game of two players.
type peer struct {
	loop   *takt.Loop
	peers  *netsync.Peers
	inputs [2]*netsync.Inputs[byte]
	send   func(tick int64) // to both players' queues
	world  World
}

func (p *peer) step(own, other byte) { p.world.Apply([]byte{own, other}) }

func (p *peer) playInLockstep(ctx context.Context) error {
	p.loop.SetTickLimit(0)
	for frame := range p.loop.Frames(ctx) {
		if _, err := p.peers.Steer(frame); err != nil {
			return err
		}
		for tick := range frame.Ticks() {
			p.send(tick.Index + inputDelay) // Put it in your own queue too
			first, _ := p.inputs[0].Take(tick.Index)
			second, _ := p.inputs[1].Take(tick.Index)
			p.step(first, second)
		}
		p.loop.SetTickLimit(min(p.inputs[0].Confirmed(), p.inputs[1].Confirmed()))
	}
	return p.loop.Err()
}

func TestPlayInLockstep(t *testing.T) {
	runFor(t, 5*time.Second, func(ctx context.Context, t *testing.T) {
		const lastSent = 200
		var both [2]peer
		for id := range both {
			p := &both[id]
			var err error
			p.loop = newLoop(t, takt.Config{})
			p.peers, err = netsync.NewPeers(p.loop)
			simtest.Must(t, err)
			for i := range p.inputs {
				p.inputs[i], err = netsync.NewInputs[byte](128)
				simtest.Must(t, err)
				for tick := range int64(inputDelay) {
					p.inputs[i].Put(tick+1, 0)
				}
			}
			p.send = func(tick int64) {
				if input := byte(tick) + byte(id); tick <= lastSent {
					p.inputs[id].Put(tick, input)
					time.AfterFunc(oneWay, func() { both[1-id].inputs[id].Put(tick, input) })
				}
			}
		}
		var playing sync.WaitGroup
		for id := range both {
			playing.Go(func() {
				time.Sleep(time.Duration(id) * 500 * ms)
				timedOut(t, both[id].playInLockstep(ctx))
			})
		}
		playing.Wait()
		simtest.Equal(t, "the last tick", both[0].loop.Latest().LastTick, lastSent)
		simtest.Equal(t, "the second peer's world", both[1].world, both[0].world)
	})
}
