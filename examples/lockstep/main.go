// Lockstep plays one game on three peers with no server, over a link that
// delays and loses packets, and checks that they all reach the same state.
// It shows a state that needs a Copy function, because the state has timers.
// For a game over real sockets, see docs/recipes/peers.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

const maxPredict = 60

func main() {
	log.SetFlags(0)
	predict := flag.Int("predict", 6, "ticks that a peer may run on guessed inputs; 0 is plain lockstep")
	length := flag.Duration("length", 5*time.Second, "how long to play")
	flag.Parse()
	if err := checkFlags(*predict, *length, flag.Args()); err != nil {
		log.Println("lockstep:", err)
		os.Exit(2)
	}

	out := log.New(os.Stdout, "", 0)
	peers, err := play(*predict, *length, out)
	if err != nil {
		log.Fatalln("lockstep:", err)
	}
	printChecksums(peers, out)
}

func checkFlags(predict int, length time.Duration, args []string) error {
	switch {
	case predict < 0 || predict > maxPredict:
		return fmt.Errorf("-predict must be from 0 to %d ticks, not %d", maxPredict, predict)
	case length < time.Second:
		return fmt.Errorf("-length must be at least 1s, not %v", length)
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q: see -help for the flags", args[0])
	}
	return nil
}
