package main

import (
	"math/rand/v2"
	"time"

	"github.com/takt/takt/netsync"
)

const (
	linkDelay  = 40 * time.Millisecond
	linkJitter = 10 * time.Millisecond // either way
	linkLoss   = 0.05
)

type packetKind int

const (
	movesPacket packetKind = iota
	pingPacket
	answerPacket
)

type packet struct {
	kind packetKind
	from int

	acknowledged int64  // the sender has all of the receiver's moves up to this tick
	firstTick    int64  // the tick of moves[0]
	moves        []move // the sender's

	pingSent time.Duration // on the clock of the peer that pinged
	reading  netsync.Reading
}

// A link is an inbox for each peer. Like UDP, it delays, reorders and loses packets.
type link [players]chan packet

func newLink() link {
	var l link
	for id := range l {
		l[id] = make(chan packet, 64)
	}
	return l
}

func (l link) send(to int, p packet) {
	if rand.Float64() < linkLoss {
		return
	}
	time.AfterFunc(linkDelay-linkJitter+rand.N(2*linkJitter), func() {
		select {
		case l[to] <- p:
		default: // a full inbox loses packets too
		}
	})
}

// discardFor delays a peer's start. Pings left in its inbox would be answered late, and make the link look slow.
func (l link) discardFor(id int, length time.Duration) {
	end := time.After(length)
	for {
		select {
		case <-l[id]:
		case <-end:
			return
		}
	}
}
