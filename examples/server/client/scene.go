package main

import (
	"bytes"
	"fmt"
	"net/netip"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/netsync"
)

const clearScreen = "\x1b[H\x1b[J"

// scene is what one frame shows.
type scene struct {
	world  arena.World
	drawn  float64 // the server's tick that the others are shown at
	seat   int
	server netip.AddrPort
	lost   bool // no snapshots are coming
	sync   netsync.Status
	view   netsync.ViewStatus
}

// picture shows the client's own player as @, and the others by seat. A row is two metres.
func (s scene) picture() string {
	const columns, rows = int(arena.Width) + 1, int(arena.Height)/2 + 1
	cells := bytes.Repeat(append(bytes.Repeat([]byte("."), columns), '\n'), rows)
	for seat, p := range s.world {
		mark := '0' + byte(seat)
		if seat == s.seat {
			mark = '@'
		}
		if p.Alive() && p.Position.Inside() {
			cells[int(p.Position.Y/2+0.5)*(columns+1)+int(p.Position.X+0.5)] = mark
		}
	}
	return string(cells)
}

func (s scene) statusLine() string {
	if s.lost {
		return "looking for the match\n"
	}
	own := s.world[s.seat]
	return fmt.Sprintf("health %2d  hits %d/%d  ping %d ms  delay %d ms  server %v at %.0f%%  restarts %d\n",
		own.Health, own.Hits, own.Shots, s.sync.RoundTrip.Milliseconds(), s.view.Delay.Milliseconds(),
		s.server, 100*s.sync.ServerScale, s.view.Restarts)
}
