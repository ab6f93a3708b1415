package simdisplay

import (
	"math"
	"time"

	"github.com/takt/takt"
)

// Picture is a frame as the player meets it.
type Picture struct {
	Polled, Shown time.Duration
	// Drawn is the game time that it shows. FirstTick is the game time after its first tick, or zero if it ran none.
	Drawn, FirstTick time.Duration
}

// PictureOf returns the picture of a frame that is drawn between its last two states.
func PictureOf(f *takt.Frame, polled, shown time.Duration) Picture {
	p := Picture{Polled: polled, Shown: shown, Drawn: f.GameTime}
	step := f.TickRate.Interval()
	if f.TickSource != takt.EveryFrame {
		p.Drawn -= time.Duration((1 - f.Alpha) * float64(step))
	}
	if f.TickCount > 0 {
		// The first of several ticks is seen no sooner than its frame.
		p.FirstTick = max(f.GameTime-time.Duration(f.TickCount-1)*step, p.Drawn)
	}
	return p
}

// Figures are those of a run.
type Figures struct {
	// Latency is the mean time from a press at a random moment until the screen shows all of the first tick that saw it.
	Latency time.Duration
	// Lead is the mean time from a frame's start to the screen.
	Lead time.Duration
	// Motion is the mean difference between a step of the picture and the time that it took.
	Motion time.Duration
	// Missed is the share of refreshes that had no new frame.
	Missed float64
}

// Meter adds up the pictures of a game that runs at normal speed.
type Meter struct {
	// Period is the display's. Pictures that are shown before From are left out.
	Period, From time.Duration

	previous Picture
	lastTick time.Duration // when the last frame with a tick polled

	frames, refreshes, presses float64
	age, wait, lead, motion    float64
}

// Add takes pictures in order.
func (m *Meter) Add(p Picture) {
	before := m.previous
	m.previous = p
	counts := before.Shown > m.From
	if counts {
		// The picture before stayed for so many refreshes, and was older at each.
		held := math.Round(float64(p.Shown-before.Shown) / float64(m.Period))
		m.age += held * (float64(before.Shown-before.Drawn) + (held-1)/2*float64(m.Period))
		m.frames, m.refreshes = m.frames+1, m.refreshes+held
		m.lead += float64(p.Shown - p.Polled)
		m.motion += float64((p.Drawn - before.Drawn - (p.Shown - before.Shown)).Abs())
	}
	if p.FirstTick == 0 {
		return
	}
	// This frame's first tick sees every press since the last frame that had one.
	if span := float64(p.Polled - m.lastTick); counts {
		m.presses, m.wait = m.presses+span, m.wait+span*(float64(p.FirstTick-p.Polled)+span/2)
	}
	m.lastTick = p.Polled
}

// Figures reports false if too little was shown to tell.
func (m *Meter) Figures() (Figures, bool) {
	if m.refreshes == 0 || m.presses == 0 {
		return Figures{}, false
	}
	return Figures{
		Latency: time.Duration(m.age/m.refreshes + m.wait/m.presses),
		Lead:    time.Duration(m.lead / m.frames), Motion: time.Duration(m.motion / m.frames),
		Missed: 1 - m.frames/m.refreshes,
	}, true
}
