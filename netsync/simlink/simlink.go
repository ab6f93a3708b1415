// Package simlink is a bad network for tests. A [Link] delays, reorders, repeats and
// loses packets, the same way for the same seed. A packet is a function that runs when it arrives:
//
//	link.Send(func() { inputs.PutBatch(batch) })
package simlink

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/takt/takt/clock"
)

// Config describes a [Link]. The zero value is a perfect one.
type Config struct {
	// Delay is the mean time that a packet takes, up to an hour.
	Delay time.Duration
	// Jitter is the most that a packet is early or late, up to Delay. It is spread evenly,
	// and reorders packets that are sent close together.
	Jitter time.Duration
	// Loss, Duplicate and Reorder are shares of the packets, from 0 to 1. A lost packet never arrives, and a duplicated
	// packet arrives twice. A reordered packet takes twice as long, so that later packets overtake it.
	Loss, Duplicate, Reorder float64
	// ResendAfter makes the link an ordered stream, like TCP or a WebSocket. A lost packet is then sent again after this
	// time, which may be up to an hour, and later packets wait for it. Duplicate and Reorder must be 0. Give each
	// direction a Link of its own.
	ResendAfter time.Duration
}

func (c Config) check() error {
	const shares = "simlink: %s is %v; want from 0 to 1"
	switch {
	case c.Delay < 0 || c.Delay > time.Hour:
		return fmt.Errorf("simlink: Delay is %v; want from 0 to %v", c.Delay, time.Hour)
	case c.Jitter < 0 || c.Jitter > c.Delay:
		return fmt.Errorf("simlink: Jitter is %v; want from 0 to Delay, which is %v", c.Jitter, c.Delay)
	case !(c.Loss >= 0 && c.Loss <= 1):
		return fmt.Errorf(shares, "Loss", c.Loss)
	case !(c.Duplicate >= 0 && c.Duplicate <= 1):
		return fmt.Errorf(shares, "Duplicate", c.Duplicate)
	case !(c.Reorder >= 0 && c.Reorder <= 1):
		return fmt.Errorf(shares, "Reorder", c.Reorder)
	case c.ResendAfter < 0 || c.ResendAfter > time.Hour:
		return fmt.Errorf("simlink: ResendAfter is %v; want from 0 to %v", c.ResendAfter, time.Hour)
	case c.ResendAfter > 0 && c.Duplicate+c.Reorder > 0:
		return errors.New("simlink: ResendAfter is set with Duplicate or Reorder; want neither on an ordered stream")
	}
	return nil
}

// Link carries packets, in one direction or in several. Its methods are safe from any goroutine.
type Link struct {
	after func(time.Duration, func())

	mu      sync.Mutex
	cfg     Config
	random  *rand.Rand
	outages int // in progress
	stream  stream
}

// New returns a Link, or an error that names what is wrong with cfg. Packets arrive on the
// goroutine that moves sim. If sim is nil they arrive in real time, each on its own goroutine.
func New(sim *clock.Sim, seed uint64, cfg Config) (*Link, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	l := &Link{cfg: cfg, random: rand.New(rand.NewPCG(seed, 1))}
	if sim != nil {
		l.after = sim.After
	} else {
		l.after = func(d time.Duration, run func()) { time.AfterFunc(d, run) }
	}
	return l, nil
}

// Set changes the link for later packets, as a new route does. An error changes nothing.
func (l *Link) Set(cfg Config) error {
	if err := cfg.check(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cfg = cfg
	return nil
}

// Send sends a packet, and calls arrive when the packet gets there. If the packet is lost, arrive is never called. If
// the packet is duplicated, arrive is called twice.
func (l *Link) Send(arrive func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cfg.ResendAfter > 0 {
		l.transmit(l.stream.add(arrive))
		return
	}
	delay := l.delay()
	if l.happens(l.cfg.Loss) || l.outages > 0 {
		return
	}
	l.after(delay, arrive)
	if l.happens(l.cfg.Duplicate) {
		l.after(l.delay(), arrive)
	}
}

// Outage loses every packet that is sent in the next length of time. An ordered stream resends them afterwards.
func (l *Link) Outage(length time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outages++
	l.after(length, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.outages--
	})
}

func (l *Link) delay() time.Duration {
	delay := l.cfg.Delay + time.Duration((2*l.random.Float64()-1)*float64(l.cfg.Jitter))
	if l.happens(l.cfg.Reorder) {
		return 2 * delay
	}
	return delay
}

func (l *Link) happens(share float64) bool { return share > 0 && l.random.Float64() >= 1-share }
