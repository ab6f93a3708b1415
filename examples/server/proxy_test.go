//go:build unix

package main

import (
	"errors"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

// startProxy relays between one client and the server over a bad link, and returns the address to dial.
func startProxy(t *testing.T, serverAddress string, seed uint64) string {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	simtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	server := netip.MustParseAddrPort(serverAddress)
	link, err := simlink.New(nil, seed, simlink.Config{Delay: 40 * time.Millisecond, Jitter: 15 * time.Millisecond, Loss: 0.05})
	simtest.Must(t, err)
	go func() {
		var client netip.AddrPort
		for {
			buffer := make([]byte, 1500)
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			to := client
			if from != server {
				client, to = from, server
			}
			if err == nil {
				link.Send(func() { _, _ = conn.WriteToUDPAddrPort(buffer[:n], to) })
			}
		}
	}()
	return conn.LocalAddr().String()
}
