package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"
	"time"
)

const (
	players  = 3
	startGap = 70 * time.Millisecond
)

// play runs each peer on its own goroutine, and returns them once all have stopped.
func play(predict int64, length time.Duration, out *log.Logger) ([]*peer, error) {
	ctx, cancel := context.WithTimeout(context.Background(), length)
	defer cancel()

	network := newLink()
	peers := make([]*peer, players)
	errs := make([]error, players)
	var running sync.WaitGroup
	for id := range players {
		reports := time.Tick(time.Second) // made before the late starts, so that all report at once
		running.Go(func() {
			defer cancel() // the others cannot play on without this one
			network.discardFor(id, time.Duration(id)*startGap)
			peers[id], errs[id] = newPeer(id, predict, network, out)
			if errs[id] == nil {
				errs[id] = peers[id].run(ctx, reports)
			}
		})
	}
	running.Wait()
	return peers, errors.Join(errs...)
}

// compareChecksums uses the last tick that is final on every peer, as later ones may hold guesses.
func compareChecksums(peers []*peer, out *log.Logger) error {
	tick := peers[0].timeline.final
	for _, p := range peers {
		tick = min(tick, p.timeline.final)
	}
	var err error
	for _, p := range peers {
		checksum := p.timeline.checksumAfter(tick)
		out.Printf("peer %d: checksum %08x at tick %d, after %d rollbacks", p.id, checksum, tick, p.timeline.rollbacks)
		if checksum != peers[0].timeline.checksumAfter(tick) {
			err = fmt.Errorf("the peers disagree at tick %d", tick)
		}
	}
	return err
}
