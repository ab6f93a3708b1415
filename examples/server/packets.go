package main

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

// outcome is what became of a packet. Nothing that a client sends becomes a label.
type outcome string

const (
	joined      outcome = "joined"
	matchFull   outcome = "match_full"
	notSeated   outcome = "not_seated"
	matchBusy   outcome = "match_busy"
	answered    outcome = "answered"
	inputInTime outcome = "input_in_time"
	inputLate   outcome = "input_late"
	inputEarly  outcome = "input_too_early"
	noSuchMatch outcome = "no_such_match"
	malformed   outcome = "malformed"
	ioError     outcome = "io_error"
)

// receiver hands packets to matches. A match has few seats and a bounded mailbox, so
// no number of clients can fill the server's memory.
type receiver struct {
	conn     *net.UDPConn
	fleet    *fleet.Fleet
	matches  []match
	outcomes *prometheus.CounterVec
}

func newOutcomes() *prometheus.CounterVec {
	outcomes := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "tug_packets_total",
		Help: "Packets received, by what became of them.",
	}, []string{"outcome"})
	for _, o := range []outcome{joined, matchFull, notSeated, matchBusy, answered, inputInTime, inputLate, inputEarly, noSuchMatch, malformed, ioError} {
		outcomes.WithLabelValues(string(o)) // shows as 0 from the start
	}
	return outcomes
}

// run reads packets until the socket is closed.
func (r *receiver) run() {
	buffer := make([]byte, wire.BufferSize)
	for {
		n, from, err := r.conn.ReadFromUDPAddrPort(buffer)
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // it concerns one datagram: on Windows, one that is too long
			r.count(ioError)
		default:
			r.handle(from, buffer[:n])
		}
	}
}

func (r *receiver) handle(from netip.AddrPort, data []byte) {
	packet, err := wire.Parse(data)
	if err != nil || packet.Kind == wire.Pong {
		r.count(malformed)
		return
	} else if int64(packet.Match) >= int64(len(r.matches)) {
		r.count(noSuchMatch)
		return
	}
	switch m := &r.matches[packet.Match]; packet.Kind {
	case wire.Join:
		err = r.join(m, from, packet)
	case wire.Input:
		err = m.loop.Post(func() { r.count(m.pull(from, packet.Tick, packet.Pull)) })
	default:
		err = m.loop.Post(func() { r.count(r.answer(m, from, packet)) })
	}
	if err != nil {
		r.count(matchBusy)
	}
}

// join waits for the match's answer, which takes microseconds even if it is asleep.
func (r *receiver) join(m *match, from netip.AddrPort, packet wire.Packet) error {
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	return m.loop.Call(ctx, func() {
		result := m.join(from, r.fleet.Now())
		if r.count(result); result == joined {
			r.answer(m, from, packet)
		}
	})
}

func (r *receiver) answer(m *match, to netip.AddrPort, ping wire.Packet) outcome {
	pong := wire.Packet{Kind: wire.Pong, Match: ping.Match, Sent: ping.Sent, Reading: m.latest.At(r.fleet.Now()), Rope: m.rope}
	if _, err := r.conn.WriteToUDPAddrPort(pong.Append(nil), to); err != nil {
		return ioError
	}
	return answered
}

func (r *receiver) count(o outcome) { r.outcomes.WithLabelValues(string(o)).Inc() }
