package recipes

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

const oneWay = 40 * ms

// Input is what a player does in one tick.
type Input struct {
	Push  float64
	Fire  bool
	Drawn float64
}

// Ball is the part of the world that a player's own input moves.
type Ball struct{ X float64 }

func (b *Ball) Step(_ takt.Tick, input Input) { b.X += input.Push }

func (b Ball) Blend(to Ball, fraction float64) Ball { return Ball{b.X + (to.X-b.X)*fraction} }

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
	game, err := netsync.NewPrediction(loop, netsync.PredictionConfig[Ball, Input]{
		Step: (*Ball).Step, Blend: Ball.Blend, Input: readInput, Send: net.sendBatch, Ping: net.sendPing,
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
		if ball, ok := game.Shown(); ok {
			draw(ball.X)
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
			input, _ := inputs.Take(tick.Index) // if none came, it is a guess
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

// Pad is an input that says how it is guessed.
type Pad struct{ Crouch, Jump bool }

func (last Pad) Guess() Pad {
	last.Jump = false // it lasts for one tick; all the rest is held
	return last
}

func TestGuess(t *testing.T) {
	inputs, err := netsync.NewInputs[Pad](128)
	simtest.Must(t, err)
	inputs.Put(1, Pad{Crouch: true, Jump: true})
	guess, _ := inputs.Take(2)
	simtest.Equal(t, "the guess", guess, Pad{Crouch: true})
}

func TestPredictOutlastsARestartAndThenVanishes(t *testing.T) {
	runFor(t, 12*time.Second, func(ctx context.Context, t *testing.T) {
		var first, second Ball
		var shown picture
		var served atomic.Pointer[transport]
		net := newTransport(t)
		net.onPing(func(sent time.Duration) { served.Load().ready.Wait(); served.Load().ping(sent) })
		net.onBatch(func(b netsync.Batch[Input]) { served.Load().ready.Wait(); served.Load().batch(b) })
		// start runs a server on a transport of its own, which passes its packets on to the client's.
		start := func(length time.Duration, ball *Ball, tick int64) {
			own := newTransport(t)
			own.onPong(func(p Pong) { net.ready.Wait(); net.pong(p) })
			own.onUpdate(func(u Update) { net.ready.Wait(); net.update(u) })
			served.Store(own)
			ctx, cancel := context.WithTimeout(ctx, length)
			defer cancel()
			loop := newLoop(t, takt.Config{Pacing: takt.PaceServer, SavedTick: takt.Tick{Index: tick}})
			timedOut(t, serve(ctx, loop, own, ball, func(takt.Tick) {}))
		}
		var playing sync.WaitGroup
		playing.Go(func() {
			time.Sleep(ms)
			ctx, cancel := context.WithTimeout(ctx, 7*time.Second)
			defer cancel()
			timedOut(t, predict(ctx, newLoop(t, takt.Config{}), net, func(takt.Tick) Input { return Input{Push: 1} }, shown.draw))
		})
		start(3*time.Second, &first, 5000)
		start(9*time.Second, &second, 0)
		playing.Wait()
		time.Sleep(time.Second) // for the last packets
		simtest.Near(t, "the last picture", shown[len(shown)-1], 3.5*60, 30)
		simtest.Near(t, "the walk after the player vanished", second.X-shown[len(shown)-1], 60, 3)
	})
}
