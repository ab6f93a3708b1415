package netsync_test

import (
	"fmt"
	"log"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

// A client joins a server that is 5,000 ticks into its game and 40 ms away.
func Example() {
	const oneWay = 40 * time.Millisecond
	server, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(50), SavedTick: takt.Tick{Index: 5000}})
	game, _ := takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
	client, err := netsync.New(game, netsync.Config{})
	if err != nil {
		log.Fatal(err)
	}

	for now := time.Duration(0); now <= time.Second; now += 20 * time.Millisecond {
		// The answer to an earlier ping arrives.
		if answered := now - oneWay; answered >= 0 && now%(100*time.Millisecond) == oneWay {
			reading := netsync.Read(server.Advance(answered), answered)
			if err := client.Add(netsync.Sample{Sent: answered - oneWay, Received: now, Server: reading}); err != nil {
				log.Print(err)
			}
		}

		frame := game.Advance(now)
		status, err := client.Steer(frame)
		if err != nil {
			log.Fatal(err)
		}
		if status.Jumped {
			fmt.Printf("the server is at tick %.0f, %v there and back\n", status.ServerTick, status.RoundTrip)
			for tick := range frame.Ticks() {
				fmt.Printf("local tick %d sends the input for tick %d\n", tick.Index, tick.Index+status.Offset)
			}
		}
	}
	// Output:
	// the server is at tick 5017, 80ms there and back
	// local tick 17 sends the input for tick 5020
}

// A 60 Hz server sends every third tick. Its player moves 2 units a tick.
// After ten seconds, the server starts again from a checkpoint that is a second old.
func ExampleSnapshots() {
	rate := takt.Hz(60)
	positions, err := netsync.NewSnapshots[float64](netsync.ViewConfig{TickRate: rate})
	if err != nil {
		log.Fatal(err)
	}

	for frame := int64(1); frame <= 600; frame++ {
		now, epoch, tick := rate.Duration(frame), uint64(1), frame
		if frame == 600 {
			epoch, tick = 2, frame-60
		}
		if tick%3 == 0 { // a snapshot arrives
			positions.Add(epoch, tick, 2*float64(tick), now)
		}
		from, to, fraction, ok := positions.At(now)
		if ok && frame > 597 {
			fmt.Printf("draw it at %.0f\n", from+(to-from)*fraction)
		}
	}
	// Output:
	// draw it at 1192
	// draw it at 1194
	// draw it at 1080
}

// A game that keeps the states itself asks only which tick to draw.
func ExampleView() {
	rate := takt.Hz(60)
	view, err := netsync.NewView(netsync.ViewConfig{TickRate: rate})
	if err != nil {
		log.Fatal(err)
	}

	var drawn float64
	for tick := int64(1); tick <= 600; tick++ {
		now := rate.Duration(tick)
		if tick%3 == 0 { // a snapshot arrives
			view.Add(tick, now)
		}
		drawn = view.At(now)
	}
	fmt.Printf("the newest tick is %d; draw %.0f\n", view.Status().Newest, drawn)
	// Output: the newest tick is 600; draw 598
}

func ExampleInputs() {
	inputs, err := netsync.NewInputs[string](120)
	if err != nil {
		log.Fatal(err)
	}
	inputs.Put(1, "left")
	inputs.Put(3, "right")
	inputs.Put(3, "right") // each packet repeats the last few
	for tick := int64(1); tick <= 3; tick++ {
		input, came := inputs.Take(tick)
		fmt.Println(tick, input, came)
	}
	fmt.Printf("%+v\n", inputs.Stats())
	// Output:
	// 1 left true
	// 2 left false
	// 3 right true
	// {InTime:2 Late:0 Duplicate:1 Absurd:0 Missing:1}
}

// Two peers start 100 ms apart, and meet in the middle.
func ExamplePeers() {
	var games [2]*takt.Stepper
	var peers [2]*netsync.Peers
	var frames [2]takt.Frame
	for i := range games {
		games[i], _ = takt.NewStepper(takt.Config{TickRate: takt.Hz(50)})
		games[i].Advance(time.Duration(i) * 100 * time.Millisecond)
		peers[i], _ = netsync.NewPeers(games[i])
	}
	for now := 100 * time.Millisecond; now <= 10*time.Second+10*time.Millisecond; now += 10 * time.Millisecond {
		for i := range games {
			frames[i] = games[i].Advance(now)
			if _, err := peers[i].Steer(frames[i]); err != nil {
				log.Fatal(err)
			}
		}
		for i := 0; i < 2 && now%(100*time.Millisecond) == 0; i++ { // a ping, on a link with no delay
			other := 1 - i
			_ = peers[i].Add(other, netsync.Sample{Sent: now, Received: now, Server: netsync.Read(frames[other], now)})
		}
	}
	fmt.Printf("%.0f %.0f\n", float64(frames[0].LastTick)+frames[0].Alpha, float64(frames[1].LastTick)+frames[1].Alpha)
	// Output: 498 498
}
