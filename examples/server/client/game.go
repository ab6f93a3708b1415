package main

import (
	"errors"
	"net/netip"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/netsync"
)

// game draws the others in the past, and its own player in the future that it predicts.
type game struct {
	*connection
	own       *netsync.Prediction[arena.Player, arena.Input]
	snapshots *netsync.Snapshots[wire.Snapshot]
	bot       bot
	shown     scene
}

func newGame(servers []string, match uint32, loop *takt.Loop) (*game, error) {
	c, err := connect(servers, match, loop.Now)
	if err != nil {
		return nil, err
	}
	g := &game{connection: c}
	var ownErr, snapshotsErr error
	g.own, ownErr = netsync.NewPrediction(loop, netsync.PredictionConfig[arena.Player, arena.Input]{
		Step:  func(p *arena.Player, _ takt.Tick, input arena.Input) { p.Move(input) },
		Input: func(takt.Tick) arena.Input { return g.bot.decide(g.shown) },
		Blend: blendOwn, Send: c.sendInputs, BatchSize: wire.BatchSize, Ping: c.ping,
	})
	g.snapshots, snapshotsErr = netsync.NewSnapshots[wire.Snapshot](netsync.ViewConfig{TickRate: takt.Hz(arena.TickHz)})
	if err := errors.Join(ownErr, snapshotsErr); err != nil {
		return nil, err
	}
	go wire.Receive(c.conn, g.handle) // so that a packet is stamped when it arrives, and not at the next frame
	return g, nil
}

// blendOwn smooths only the position, and shows a respawn at once.
func blendOwn(from, to arena.Player, fraction float64) arena.Player {
	if from.Teleports == to.Teleports {
		to.Position = from.Lerp(to, fraction).Position
	}
	return to
}

// handle drops netsync's errors: each is a value out of range, which changes nothing.
func (g *game) handle(from netip.AddrPort, data []byte) {
	if s, ok := wire.Decode[wire.Snapshot](data); ok && s.Ticket == g.ticket && s.Seat < arena.Seats {
		g.onSnapshot(from, s.Epoch)
		g.snapshots.Add(s.Epoch, s.Tick, s, g.now())
		_ = g.own.Correct(s.Tick, s.World[s.Seat], s.Ack)
	} else if pong, ok := wire.Decode[wire.Pong](data); ok && pong.Ticket == g.ticket {
		if pong.HasMatch {
			_ = g.own.Add(netsync.Sample{Sent: pong.Sent, Received: g.now(), Server: pong.Reading})
		}
		g.onPong(from, pong)
	} else if redirect, ok := wire.Decode[wire.Redirect](data); ok && redirect.Ticket == g.ticket {
		g.onRedirect(redirect.Server())
	} else if over, ok := wire.Decode[wire.Over](data); ok && over.Ticket == g.ticket {
		g.onOver()
	}
}

// play runs one frame. It reports false while there is nothing to draw.
func (g *game) play(frame takt.Frame) (s scene, ok bool, err error) {
	if s.server, s.lost, err = g.status(); err != nil {
		return s, false, err
	}
	s.sync, err = g.own.Advance(frame)
	own, hasOwn := g.own.Shown()
	from, to, fraction, hasOthers := g.snapshots.At(frame.Stamp)
	if err != nil || !hasOwn || !hasOthers {
		return s, false, err
	}
	s.seat, s.drawn, s.view = int(to.Seat), g.snapshots.Drawn(), g.snapshots.Status()
	s.world = from.World.Blend(to.World, fraction)
	s.world[s.seat] = own
	g.shown = s
	return s, true, nil
}
