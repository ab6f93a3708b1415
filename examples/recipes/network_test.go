package recipes

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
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

// Input is what a player does in one tick.
type Input struct {
	Push  float64
	Fire  bool
	Drawn float64
}

// Ball is the part of the world that a player's own input moves.
type Ball struct{ X float64 }

func (b *Ball) Step(_ takt.Tick, input Input) { b.X += input.Push }

// Pong answers a ping.
type Pong struct {
	Sent    time.Duration
	Reading netsync.Reading
}

// Update is what a server sends to a player who predicts.
type Update struct {
	Tick int64
	Ball Ball
	Ack  netsync.Ack
}

// transport stands for the reader's. Each on function sets what is called when such a packet arrives.
type transport struct {
	link   *simlink.Link
	ready  sync.WaitGroup // until both ends have set their functions
	ping   func(time.Duration)
	pong   func(Pong)
	batch  func(netsync.Batch[Input])
	update func(Update)
}

func newTransport(t *testing.T) *transport {
	link, err := simlink.New(nil, 1, simlink.Config{Delay: oneWay, Jitter: 20 * ms, Loss: 0.05})
	simtest.Must(t, err)
	n := &transport{link: link}
	n.ready.Add(4)
	return n
}

func (n *transport) send(arrive func()) { n.link.Send(func() { n.ready.Wait(); arrive() }) }

func (n *transport) onPing(f func(time.Duration))         { n.ping = f; n.ready.Done() }
func (n *transport) onPong(f func(Pong))                  { n.pong = f; n.ready.Done() }
func (n *transport) onBatch(f func(netsync.Batch[Input])) { n.batch = f; n.ready.Done() }
func (n *transport) onUpdate(f func(Update))              { n.update = f; n.ready.Done() }
func (n *transport) sendPing(sent time.Duration)          { n.send(func() { n.ping(sent) }) }
func (n *transport) sendPong(p Pong)                      { n.send(func() { n.pong(p) }) }
func (n *transport) sendBatch(batch netsync.Batch[Input]) { n.send(func() { n.batch(batch) }) }
func (n *transport) sendUpdate(u Update)                  { n.send(func() { n.update(u) }) }

func predict(ctx context.Context, loop *takt.Loop, net *transport, readInput func(takt.Tick) Input, draw func(float64)) error {
	var slip float64 // what corrections have moved the ball by, still to be faded
	game, err := netsync.NewPrediction(loop, netsync.PredictionConfig[Ball, Input]{
		Step: (*Ball).Step, Input: readInput, Send: net.sendBatch, Ping: net.sendPing,
		Corrected: func(was, now *Ball) { slip += was.X - now.X },
	})
	if err != nil {
		return err
	}
	// On any goroutine. An error means a packet that was out of range, and changed nothing.
	net.onPong(func(p Pong) { _ = game.Add(netsync.Sample{Sent: p.Sent, Received: loop.Now(), Server: p.Reading}) })
	net.onUpdate(func(u Update) { _ = game.Correct(u.Tick, u.Ball, u.Ack) })
	for frame := range loop.Frames(ctx) {
		if _, err := game.Advance(frame); err != nil {
			return err
		}
		slip *= math.Exp(-10 * frame.Delta.Seconds())
		if from, to, ok := game.States(); ok {
			draw(from.X + (to.X-from.X)*frame.Alpha + slip)
		}
	}
	return loop.Err()
}

func serve(ctx context.Context, loop *takt.Loop, net *transport, ball *Ball, collide func(takt.Tick)) error {
	inputs, err := netsync.NewInputs[Input](128) // one for each player
	if err != nil {
		return err
	}
	net.onBatch(inputs.PutBatch)
	net.onPing(func(sent time.Duration) {
		net.sendPong(Pong{sent, netsync.Read(loop.Latest(), loop.Now())}) // in a fleet: loop.Reading()
	})
	for frame := range loop.Frames(ctx) {
		for tick := range frame.Ticks() {
			input, _ := inputs.Take(tick.Index) // if none came, it is the last one again
			ball.Step(tick, input)
			collide(tick) // whatever the client cannot foresee
			net.sendUpdate(Update{tick.Index, *ball, inputs.Ack()})
		}
	}
	return loop.Err()
}

// against runs a client against a server that knocks the ball on by 6, once.
func against(ctx context.Context, t *testing.T, client func(*takt.Loop, *transport) error) (ball Ball) {
	net := newTransport(t)
	var serving sync.WaitGroup
	serving.Go(func() {
		loop := newLoop(t, takt.Config{Pacing: takt.PaceServer, SavedTick: takt.Tick{Index: 5000}})
		timedOut(t, serve(ctx, loop, net, &ball, func(tick takt.Tick) {
			if tick.Index == 5300 {
				ball.X += 6
			}
		}))
	})
	timedOut(t, client(newLoop(t, takt.Config{}), net))
	serving.Wait()
	time.Sleep(time.Second) // for the last packets
	return ball
}

func TestPredict(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		ball := against(ctx, t, func(loop *takt.Loop, net *transport) error {
			return predict(ctx, loop, net, func(takt.Tick) Input { return Input{Push: 1} }, shown.draw)
		})
		for i := 60; i < len(shown); i++ { // the knock is spread over many frames
			simtest.Near(t, "a step of the picture", shown[i]-shown[i-1], 1.45, 0.55)
		}
		shown.movesBy(t, 1, 0.05)
		simtest.Near(t, "the picture's lead on the server", shown[len(shown)-1]-ball.X, 7, 2)
	})
}

func sendInput(ctx context.Context, loop *takt.Loop, net *transport, readInput func() Input) error {
	client, err := netsync.New(loop, netsync.Config{})
	if err != nil {
		return err
	}
	sender, err := netsync.NewSender[Input](client, 0)
	if err != nil {
		return err
	}
	net.onPong(func(p Pong) { _ = client.Add(netsync.Sample{Sent: p.Sent, Received: loop.Now(), Server: p.Reading}) })
	net.onUpdate(func(u Update) { _ = sender.Acknowledge(u.Ack) })
	for frame := range loop.Frames(ctx) {
		status, err := client.Steer(frame)
		if err != nil {
			return err
		}
		if status.Ping {
			net.sendPing(frame.Stamp)
		}
		for tick := range frame.Ticks() {
			if status.Synced {
				sender.Put(tick.Index+status.Offset, readInput()) // the server's number for this tick
			}
		}
		if batch, ok := sender.Next(frame); ok {
			net.sendBatch(batch)
		}
	}
	return loop.Err()
}

func TestSendInput(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		var made float64
		ball := against(ctx, t, func(loop *takt.Loop, net *transport) error {
			return sendInput(ctx, loop, net, func() (input Input) {
				made++
				if made <= 400 {
					input.Push = made
				}
				return input
			})
		})
		simtest.Equal(t, "the sum of the pushes, and the knock", ball.X, 400*401/2+6)
	})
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

func TestJudgeAShot(t *testing.T) {
	inputs, err := netsync.NewInputs[Input](128)
	simtest.Must(t, err)
	sent, err := history.New[World](64)
	simtest.Must(t, err)
	a := arena{inputs: inputs, sent: sent}
	inputs.Put(50, Input{Fire: true, Drawn: 40.25})
	for index := range int64(100) {
		a.step(takt.Tick{Index: index + 1})
	}
	simtest.Equal(t, "where the shot found its target", a.aimed, 40.25)
}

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
