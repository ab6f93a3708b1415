package main

import (
	"errors"
	"log"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/history"
	"github.com/takt/takt/netsync"
)

const rejoinAfter = 500 * time.Millisecond

// connection carries packets between the server and netsync.
type connection struct {
	conn  atomic.Pointer[net.UDPConn] // to the server that has the match now
	match uint32
	key   wire.Key
	loop  *takt.Loop // arrivals must be timed on the clock of its frames

	own          *netsync.Prediction[arena.Player, arena.Input]
	view         *netsync.View
	snapshots    *history.Buffer[wire.Snapshot]
	lastSnapshot atomic.Int64 // a time
}

// send treats a failure as one more lost packet. If it lasts, the silence ends the game.
func (c *connection) send(data []byte) { _, _ = c.conn.Load().Write(data) }

func (c *connection) ping(sent time.Duration) {
	c.send(wire.Encode(wire.Ping{Match: c.match, Sent: sent}))
}

func (c *connection) sendInputs(b netsync.Batch[arena.Input]) {
	packet := wire.Inputs{Match: c.match, Key: c.key, Run: b.Run, Serial: b.Serial, First: b.First, Epoch: b.Epoch, Interval: b.Interval}
	packet.Count = uint8(copy(packet.Inputs[:], b.Inputs))
	c.send(wire.Encode(packet))
}

func (c *connection) silence(now time.Duration) time.Duration {
	return now - time.Duration(c.lastSnapshot.Load())
}

// receive has a goroutine of its own, so that a packet is stamped when it arrives
// and not at the next frame.
func (c *connection) receive() {
	for buffer := make([]byte, wire.BufferSize); ; {
		n, err := c.conn.Load().Read(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil { // an error is a refusal, as while the server restarts
			c.handle(buffer[:n], c.loop.Now())
		}
	}
}

// follow keeps the local port, which is where the new server sends snapshots. Behind a NAT
// none comes, and then the first Pong leads to a Join.
func (c *connection) follow(server netip.AddrPort, now time.Duration) {
	old := c.conn.Load()
	_ = old.Close()
	conn, err := net.DialUDP("udp", old.LocalAddr().(*net.UDPAddr), net.UDPAddrFromAddrPort(server))
	if err != nil {
		log.Printf("following the match to %v: %v", server, err)
		return
	}
	c.conn.Store(conn)
	c.lastSnapshot.Store(int64(now - rejoinAfter))
	c.ping(now)
}

// handle drops netsync's errors: each is a value out of range, which changes nothing.
func (c *connection) handle(data []byte, now time.Duration) {
	if pong, ok := wire.Decode[wire.Pong](data); ok && pong.Match == c.match {
		if pong.HasMatch {
			_ = c.own.Add(netsync.Sample{Sent: pong.Sent, Received: now, Server: pong.Reading})
		}
		if c.silence(now) >= rejoinAfter { // not seated yet, or the server has restarted or changed
			c.send(wire.Encode(wire.Join{Match: c.match, Token: pong.Token, Key: c.key}))
		}
	} else if redirect, ok := wire.Decode[wire.Redirect](data); ok && redirect.Match == c.match {
		c.follow(netip.AddrPortFrom(netip.AddrFrom16(redirect.IP).Unmap(), redirect.Port), now)
	} else if snapshot, ok := wire.Decode[wire.Snapshot](data); ok && snapshot.Seat < arena.Seats {
		c.lastSnapshot.Store(int64(now))
		_ = c.own.Correct(snapshot.Tick, snapshot.World[snapshot.Seat], snapshot.Ack)
		c.view.Add(snapshot.Tick, now)
		if snapshot.Tick <= c.view.Status().Newest {
			c.snapshots.Put(snapshot.Tick, snapshot)
		}
	}
}
