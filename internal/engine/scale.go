package engine

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/takt/takt/internal/wide"
)

// Scale is a time scale, as a count of 1/unit. One denominator for all scales
// lets a remainder carry exactly from one scale to the next.
type Scale int64

const (
	// unit divides by 1 to 16 and by 10,000, so thirds and short decimals are exact.
	unit Scale = 720_720_000

	maxScale  = 1_000_000
	maxLayers = 16
)

// ScaleOf returns the nearest Scale.
func ScaleOf(scale float64) Scale { return Scale(math.Round(scale * float64(unit))) }

func (r Scale) float() float64 { return float64(r) / float64(unit) }

func (r Scale) times(other Scale) Scale {
	if r == unit {
		return other
	}
	return Scale(wide.Floor(int64(r), int64(other), int64(unit)))
}

// Apply returns the game time in d of real time, rounded down.
func (r Scale) Apply(d time.Duration) time.Duration {
	if r == unit {
		return d
	}
	return time.Duration(wide.Floor(int64(d), int64(r), int64(unit)))
}

// Undo returns the real time in d of game time, rounded down, for r > 0.
func (r Scale) Undo(d time.Duration) time.Duration {
	return time.Duration(wide.Floor(int64(d), int64(unit), int64(r)))
}

// layer is one named scale, at rest or on a straight ramp.
type layer struct {
	name          string
	from, to      Scale
	elapsed, over time.Duration
}

func (l *layer) ramping() bool { return l.elapsed < l.over }

func (l *layer) now() Scale {
	switch {
	case !l.ramping():
		return l.to
	case l.to >= l.from:
		return l.from + Scale(wide.Floor(int64(l.to-l.from), int64(l.elapsed), int64(l.over)))
	}
	return l.from - Scale(wide.Floor(int64(l.from-l.to), int64(l.elapsed), int64(l.over)))
}

// advance moves the ramp on by d and returns the mean scale over that time, so
// that a ramp covers the same game time at any frame rate.
func (l *layer) advance(d time.Duration) Scale {
	ramping := min(d, l.over-l.elapsed)
	if ramping <= 0 {
		return l.now()
	}
	before := l.now()
	l.elapsed += ramping
	onRamp := wide.Floor(int64(before+l.now())/2, int64(ramping), int64(d))
	return Scale(onRamp + wide.Floor(int64(l.to), int64(d-ramping), int64(d)))
}

// layers is every scale that is not at rest at 1, in the order they were set.
type layers []layer

func (ls *layers) set(name string, scale float64, over time.Duration) error {
	if !(scale >= 0 && scale <= maxScale) {
		return fmt.Errorf("takt: scale is %v; want from 0 to %d", scale, maxScale)
	}
	if over < 0 {
		return fmt.Errorf("takt: ramp length is %v; want 0 or more", over)
	}
	next := layer{name: name, from: unit, to: ScaleOf(scale), over: over}
	if i := slices.IndexFunc(*ls, func(l layer) bool { return l.name == name }); i >= 0 {
		next.from = (*ls)[i].now()
		(*ls)[i] = next
	} else if len(*ls) < maxLayers {
		*ls = append(*ls, next)
	} else {
		return fmt.Errorf("takt: scale %q would be one too many; want at most %d that are not 1", name, maxLayers)
	}
	ls.prune()
	return nil
}

// advance moves every ramp on by d and returns the product of their means.
func (ls *layers) advance(d time.Duration) Scale {
	product := unit
	for i := range *ls {
		product = product.times((*ls)[i].advance(d))
	}
	ls.prune()
	return min(product, maxScale*unit)
}

// preview returns what advance would, without moving the ramps. NextTick uses the result and must never be late.
// With several ramps, the product of their means can be too low, so each ramp after the first is taken at its
// highest.
func (ls layers) preview(d time.Duration) Scale {
	product, first := unit, true
	for _, l := range ls {
		before, ramping := l.now(), l.ramping()
		scale := l.advance(d)
		if ramping && !first {
			scale = max(before, l.now())
		}
		product, first = product.times(scale), first && !ramping
	}
	return min(product, maxScale*unit)
}

// peak returns the product of the highest value that each scale will have from now on.
func (ls layers) peak() Scale {
	product := unit
	for i := range ls {
		product = product.times(max(ls[i].now(), ls[i].to))
	}
	return min(product, maxScale*unit)
}

// ramps returns how many are on a ramp.
func (ls layers) ramps() (count int) {
	for i := range ls {
		if ls[i].ramping() {
			count++
		}
	}
	return count
}

func (ls *layers) prune() {
	*ls = slices.DeleteFunc(*ls, func(l layer) bool { return !l.ramping() && l.to == unit })
}
