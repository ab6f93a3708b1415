package netsync_test

import (
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

// A player walks, and the server once pushes them. Both ends share a simulated clock and a link with 5% loss.
func ExamplePrediction() {
	sim := clock.NewSim(clock.SimConfig{})
	link, _ := simlink.New(sim, 1, simlink.Config{Delay: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})
	server, _ := takt.NewStepper(takt.Config{})
	client, _ := takt.NewStepper(takt.Config{})
	inputs, _ := netsync.NewInputs[int](128)
	step := func(x *int, _ takt.Tick, move int) { *x += move }

	var served takt.Frame
	var game *netsync.Prediction[int, int]
	game, err := netsync.NewPrediction(client, netsync.PredictionConfig[int, int]{
		Step:  step,
		Input: func(tick takt.Tick) int { return int(tick.Index % 3) },
		Send:  func(batch netsync.Batch[int]) { link.Send(func() { inputs.PutBatch(batch) }) },
		Ping: func(sent time.Duration) {
			link.Send(func() {
				reading := netsync.Read(served, sim.Now())
				link.Send(func() { _ = game.Add(netsync.Sample{Sent: sent, Received: sim.Now(), Server: reading}) })
			})
		},
		Corrected: func(was, now *int) { fmt.Println("corrected by", *now-*was) },
	})
	if err != nil {
		log.Fatal(err)
	}

	for x := 0; sim.Now() < 10*time.Second; sim.Advance(time.Second / 60) {
		served = server.Advance(sim.Now())
		for tick := range served.Ticks() {
			move, _ := inputs.Take(tick.Index)
			step(&x, tick, move)
			if tick.Index == 300 {
				x += 50
			}
			state, ack := x, inputs.Ack()
			link.Send(func() { _ = game.Correct(tick.Index, state, ack) })
		}
		if _, err := game.Advance(client.Advance(sim.Now())); err != nil {
			log.Fatal(err)
		}
	}
	// Output: corrected by 50
}

// The first batch is lost, so the second repeats its input. The third no longer needs to.
func ExampleSender() {
	game, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
	client, _ := netsync.New(game, netsync.Config{})
	sender, err := netsync.NewSender[string](client, 0)
	if err != nil {
		log.Fatal(err)
	}
	inputs, _ := netsync.NewInputs[string](128) // on the server

	game.Advance(0)
	for i, move := range []string{"left", "jump", "right"} {
		frame := game.Advance(time.Duration(i+1) * 20 * time.Millisecond)
		sender.Put(frame.LastTick, move) // in a game, add the Offset from client.Steer
		batch, _ := sender.Next(frame)
		fmt.Println("from tick", batch.First, batch.Inputs)
		if i > 0 {
			inputs.PutBatch(batch)
			_ = sender.Acknowledge(inputs.Ack())
		}
	}
	// Output:
	// from tick 1 [left]
	// from tick 1 [left jump]
	// from tick 3 [right]
}

// Two peers on a link with 5% loss. One has a bug, and the other names the tick at which it shows.
func ExampleRollback() {
	sim := clock.NewSim(clock.SimConfig{})
	link, _ := simlink.New(sim, 1, simlink.Config{Delay: 40 * time.Millisecond, Loss: 0.05})
	var steppers [2]*takt.Stepper
	var games [2]*netsync.Rollback[int, int]
	for player := range games {
		steppers[player], _ = takt.NewStepper(takt.Config{})
		game, err := netsync.NewRollback(steppers[player], netsync.RollbackConfig[int, int]{
			Players: 2, Player: player, Delay: 2, Predict: 8,
			Input: func(tick takt.Tick) int { return int(tick.Index % 5) },
			Step: func(score *int, tick takt.Tick, moves []int) {
				*score += moves[0] + moves[1]
				if tick.Index == 200 {
					*score += player // the bug
				}
			},
			Send: func(to int, packet netsync.Packet[int]) {
				link.Send(func() { _ = games[to].Receive(player, packet, sim.Now()) })
			},
			Checksum: func(score *int, _ takt.Tick) uint64 { return uint64(*score) },
		})
		if err != nil {
			log.Fatal(err)
		}
		games[player] = game
	}

	for ; sim.Now() < 10*time.Second; sim.Advance(time.Second / 60) {
		_, _ = games[1].Advance(steppers[1].Advance(sim.Now()))
		if _, err := games[0].Advance(steppers[0].Advance(sim.Now())); err != nil {
			fmt.Println(err)
			break
		}
	}
	// Output: netsync: player 1's state differs from this one's after tick 200
}
