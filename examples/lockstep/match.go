package main

import (
	"context"
	"errors"
	"log"
	"sync"
	"time"

	"github.com/takt/takt/netsync"
	"github.com/takt/takt/netsync/simlink"
)

const (
	players  = 3
	startGap = 70 * time.Millisecond
)

// play runs each peer on its own goroutine, and returns them once all have stopped.
func play(predict int, length time.Duration, out *log.Logger) ([]*peer, error) {
	link, err := simlink.New(nil, 1, simlink.Config{Delay: 40 * time.Millisecond, Jitter: 10 * time.Millisecond, Loss: 0.05})
	if err != nil {
		return nil, err
	}
	peers := make([]*peer, players)
	for id := range peers {
		peers[id], err = newPeer(id, predict, func(to int, packet netsync.Packet[move]) {
			link.Send(func() {
				if err := peers[to].rollback.Receive(id, packet, peers[to].loop.Now()); err != nil {
					out.Print(err)
				}
			})
		})
		if err != nil {
			return nil, err
		}
		defer peers[id].loop.Close()
	}

	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()
	errs := make([]error, players)
	var running sync.WaitGroup
	for id, p := range peers {
		running.Go(func() {
			defer cancel() // an error on one peer ends the demonstration
			time.Sleep(time.Duration(id) * startGap)
			errs[id] = p.run(ctx, out)
		})
	}
	running.Wait()
	return peers, errors.Join(errs...)
}

// printChecksums uses the last tick that is final on every peer, as later ones may hold guesses.
func printChecksums(peers []*peer, out *log.Logger) {
	tick := len(peers[0].checksums)
	for _, p := range peers {
		tick = min(tick, len(p.checksums))
	}
	for _, p := range peers {
		if tick > 0 {
			out.Printf("peer %d: checksum %08x at tick %d, after %d rollbacks", p.id, p.checksums[tick-1], tick, p.rollbacks)
		}
	}
}
