package recipes

import (
	"context"
	"encoding/json"
	"log"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

const oneWay = 40 * ms

// Input is what a player does in one tick.
type Input struct {
	Push  float64
	Fire  bool
	Drawn float64 // the tick that was on the screen, for judging a shot
}

// Ball is the part of the world that a player's own input moves.
type Ball struct{ X float64 }

// Step runs one tick. The server and the client both call it.
func (b *Ball) Step(_ takt.Tick, input Input) { b.X += input.Push }

// Blend returns the ball a fraction of the way to another.
func (b Ball) Blend(to Ball, fraction float64) Ball { return Ball{b.X + (to.X-b.X)*fraction} }

// Pong is the server's answer to a ping.
type Pong struct {
	Sent    time.Duration   // copied from the ping
	Reading netsync.Reading // where the server's game was when the ping arrived
}

// Update is the server's state after a tick.
type Update struct {
	Tick int64
	Ball Ball
	Ack  netsync.Ack // which inputs have arrived
}

// ToServer is the client's end of your transport.
type ToServer interface {
	SendPing(sent time.Duration)
	SendBatch(netsync.Batch[Input])
	OnPong(func(Pong))
	OnUpdate(func(Update))
}

// ToClient is the server's end. There is one for each player.
type ToClient interface {
	SendPong(Pong)
	SendUpdate(Update)
	OnPing(func(sent time.Duration))
	OnBatch(func(netsync.Batch[Input]))
}

// transport is both ends of the reader's transport.
type transport struct {
	t      *testing.T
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
	n := &transport{t: t, link: link}
	n.ready.Add(4)
	return n
}

func (n *transport) OnPing(f func(time.Duration))         { n.ping = f; n.ready.Done() }
func (n *transport) OnPong(f func(Pong))                  { n.pong = f; n.ready.Done() }
func (n *transport) OnBatch(f func(netsync.Batch[Input])) { n.batch = f; n.ready.Done() }
func (n *transport) OnUpdate(f func(Update))              { n.update = f; n.ready.Done() }

func (n *transport) SendPing(sent time.Duration) { carry(n, sent, &n.ping) }
func (n *transport) SendPong(p Pong)             { carry(n, p, &n.pong) }
func (n *transport) SendUpdate(u Update)         { carry(n, u, &n.update) }

func (n *transport) SendBatch(batch netsync.Batch[Input]) { carry(n, batch, &n.batch) }

// carry sends a message as JSON, and gives it to the function that the other end has set by then.
func carry[M any](n *transport, message M, receive *func(M)) {
	data, err := json.Marshal(message)
	simtest.Must(n.t, err)
	n.link.Send(func() {
		var arrived M
		simtest.Must(n.t, json.Unmarshal(data, &arrived))
		n.ready.Wait()
		(*receive)(arrived)
	})
}

func predict(ctx context.Context, loop *takt.Loop, server ToServer, readInput func(takt.Tick) Input, draw func(float64)) error {
	game, err := netsync.NewPrediction(loop, netsync.PredictionConfig[Ball, Input]{
		Step: (*Ball).Step, Blend: Ball.Blend, Input: readInput,
		Send: server.SendBatch, Ping: server.SendPing,
	})
	if err != nil {
		return err
	}
	server.OnPong(func(p Pong) {
		if err := game.Add(netsync.Sample{Sent: p.Sent, Received: loop.Now(), Server: p.Reading}); err != nil {
			log.Print(err) // the message was out of range, and changed nothing
		}
	})
	server.OnUpdate(func(u Update) {
		if err := game.Correct(u.Tick, u.Ball, u.Ack); err != nil {
			log.Print(err)
		}
	})
	for frame := range loop.Frames(ctx) {
		if _, err := game.Advance(frame); err != nil { // it runs the frame's ticks
			return err
		}
		if ball, ok := game.Shown(); ok { // false until the first Update
			draw(ball.X)
		}
	}
	return loop.Err()
}

func serve(ctx context.Context, loop *takt.Loop, client ToClient, ball *Ball, collide func(takt.Tick)) error {
	inputs, err := netsync.NewInputs[Input](128) // it holds inputs that are up to 128 ticks early
	if err != nil {
		return err
	}
	client.OnBatch(inputs.PutBatch)
	client.OnPing(func(sent time.Duration) {
		client.SendPong(Pong{sent, netsync.Read(loop.Latest(), loop.Now())})
	})
	for frame := range loop.Frames(ctx) {
		for tick := range frame.Ticks() {
			input, _ := inputs.Take(tick.Index) // a guess, if the input has not arrived
			ball.Step(tick, input)
			collide(tick)
			client.SendUpdate(Update{tick.Index, *ball, inputs.Ack()})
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

func sendInput(ctx context.Context, loop *takt.Loop, server ToServer, readInput func(takt.Tick) Input) error {
	client, err := netsync.New(loop, netsync.Config{})
	if err != nil {
		return err
	}
	sender, err := netsync.NewSender[Input](client, 0)
	if err != nil {
		return err
	}
	server.OnPong(func(p Pong) {
		if err := client.Add(netsync.Sample{Sent: p.Sent, Received: loop.Now(), Server: p.Reading}); err != nil {
			log.Print(err)
		}
	})
	server.OnUpdate(func(u Update) {
		if err := sender.Acknowledge(u.Ack); err != nil {
			log.Print(err)
		}
	})
	for frame := range loop.Frames(ctx) {
		status, err := client.Steer(frame)
		if err != nil {
			return err
		}
		if status.Ping {
			server.SendPing(frame.Stamp)
		}
		for tick := range frame.Ticks() {
			if status.Synced {
				sender.Put(tick.Index+status.Offset, readInput(tick)) // the server's number for this tick
			}
		}
		if batch, ok := sender.Next(frame); ok {
			server.SendBatch(batch)
		}
	}
	return loop.Err()
}

func TestSendInput(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		var made float64
		ball := against(ctx, t, func(loop *takt.Loop, net *transport) error {
			return sendInput(ctx, loop, net, func(takt.Tick) (input Input) {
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

// Pad is an input with a button that is held, and one that is pressed for a single tick.
type Pad struct{ Crouch, Jump bool }

func (last Pad) Guess() Pad {
	last.Jump = false // go on crouching, but do not jump again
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
		net.OnPing(func(sent time.Duration) { served.Load().ready.Wait(); served.Load().ping(sent) })
		net.OnBatch(func(b netsync.Batch[Input]) { served.Load().ready.Wait(); served.Load().batch(b) })
		// start runs a server on a transport of its own, which passes its packets on to the client's.
		start := func(length time.Duration, ball *Ball, tick int64) {
			own := newTransport(t)
			own.OnPong(func(p Pong) { net.ready.Wait(); net.pong(p) })
			own.OnUpdate(func(u Update) { net.ready.Wait(); net.update(u) })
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

func stopSteering(loop *takt.Loop) error {
	return loop.RampScale(netsync.ScaleName, 1, 0)
}

func TestStopSteering(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		loop := newLoop(t, takt.Config{})
		simtest.Must(t, loop.RampScale(netsync.ScaleName, 1.05, 0))
		simtest.Must(t, stopSteering(loop))
		for frame := range loop.Frames(ctx) {
			simtest.Equal(t, "the scale", frame.Scale, 1)
		}
	})
}

func startAnEpoch(inputs *netsync.Inputs[Input], epoch uint64) {
	inputs.SetEpoch(epoch) // for each player, before the first Take
}

func TestAnAckCarriesTheEpoch(t *testing.T) {
	inputs, err := netsync.NewInputs[Input](128)
	simtest.Must(t, err)
	startAnEpoch(inputs, 7)
	simtest.Equal(t, "the epoch", inputs.Ack().Epoch, 7)
}

func sendOnABadLink(inputs *netsync.Inputs[Input], batch netsync.Batch[Input]) error {
	sim := clock.NewSim(clock.SimConfig{})
	link, err := simlink.New(sim, 1, simlink.Config{ // 1 is the seed
		Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05,
	})
	if err != nil {
		return err
	}
	link.Send(func() { inputs.PutBatch(batch) })
	sim.Advance(100 * time.Millisecond) // the batch arrives during this call, unless it is lost
	return nil
}

func TestSendOnABadLink(t *testing.T) {
	inputs, err := netsync.NewInputs[Input](128)
	simtest.Must(t, err)
	simtest.Must(t, sendOnABadLink(inputs, netsync.Batch[Input]{Run: 1, First: 1, Inputs: []Input{{Push: 3}}}))
	input, _ := inputs.Take(1)
	simtest.Equal(t, "the input", input.Push, 3)
}
