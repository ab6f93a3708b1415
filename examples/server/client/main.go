// Command client plays in one match of the example server, as a bot that strafes and
// aims exactly at what it draws. Start two, so that each has a target.
//
//	cd examples/server && go run ./client -match 7 -picture
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
)

func main() {
	servers := flag.String("server", "127.0.0.1:7777", "UDP addresses of any of the servers, with commas between")
	match := flag.Uint64("match", 0, "the number of the match to join or start")
	picture := flag.Bool("picture", false, "draw the arena, in place of a status line each second")
	flag.Parse()
	log.SetFlags(0)
	if *match > math.MaxUint32 {
		log.Fatalf("-match is %d; want at most %d", *match, uint32(math.MaxUint32))
	}
	if err := run(strings.Split(*servers, ","), uint32(*match), *picture); errors.Is(err, errOver) {
		fmt.Println(err)
	} else if err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(servers []string, match uint32, picture bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	loop, err := takt.New(takt.Config{TickRate: takt.Hz(arena.TickHz)})
	if err != nil {
		return err
	}
	defer loop.Close()
	g, err := newGame(servers, match, loop)
	if err != nil {
		return err
	}
	for frame := range loop.Frames(ctx) {
		s, ok, err := g.play(frame)
		switch {
		case err != nil:
			return err
		case ok && picture && frame.Index%2 == 0:
			fmt.Print(clearScreen, s.picture(), s.statusLine())
		case ok && !picture && frame.Index%arena.TickHz == 0:
			fmt.Print(s.statusLine())
		}
	}
	return loop.Err()
}
