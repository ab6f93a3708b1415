package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/netsync"
)

// What the client makes of a time with no snapshot.
const (
	lostAfter   = 200 * time.Millisecond // it asks every server that it knows
	overAfter   = 2 * time.Second        // it believes that the match is over, or has been replaced
	giveUpAfter = 30 * time.Second
)

var errOver = errors.New("the match is over")

// connection keeps in touch with whichever server has the match. When the match moves, the new server's
// snapshots show the way. A NAT may stop those, so a client that hears none asks the servers that it knows.
type connection struct {
	conn   *net.UDPConn
	ticket wire.Ticket
	known  []netip.AddrPort     // whom to ask where the match is
	now    func() time.Duration // the clock of the game's frames

	mu           sync.Mutex
	server       netip.AddrPort
	epoch        uint64 // of the latest snapshot, or 0 before the first
	lastSnapshot time.Duration
	toldOver     bool
}

func connect(servers []string, match uint32, now func() time.Duration) (c *connection, err error) {
	c = &connection{ticket: wire.Ticket{Match: match}, now: now, lastSnapshot: now() - lostAfter}
	_, _ = rand.Read(c.ticket.Key[:]) // it never fails
	for _, server := range servers {
		if c.server, err = wire.Resolve(server); err != nil {
			return nil, fmt.Errorf("-server: %w", err)
		}
		c.known = append(c.known, c.server)
	}
	c.conn, err = net.ListenUDP("udp", nil)
	return c, err
}

// status returns an error once there is no use in looking for the match.
func (c *connection) status() (server netip.AddrPort, lost bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	silence := c.now() - c.lastSnapshot
	if c.toldOver && silence > overAfter {
		err = errOver
	} else if silence > giveUpAfter {
		err = fmt.Errorf("no snapshot for %v: match %d is full, or no server can run it", giveUpAfter, c.ticket.Match)
	}
	return c.server, silence >= lostAfter, err
}

// send treats a failure as one more lost packet.
func (c *connection) send(to netip.AddrPort, data []byte) { _, _ = c.conn.WriteToUDPAddrPort(data, to) }

func (c *connection) sendInputs(b netsync.Batch[arena.Input]) {
	server, _, _ := c.status()
	c.send(server, wire.Encode(wire.NewInputs(c.ticket, b)))
}

// ping is called ten times a second, and so paces the search for the match.
func (c *connection) ping(sent time.Duration) {
	server, lost, _ := c.status()
	ping := wire.Encode(wire.Ping{Ticket: c.ticket, Sent: sent})
	c.send(server, ping)
	for _, other := range c.known {
		if lost && other != server {
			c.send(other, ping)
		}
	}
}

// onPong joins a server that may have the match, or know who has.
func (c *connection) onPong(from netip.AddrPort, pong wire.Pong) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !pong.HasMatch || c.now()-c.lastSnapshot >= lostAfter {
		c.send(from, wire.Encode(wire.Join{Ticket: c.ticket, Token: pong.Token, MayCreate: c.epoch == 0}))
	}
}

func (c *connection) onRedirect(to netip.AddrPort) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server, c.toldOver = to, false
}

func (c *connection) onOver() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.toldOver = true
}

// onSnapshot follows the highest epoch, because a server that has lost the match may play on for a while.
// After a long silence, a lower epoch is a new match with the same number.
func (c *connection) onSnapshot(from netip.AddrPort, epoch uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if epoch >= c.epoch || c.now()-c.lastSnapshot > overAfter {
		c.server, c.epoch, c.lastSnapshot, c.toldOver = from, epoch, c.now(), false
	}
}
