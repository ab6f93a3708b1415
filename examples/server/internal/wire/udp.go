package wire

import (
	"errors"
	"net"
	"net/netip"
)

// bufferSize is longer than any message, so that a datagram that is too long is seen to be.
const bufferSize = 512

// Receive gives each datagram to handle, which must not keep it, until the socket is closed.
func Receive(conn *net.UDPConn, handle func(from netip.AddrPort, data []byte)) {
	for buffer := make([]byte, bufferSize); ; {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err == nil { // any other error concerns one datagram
			handle(unmap(from), buffer[:n])
		}
	}
}

// Resolve returns the address of a host and port.
func Resolve(address string) (netip.AddrPort, error) {
	resolved, err := net.ResolveUDPAddr("udp", address)
	return unmap(resolved.AddrPort()), err
}

// Server returns the address to go to.
func (r Redirect) Server() netip.AddrPort {
	return unmap(netip.AddrPortFrom(netip.AddrFrom16(r.IP), r.Port))
}

// unmap gives an IPv4 address one form, whichever kind of socket it came through.
func unmap(address netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}
