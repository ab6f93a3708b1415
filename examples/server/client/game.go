package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/history"
	"github.com/takt/takt/netsync"
)

const (
	maxLead  = arena.TickHz // the most ticks that the client may run beyond the newest snapshot
	patience = 10 * time.Second
)

// game draws the others in the past, and its own player in the future that it predicts.
type game struct {
	connection
	bot      bot
	shown    scene
	restarts int64
	jumps    int
}

func newGame(conn *net.UDPConn, match uint32, loop *takt.Loop) (*game, error) {
	g := &game{connection: connection{match: match, loop: loop}}
	g.conn.Store(conn)
	_, _ = rand.Read(g.key[:]) // it never fails
	var ownErr, viewErr, historyErr error
	g.own, ownErr = netsync.NewPrediction(loop, netsync.PredictionConfig[arena.Player, arena.Input]{
		Step:  func(p *arena.Player, _ takt.Tick, input arena.Input) { p.Move(input) },
		Input: func(takt.Tick) arena.Input { return g.bot.decide(g.shown) },
		Send:  g.sendInputs, BatchSize: wire.BatchSize, Ping: g.ping,
	})
	g.view, viewErr = netsync.NewView(netsync.ViewConfig{TickRate: takt.Hz(arena.TickHz)})
	g.snapshots, historyErr = history.New[wire.Snapshot](2 * arena.TickHz)
	if err := errors.Join(ownErr, viewErr, historyErr); err != nil {
		return nil, err
	}
	g.lastSnapshot.Store(int64(loop.Now() - rejoinAfter)) // so that the first Pong leads to a Join
	go g.receive()
	return g, nil
}

// play runs one frame. It reports false while there is nothing to draw.
func (g *game) play(frame takt.Frame) (s scene, ok bool, err error) {
	if g.silence(frame.Stamp) > patience {
		return s, false, fmt.Errorf("no snapshot for %v: match %d at %v is full, absent or down", patience, g.match, g.conn.Load().RemoteAddr())
	}
	s.sync, err = g.own.Advance(frame)
	if s.sync.Jumped {
		g.jumps++
	}
	s.jumps, s.server = g.jumps-1, g.conn.Load().RemoteAddr() // the first is the start
	s.drawn, s.view, s.waiting = g.view.At(frame.Stamp), g.view.Status(), frame.Limited
	if s.view.Restarts != g.restarts {
		g.restarts = s.view.Restarts
		g.snapshots.Clear()
	}
	from, to, fraction, hasOthers := g.snapshots.AtTick(s.drawn)
	_, own, hasOwn := g.own.States()
	if err != nil || !hasOthers || !hasOwn {
		return s, false, err
	}
	newest, _, _, _ := g.snapshots.AtTick(math.MaxFloat64)
	g.loop.SetTickLimit(newest.Tick + maxLead - s.sync.Offset) // the limit is in the loop's own numbers
	s.seat, s.lead = int(newest.Seat), frame.LastTick+s.sync.Offset-newest.Tick
	s.world = arena.Blend(from.World, to.World, fraction)
	s.world[s.seat] = *own
	g.shown = s
	return s, true, nil
}
