package main

import (
	"context"
	"log"
	"math/rand/v2"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/netsync"
)

const (
	// travelTicks is enough for a move to arrive even if several packets in a row
	// are lost. Input delay makes up the part of it that prediction does not.
	travelTicks  = 8
	pingInterval = 100 * time.Millisecond
)

// A peer is one player's loop and copy of the game. It belongs to one goroutine.
type peer struct {
	id       int
	predict  int64
	link     link
	out      *log.Logger
	loop     *takt.Loop
	steering *netsync.Peers
	timeline timeline

	moves        []move         // this player's, from tick 1
	acknowledged [players]int64 // how many of them each peer has

	status    netsync.PeerStatus
	stoppedAt netsync.Reading
}

func newPeer(id int, predict int64, network link, out *log.Logger) (*peer, error) {
	p := &peer{id: id, predict: predict, link: network, out: out}
	var err error
	for player := range players {
		p.timeline.inputs[player], err = netsync.NewInputs[move](historyTicks)
		if err != nil {
			return nil, err
		}
	}
	p.loop, err = takt.New(takt.Config{}) // no LowLatency: it gives way while the peers steer the loop
	if err != nil {
		return nil, err
	}
	p.steering, err = netsync.NewPeers(p.loop)
	if err != nil {
		p.loop.Close()
		return nil, err
	}
	// Starting with this many moves queued delays each later one by as many ticks.
	for range max(travelTicks-predict, 1) {
		p.queueMove(0)
	}
	return p, nil
}

func (p *peer) run(ctx context.Context, reports <-chan time.Time) error {
	defer p.loop.Close()
	pings := time.Tick(pingInterval)
	for {
		p.loop.SetTickLimit(p.timeline.confirmed() + p.predict)
		var err error
		select {
		case <-p.loop.Ready():
			err = p.runFrame()
		case received := <-p.link[p.id]:
			err = p.receive(received)
		case <-pings:
			p.sendPings()
		case <-reports:
			p.out.Printf("peer %d: tick %4d, %+.2f ticks ahead, waited %v",
				p.id, p.timeline.latest, p.status.Ahead, p.loop.Ledger().Paused.Round(time.Millisecond))
		case <-ctx.Done():
			p.stoppedAt = p.reading()
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (p *peer) runFrame() error {
	frame, err := p.loop.Next(context.Background()) // the loop is ready, so there is no wait to cancel
	if err != nil {
		return err
	}
	p.timeline.correct()
	for tick := range frame.Ticks() {
		p.queueMove(botMove(p.moves[len(p.moves)-1]))
		p.timeline.step(tick)
	}
	p.sendMoves() // even with no tick, or one lost packet could leave all at their limits
	p.status, err = p.steering.Steer(frame)
	return err
}

func (p *peer) queueMove(m move) {
	p.moves = append(p.moves, m)
	p.timeline.inputs[p.id].Put(int64(len(p.moves)), m)
}

// botMove mostly repeats itself, as a player who holds a key does.
func botMove(last move) move {
	if rand.N(10) > 0 {
		return last
	}
	return rand.N[move](3) - 1
}
