package main

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/history"
	"github.com/takt/takt/netsync"
)

const (
	framesPerPing = arena.TickHz / 10
	snapshotsKept = 2 * arena.TickHz
	rejoinAfter   = 500 * time.Millisecond
	patience      = 10 * time.Second
)

// connection is what the client knows of its match. All but receive belongs to the frames' goroutine.
type connection struct {
	conn     net.Conn
	match    uint32
	loop     *takt.Loop // arrivals must be timed on the clock of its frames
	arrivals chan arrival

	sync         *netsync.Client
	view         *netsync.View
	snapshots    *history.Buffer[wire.Snapshot]
	restarts     int64
	lastSnapshot time.Duration
}

type arrival struct {
	data []byte
	at   time.Duration
}

func newConnection(conn net.Conn, match uint32, loop *takt.Loop) (*connection, error) {
	sync, syncErr := netsync.New(loop, netsync.Config{})
	view, viewErr := netsync.NewView(netsync.ViewConfig{TickRate: takt.Hz(arena.TickHz)})
	snapshots, historyErr := history.New[wire.Snapshot](snapshotsKept)
	if err := errors.Join(syncErr, viewErr, historyErr); err != nil {
		return nil, err
	}
	c := &connection{
		conn: conn, match: match, loop: loop, arrivals: make(chan arrival, 256),
		sync: sync, view: view, snapshots: snapshots,
		lastSnapshot: loop.Now() - rejoinAfter, // so that the first Pong leads to a Join
	}
	go c.receive()
	return c, nil
}

// receive has a goroutine of its own, so that a packet is stamped when it arrives
// and not at the next frame.
func (c *connection) receive() {
	for {
		buffer := make([]byte, wire.BufferSize)
		n, err := c.conn.Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil { // an error is a refusal, as while the server restarts
			c.arrivals <- arrival{buffer[:n], c.loop.Now()}
		}
	}
}

// send treats a failure as one more lost packet. If it lasts, the silence ends the game.
func (c *connection) send(data []byte) { _, _ = c.conn.Write(data) }

// exchange pings the server, and takes in what has arrived since the last frame.
func (c *connection) exchange(frame takt.Frame) error {
	if frame.Index%framesPerPing == 1 {
		c.send(wire.Encode(wire.Ping{Match: c.match, Sent: c.loop.Now()}))
	}
	for range len(c.arrivals) {
		c.handle(<-c.arrivals)
	}
	if frame.Stamp-c.lastSnapshot > patience {
		return fmt.Errorf("no snapshot for %v: match %d at %v is full, absent or down", patience, c.match, c.conn.RemoteAddr())
	}
	return nil
}

// handle drops netsync's errors: each is a value out of range, which changes nothing.
func (c *connection) handle(a arrival) {
	if pong, ok := wire.Decode[wire.Pong](a.data); ok && pong.Match == c.match {
		_ = c.sync.Add(netsync.Sample{Sent: pong.Sent, Received: a.at, Server: pong.Reading})
		if a.at-c.lastSnapshot >= rejoinAfter { // not seated yet, or the server has restarted
			c.send(wire.Encode(wire.Join{Match: c.match, Token: pong.Token}))
		}
	} else if snapshot, ok := wire.Decode[wire.Snapshot](a.data); ok && snapshot.Seat < arena.Seats {
		c.lastSnapshot = a.at
		c.view.Add(snapshot.Tick, a.at)
		if snapshot.Tick <= c.view.Status().Newest {
			c.snapshots.Put(snapshot.Tick, snapshot)
		}
		if snapshot.HasEarliness {
			_ = c.sync.AddEarliness(snapshot.Earliness)
		}
	}
}

// tickToDraw also discards the snapshots from before a restart.
func (c *connection) tickToDraw(frame takt.Frame) float64 {
	tick := c.view.At(frame.Stamp)
	if restarts := c.view.Status().Restarts; restarts != c.restarts {
		c.restarts = restarts
		c.snapshots.Clear()
	}
	return tick
}
