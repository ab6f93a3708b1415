package netsync

import (
	"fmt"
	"math"
	"time"

	"github.com/takt/takt"
)

// Reading is the server's answer to a ping: where its game was at one instant.
// Every field has a fixed size, so encoding/binary can send it as it is.
type Reading struct {
	// Clock is the instant, on the server's clock. Its origin does not matter.
	Clock time.Duration
	// Tick is the last tick to have fallen due.
	Tick int64
	// Fraction, in [0, 1), is how far time had gone towards the next.
	Fraction float64
	// Speed is ticks per real second: the tick rate times the scale, or 0 in a pause.
	Speed float64
	// Interval is the length of a tick at the server's tick rate, or 0 if that is not known.
	Interval time.Duration
	// Epoch is for the server to set, as in [Inputs.SetEpoch]. It is 0 if the server has none.
	Epoch uint64
}

// Read returns the Reading of a server whose latest frame is f. Pass the time at
// which the ping arrived, on the clock of the frame's Stamp.
func Read(f takt.Frame, now time.Duration) Reading {
	r := Reading{Clock: f.Stamp, Tick: f.LastTick + f.OwedTicks, Fraction: f.Alpha, Interval: f.TickRate.Interval()}
	if running(f) && !f.Limited && !f.Frozen {
		r.Speed = f.TickRate.Hz() * f.Scale
		if oneTickAFrame(&f) && f.FrameRate.Hz() > 0 {
			r.Speed = f.FrameRate.Hz() * f.Scale
		}
	}
	// An overloaded server's frames are long. Carried through one at full speed, its tick
	// would run ahead and then step back.
	if f.RunningSlowly && f.DroppedTicks > 0 && f.TickCount > 1 && f.Delta > 0 {
		r.Speed = min(r.Speed, float64(f.TickCount)/f.Delta.Seconds())
	}
	return r.At(now)
}

// At returns r carried forward, at its speed, to when the server's clock reads now.
func (r Reading) At(now time.Duration) Reading {
	ticks := r.ticksAt(now)
	whole := math.Floor(ticks)
	r.Clock, r.Tick, r.Fraction = now, r.Tick+int64(whole), min(ticks-whole, almostOne)
	return r
}

// running reports whether the clock was driving the frame's ticks.
func running(f takt.Frame) bool { return !f.Paused && !f.Forced && f.Scale > 0 }

// ticksAt returns how far beyond Tick the server is when its clock reads now.
func (r Reading) ticksAt(now time.Duration) float64 {
	return r.Fraction + r.Speed*(now-r.Clock).Seconds()
}

// pinger says which frames send a ping.
type pinger struct {
	next    time.Duration
	started bool
}

const pingEvery = 100 * time.Millisecond

func (p *pinger) due(now time.Duration) bool {
	if !p.started || (now-p.next).Abs() > pingEvery {
		p.started, p.next = true, now
	}
	if now < p.next {
		return false
	}
	p.next += pingEvery
	return true
}

// Sample is one ping and its answer.
type Sample struct {
	// Sent and Received are on the clock of the client's [takt.Frame.Stamp].
	Sent, Received time.Duration
	// Server is the answer, from a server or a peer.
	Server Reading
}

const (
	maxRoundTrip = 5 * time.Second
	maxTick      = 1 << 62
	maxSpeed     = 1e12 // takt's highest rate at its highest scale
	almostOne    = 1 - 0x1p-53
)

func (s Sample) check() error {
	switch r := s.Server; {
	case s.Received < s.Sent || s.roundTrip() < 0 || s.roundTrip() > maxRoundTrip:
		return fmt.Errorf("netsync: Sent is %v and Received is %v; want a round trip from 0 to %v", s.Sent, s.Received, maxRoundTrip)
	case r.Tick < 0 || r.Tick > maxTick:
		return fmt.Errorf("netsync: Server.Tick is %d; want from 0 to 2^62", r.Tick)
	case !(r.Fraction >= 0 && r.Fraction < 1):
		return fmt.Errorf("netsync: Server.Fraction is %v; want at least 0 and below 1", r.Fraction)
	case !(r.Speed >= 0 && r.Speed <= maxSpeed):
		return fmt.Errorf("netsync: Server.Speed is %v; want from 0 to %v", r.Speed, maxSpeed)
	case r.Interval < 0:
		return fmt.Errorf("netsync: Server.Interval is %v; want the length of a tick, or 0", r.Interval)
	}
	return nil
}

func (s Sample) roundTrip() time.Duration { return s.Received - s.Sent }

// outward is the trip to the server plus the difference between the two clocks. No ping can separate those parts, and
// steering needs only their sum. The sum may overflow, so it is only ever added to a time, or compared with another such
// sum.
func (s Sample) outward() time.Duration { return s.Server.Clock - s.Sent }
