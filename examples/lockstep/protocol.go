package main

import (
	"slices"

	"github.com/takt/takt/netsync"
)

// sendMoves repeats every move that a peer has not acknowledged, so that the next packet makes up for a lost one.
func (p *peer) sendMoves() {
	for to, has := range p.acknowledged {
		if to != p.id {
			p.link.send(to, packet{
				kind: movesPacket, from: p.id,
				acknowledged: p.timeline.inputs[to].Confirmed(),
				firstTick:    has + 1,
				moves:        slices.Clone(p.moves[has:]),
			})
		}
	}
}

func (p *peer) sendPings() {
	for to := range players {
		if to != p.id {
			p.link.send(to, packet{kind: pingPacket, from: p.id, pingSent: p.loop.Now()})
		}
	}
}

func (p *peer) receive(in packet) error {
	switch in.kind {
	case movesPacket:
		p.acknowledged[in.from] = max(p.acknowledged[in.from], in.acknowledged) // packets may come out of order
		for i, m := range in.moves {
			p.timeline.inputs[in.from].Put(in.firstTick+int64(i), m)
		}
	case pingPacket:
		p.link.send(in.from, packet{kind: answerPacket, from: p.id, pingSent: in.pingSent, reading: p.reading()})
	case answerPacket:
		return p.steering.Add(in.from, netsync.Sample{Sent: in.pingSent, Received: p.loop.Now(), Server: in.reading})
	}
	return nil
}

func (p *peer) reading() netsync.Reading { return netsync.Read(p.loop.Latest(), p.loop.Now()) }
