//go:build unix

package main

import (
	"bytes"
	"net"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

// proxy is a server's public address. Like a strict NAT, it gives each client an address of its own towards
// that server, which takes packets from no other. So a client whose match has moved must find it and join again.
type proxy struct {
	address string
	server  atomic.Pointer[netip.AddrPort] // nil until a server has started
}

func listen(t *testing.T) *net.UDPConn {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Error(err)
	}
	return conn
}

// startProxy shows watch each packet that any server sends to a client, and whether the packet is let through.
func startProxy(t *testing.T, faults simlink.Config, watch func(data []byte, passed bool)) *proxy {
	t.Helper()
	link, err := simlink.New(nil, 1, faults)
	simtest.Must(t, err)
	forward := func(conn *net.UDPConn, to netip.AddrPort, data []byte) {
		data = bytes.Clone(data)
		link.Send(func() { _, _ = conn.WriteToUDPAddrPort(data, to) })
	}
	front := listen(t)
	t.Cleanup(func() { _ = front.Close() })
	p := &proxy{address: front.LocalAddr().String()}
	go func() {
		backs := map[netip.AddrPort]*net.UDPConn{}
		wire.Receive(front, func(client netip.AddrPort, data []byte) {
			if p.server.Load() == nil {
				return
			}
			if backs[client] == nil {
				backs[client] = listen(t)
				go wire.Receive(backs[client], func(from netip.AddrPort, data []byte) {
					passed := from == *p.server.Load()
					if watch(data, passed); passed {
						forward(front, client, data)
					}
				})
			}
			forward(backs[client], *p.server.Load(), data)
		})
		for _, back := range backs {
			_ = back.Close()
		}
	}()
	return p
}
