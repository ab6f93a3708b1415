//go:build unix

package main

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
)

const (
	latency = 40 * time.Millisecond // each way
	jitter  = 15 * time.Millisecond
	loss    = 0.05
)

// startProxy relays between one client and the server over a bad link, and returns the address to dial.
func startProxy(t *testing.T, serverAddress string, seed uint64) string {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	simtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	server := netip.MustParseAddrPort(serverAddress)
	up, down := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
	go func() {
		var client netip.AddrPort
		for {
			buffer := make([]byte, 1500)
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if errors.Is(err, net.ErrClosed) {
				return
			}
			to, random := client, down
			if from != server {
				client, to, random = from, server, up
			}
			if err == nil && random.Float64() >= loss {
				delay := latency - jitter + time.Duration(random.Int64N(int64(2*jitter)))
				time.AfterFunc(delay, func() { _, _ = conn.WriteToUDPAddrPort(buffer[:n], to) })
			}
		}
	}()
	return conn.LocalAddr().String()
}
