package netsync

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Peers keeps games that have no server on the same tick. Each game runs slightly fast or slow, towards the mean tick of
// all. What one game gains another gives up, so together they keep to real time. All must number their ticks alike. Most
// games want [Rollback], which contains a Peers.
//
// Add is safe from any goroutine. Call Steer on the goroutine that runs the frames.
type Peers struct {
	game Scaler

	mu      sync.Mutex
	peers   []*peer // in order of id
	steerer steerer
	pinger  pinger
}

type peer struct {
	id int
	remote
	heard time.Duration
}

// PeerStatus says where a game stands among its peers in one frame.
type PeerStatus struct {
	// Peers is how many other peers the game steers by. Each has answered four pings consistently, and one in the last 2
	// s.
	Peers int
	// Ahead is how many ticks this game is beyond the mean of itself and those peers.
	Ahead float64
	// RoundTrip is the longest of the mean round trips to those peers.
	RoundTrip time.Duration
	// Scale is the steering now in force, from 0.95 to 1.05.
	Scale float64
	// Ping is set in the frames that should ping every peer: ten a second.
	Ping bool
}

const (
	maxPeers    = 256
	peerSilence = 2 * time.Second
	// peerSettle is longer than a client's, since each peer reacts to the others' steering.
	peerSettle = 2 * settle
)

// NewPeers returns a Peers that steers game.
func NewPeers(game Scaler) (*Peers, error) {
	if game == nil {
		return nil, errNilGame
	}
	return &Peers{game: game}, nil
}

// Add takes a ping to one peer and its answer, which is [Read] of that peer's game. The id
// is yours to choose. A peer that has not been heard for 10 s is forgotten. It returns an
// error, and changes nothing, if a field is out of range or there would be over 256 peers.
func (p *Peers) Add(id int, s Sample) error {
	if err := s.check(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	forgotten := func(other *peer) bool { return (s.Received - other.heard).Abs() > windowAge }
	i, found := p.find(id)
	if !found || forgotten(p.peers[i]) {
		p.peers = slices.DeleteFunc(p.peers, forgotten)
		if len(p.peers) == maxPeers {
			return fmt.Errorf("netsync: peer %d would be one too many; want at most %d", id, maxPeers)
		}
		i, _ = p.find(id)
		p.peers = slices.Insert(p.peers, i, &peer{id: id, remote: remote{link: newLink()}})
	}
	p.peers[i].heard = s.Received
	p.peers[i].take(s)
	return nil
}

func (p *Peers) find(id int) (index int, found bool) {
	return slices.BinarySearchFunc(p.peers, id, func(other *peer, id int) int { return cmp.Compare(other.id, id) })
}

// forget stops steering by a peer that has left.
func (p *Peers) forget(id int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i, found := p.find(id); found {
		p.peers = slices.Delete(p.peers, i, i+1)
	}
}

// Steer sets the game's speed for the frames after f. Call it once a frame. It never jumps: a
// peer that is far ahead waits at its tick limit. The only error is the game's, when it has
// no room for another scale.
func (p *Peers) Steer(f takt.Frame) (PeerStatus, error) {
	status := p.status(&f)
	return status, steer(p.game, status.Scale)
}

func (p *Peers) status(f *takt.Frame) PeerStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	status, own := PeerStatus{Scale: 1, Ping: p.pinger.due(f.Stamp)}, Read(*f, f.Stamp)
	for _, other := range p.peers {
		if other.link.known() && other.silence(f.Stamp) < peerSilence {
			status.Peers++
			status.RoundTrip = max(status.RoundTrip, other.link.roundTrip.mean)
			status.Ahead += other.progress.actual().At(other.clockAt(f.Stamp)).ticksTo(own)
		}
	}
	status.Ahead /= float64(status.Peers + 1)
	if running(*f) && f.TickRate.Hz() > 0 {
		status.Scale = p.steerer.scale(f, status.Ahead/f.TickRate.Hz(), peerSettle)
	}
	return status
}
