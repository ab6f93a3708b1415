package main

import (
	"math"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
)

const maxLead = arena.TickHz // the most ticks that the client may run beyond the newest snapshot

// game draws the others in the past, and its own player in the future that it predicts.
type game struct {
	loop   *takt.Loop
	server *connection
	bot    bot
	inputs []arena.Input // the last maxLead that were sent
}

// play runs one frame. It reports false while there is nothing to draw.
func (g *game) play(frame takt.Frame) (s scene, ok bool, err error) {
	if err := g.server.exchange(frame); err != nil {
		return s, false, err
	}
	status, err := g.server.sync.Steer(frame)
	if err != nil {
		return s, false, err
	}
	if status.Jumped {
		g.inputs = nil
	}
	drawn := g.server.tickToDraw(frame)
	from, to, fraction, ok := g.server.snapshots.AtTick(drawn)
	if !ok || !status.Synced {
		return s, false, nil
	}
	newest, _, _, _ := g.server.snapshots.AtTick(math.MaxFloat64)
	g.loop.SetTickLimit(newest.Tick + maxLead - status.Offset) // the limit is in the loop's own numbers

	s = scene{
		world: arena.Blend(from.World, to.World, fraction), seat: int(newest.Seat),
		lead: frame.LastTick + status.Offset - newest.Tick, waiting: frame.Limited,
		sync: status, view: g.server.view.Status(),
	}
	s.world[s.seat] = g.predict(newest)
	for tick := range frame.Ticks() {
		input := g.bot.decide(s.world, s.seat)
		input.Tick, input.Drawn = tick.Index+status.Offset, drawn
		g.send(input)
		s.world[s.seat].Move(input)
	}
	return s, true, nil
}

// predict replays the inputs that the server had not yet run in the snapshot.
func (g *game) predict(snapshot wire.Snapshot) arena.Player {
	own := snapshot.World[snapshot.Seat]
	for _, input := range g.inputs {
		if input.Tick > snapshot.Tick {
			own.Move(input)
		}
	}
	return own
}

func (g *game) send(input arena.Input) {
	g.inputs = last(append(g.inputs, input), maxLead)
	packet := wire.Inputs{Match: g.server.match}
	copy(packet.Recent[:], last(g.inputs, len(packet.Recent)))
	g.server.send(wire.Encode(packet))
}

func last(inputs []arena.Input, count int) []arena.Input { return inputs[max(len(inputs)-count, 0):] }
