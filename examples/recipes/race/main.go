package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/signal"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

func main() {
	player := flag.Int("player", 0, "this player's place in the list of addresses, from 0")
	flag.Parse()
	quit, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(quit, *player, flag.Args())
	stop()
	if err != nil && !errors.Is(err, netsync.ErrLeft) {
		log.Fatal(err)
	}
}

func run(quit context.Context, player int, addresses []string) (err error) {
	if len(addresses) > maxPlayers || player < 0 || player >= len(addresses) {
		return fmt.Errorf("want -player N, and then the addresses of 2 to %d players", maxPlayers)
	}
	peer := &Peer{player: player, readInput: readInput, draw: draw}
	for _, text := range addresses {
		address, err := net.ResolveUDPAddr("udp", text)
		if err != nil {
			return err
		}
		peer.addresses = append(peer.addresses, address)
	}
	if peer.loop, err = takt.New(takt.Config{TickRate: takt.Hz(60)}); err != nil {
		return err
	}
	defer peer.loop.Close()
	if peer.socket, err = net.ListenPacket("udp", addresses[player]); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.socket.Close()) }()
	go peer.receive()

	result, err := peer.play(quit)
	if result != nil {
		fmt.Printf("result: %+v\n", *result)
	}
	return err
}

// readInput stands for your keyboard or pad.
func readInput(takt.Tick) Input { return Input{Speed: 1 + rand.N[uint8](3)} }

// draw stands for your renderer, which would draw frame.Alpha of the way from previous to latest.
func draw(frame takt.Frame, _, latest *Race) {
	if frame.Index%60 == 0 {
		fmt.Printf("%+v\n", *latest)
	}
}
