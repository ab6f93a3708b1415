package report

import (
	"fmt"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

// fall is a lasting drop in the frame rate. It needs no target, so it can be found in any log.
type fall struct {
	From    Figure `json:"from_fps"`
	To      Figure `json:"to_fps"`
	At      Figure `json:"at_seconds"`
	Seconds Figure `json:"seconds"`

	lasts bool // to the end
}

const (
	// A rate counts once it has been kept for so many stretches, of a second or one frame.
	keptFor = 3
	fallen  = 0.7
)

type stretch struct {
	at, length time.Duration
	frames     int
}

func (s stretch) rate() Figure { return fps(s.frames, s.length) }

func (s stretch) plus(later stretch) stretch {
	return stretch{s.at, s.length + later.length, s.frames + later.frames}
}

// longestFall returns nil if the rate never fell.
func longestFall(stream *timeline.Stream) *fall {
	var stretches []stretch
	for f := range stream.Frames() {
		last := len(stretches) - 1
		if last < 0 || stretches[last].length >= time.Second {
			stretches, last = append(stretches, stretch{at: f.At}), last+1
		}
		stretches[last] = stretches[last].plus(stretch{f.At, f.Length, 1})
	}
	var best Figure
	var longest *fall
	for i := 0; i < len(stretches); i++ {
		end := i
		for end < len(stretches) && stretches[end].rate() < fallen*best {
			end++
		}
		if end-i >= keptFor {
			low, last := stretches[i+1], stretches[end-1] // the first and the last may be partly at another rate
			for _, s := range stretches[i+2 : end-1] {
				low = low.plus(s)
			}
			began := onset(stream, stretches[max(i-1, 0)].at, best)
			seconds := Milliseconds(last.at+last.length-began) / 1000
			if longest == nil || seconds > longest.Seconds {
				longest = &fall{best, low.rate(), Milliseconds(began) / 1000, seconds, end == len(stretches)}
			}
			i = end - 1
		} else if i >= keptFor-1 && stretches[i].length >= time.Second {
			best = max(best, min(stretches[i].rate(), stretches[i-1].rate(), stretches[i-2].rate()))
		}
	}
	return longest
}

// onset returns when the first of several slow frames in a row began, from a time on.
func onset(stream *timeline.Stream, from time.Duration, rate Figure) time.Duration {
	const several = 3
	began, slow := from, 0
	for f := range stream.Frames() {
		switch {
		case f.At < from:
		case f.At > from+2*time.Second && slow == 0:
			return from + time.Second
		case fps(1, f.Length) >= fallen*rate:
			slow = 0
		case slow == 0:
			began, slow = f.At, 1
		case slow == several-1:
			return began
		default:
			slow++
		}
	}
	return began
}

func (f *fall) sentence() string {
	then := fmt.Sprintf("for %.0f s", f.Seconds)
	if f.lasts {
		then = "and stayed there"
	}
	return fmt.Sprintf("It fell from %.0f to %.0f frames a second at %.1f s, %s.", f.From, f.To, f.At, then)
}
