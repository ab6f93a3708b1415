// Command xpresent measures input lag in a real window. It shows its frames through the X server's
// Present extension, and tells the loop when each reached the screen.
//
//	go run ./examples/xpresent              # takt's recipe for a game with its own window
//	go run ./examples/xpresent -full-queue  # the same game, paced only by its swap
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

func main() {
	g := game{display: os.Getenv("DISPLAY")}
	flag.BoolVar(&g.fullQueue, "full-queue", false, "run under PaceHost, which keeps the queue of frames full")
	flag.Float64Var(&g.hz, "hz", 60, "the display's refresh rate")
	flag.DurationVar(&g.duration, "duration", 30*time.Second, "how long to run; the first half, up to 10 s, is a warm-up")
	flag.Parse()
	log.SetFlags(0)

	figures, err := g.play(context.Background())
	if err != nil {
		log.Fatal("xpresent: ", err)
	}
	fmt.Printf("frame start to screen  %5.1f ms\n", 1000*figures.Lead.Seconds())
	fmt.Printf("press to screen        %5.1f ms\n", 1000*figures.Latency.Seconds())
	fmt.Printf("missed refreshes       %5.2f%%\n", 100*figures.Missed)
}
