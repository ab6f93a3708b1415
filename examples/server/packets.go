package main

import (
	"errors"
	"net"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

// outcome is what became of a packet. Nothing that a client sends becomes a label.
type outcome string

const (
	answered    outcome = "answered"
	inputInTime outcome = "input_in_time"
	inputLate   outcome = "input_late"
	inputEarly  outcome = "input_too_early"
	noSuchMatch outcome = "no_such_match"
	malformed   outcome = "malformed"
	ioError     outcome = "io_error"
)

// receiver hands packets to matches. It keeps nothing for a client, so no number
// of them can fill its memory.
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
	for _, o := range []outcome{answered, inputInTime, inputLate, inputEarly, noSuchMatch, malformed, ioError} {
		outcomes.WithLabelValues(string(o)) // shows as 0 from the start
	}
	return outcomes
}

// run reads packets until the socket is closed.
func (r *receiver) run() {
	buffer := make([]byte, wire.BufferSize)
	for {
		result, err := r.receive(buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		// Any other error concerns one datagram: on Windows, one that is too long.
		if err != nil {
			result = ioError
		}
		r.outcomes.WithLabelValues(string(result)).Inc()
	}
}

func (r *receiver) receive(buffer []byte) (outcome, error) {
	n, from, err := r.conn.ReadFromUDPAddrPort(buffer)
	if err != nil {
		return ioError, err
	}
	result, reply := r.handle(buffer[:n])
	if result == answered {
		_, err = r.conn.WriteToUDPAddrPort(reply.Append(buffer[:0]), from)
	}
	return result, err
}

func (r *receiver) handle(data []byte) (result outcome, reply wire.Packet) {
	packet, err := wire.Parse(data)
	switch {
	case err != nil || packet.Kind == wire.Pong:
		return malformed, reply
	case int64(packet.Match) >= int64(len(r.matches)):
		return noSuchMatch, reply
	case packet.Kind == wire.Input:
		return r.matches[packet.Match].pull(packet.Tick, packet.Pull), reply
	}
	reply = wire.Packet{Kind: wire.Pong, Match: packet.Match, Sent: packet.Sent}
	reply.Reading, reply.Rope = r.matches[packet.Match].read(r.fleet.Now())
	return answered, reply
}
