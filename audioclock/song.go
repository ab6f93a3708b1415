package audioclock

import (
	"math"
	"sort"
	"time"

	"github.com/takt/takt/internal/ring"
)

// song converts between places in the song and playing time, which is how long the device
// has played. The two are the same until the speed changes.
type song struct{ parts ring.Ring[part] }

// part is played at one speed. The oldest also covers all that came before it.
type part struct {
	playingTime, place, at time.Duration // at its start
	speed                  float64
	// timed is set if the device was playing at its start, so that it was at that place at that time.
	timed bool
}

// keptParts covers a Delay or a past time of 4 s when the speed changes in every frame at 240 Hz.
const keptParts = 1024

func newSong() song {
	s := song{ring.New[part](keptParts)}
	s.restart(0, 1)
	return s
}

func (s *song) newest() *part { return s.parts.At(s.parts.Len() - 1) }

func (s *song) speed() float64 { return s.newest().speed }

func (s *song) restart(place time.Duration, speed float64) {
	s.parts.Clear()
	s.parts.Push(part{playingTime: place, place: place, speed: speed})
}

// change starts a part, but not before the last. It works out the part's place.
func (s *song) change(next part) {
	next.playingTime = max(next.playingTime, s.newest().playingTime)
	next.place = s.place(next.playingTime)
	if s.parts.Len() > 1 && next.playingTime == s.newest().playingTime {
		s.parts.PopNewest()
	}
	s.parts.Overwrite(&next)
}

// placeAt is place for a playing time that was reached at a known real time. If the speed has changed since then,
// placeAt counts back from the change. Later corrections of the playing time must not move the past.
func (s *song) placeAt(playingTime, at time.Duration) time.Duration {
	i := s.last(func(p *part) bool { return p.at <= at })
	p, place := s.parts.At(i), s.place(playingTime)
	if p != s.newest() && s.parts.At(i+1).timed {
		next := s.parts.At(i + 1)
		place = next.place - time.Duration(float64(next.at-at)*p.speed)
	}
	if p.timed && p.at <= at {
		return max(place, p.place)
	}
	return place
}

func (s *song) place(playingTime time.Duration) time.Duration {
	p := s.parts.At(s.last(func(p *part) bool { return p.playingTime <= playingTime }))
	return p.place + time.Duration(math.Round(float64(playingTime-p.playingTime)*p.speed))
}

func (s *song) playingTime(place time.Duration) time.Duration {
	p := s.parts.At(s.last(func(p *part) bool { return p.place <= place }))
	return p.playingTime + time.Duration(math.Round(float64(place-p.place)/p.speed))
}

// last returns the index of the newest part that has begun, or else the oldest.
func (s *song) last(begun func(*part) bool) int {
	return sort.Search(s.parts.Len()-1, func(i int) bool { return !begun(s.parts.At(i + 1)) })
}
