//go:build unix

package main

import (
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

// proxy relays between clients and a server over a bad link. Like a strict NAT, it gives each
// client an address of its own towards the server, which takes packets from no one else.
type proxy struct {
	address string
	server  atomic.Pointer[string] // it may be set late, since the server is told the proxy's address
}

func startProxy(t *testing.T, seed uint64) *proxy {
	t.Helper()
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	simtest.Must(t, err)
	t.Cleanup(func() { _ = front.Close() })
	link, err := simlink.New(nil, seed, simlink.Config{Delay: 40 * time.Millisecond, Jitter: 15 * time.Millisecond, Loss: 0.05})
	simtest.Must(t, err)
	p := &proxy{address: front.LocalAddr().String()}
	go func() {
		backs := map[netip.AddrPort]net.Conn{}
		readAll(front, func(data []byte, client netip.AddrPort) {
			if backs[client] == nil {
				back, err := net.Dial("udp", *p.server.Load())
				if err != nil {
					return
				}
				backs[client] = back
				go readAll(back.(*net.UDPConn), func(data []byte, _ netip.AddrPort) {
					link.Send(func() { _, _ = front.WriteToUDPAddrPort(data, client) })
				})
			}
			back := backs[client]
			link.Send(func() { _, _ = back.Write(data) })
		})
		for _, back := range backs {
			_ = back.Close()
		}
	}()
	return p
}

func (p *proxy) to(server string) string {
	p.server.Store(&server)
	return p.address
}

func readAll(conn *net.UDPConn, handle func([]byte, netip.AddrPort)) {
	for {
		buffer := make([]byte, 1500)
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil {
			handle(buffer[:n], from)
		}
	}
}
