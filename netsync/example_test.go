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
