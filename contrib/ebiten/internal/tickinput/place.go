package tickinput

import "math"

// longestSide bounds the sizes of a damaged recording.
const longestSide = 1 << 13

// OutsideSize returns what the game's Layout was given.
func (s Sample) OutsideSize() (width, height float64) {
	return min(max(s.Value(Screen, 0, OutsideWidth), 1), longestSide), min(max(s.Value(Screen, 0, OutsideHeight), 1), longestSide)
}

// Pixels returns the size of the final screen.
func (s Sample) Pixels() (width, height int) {
	outsideWidth, outsideHeight := s.OutsideSize()
	scale := s.Value(Screen, 0, Scale)
	pixels := func(side float64) int { return int(min(max(math.Round(side*scale), 1), longestSide)) }
	return pixels(outsideWidth), pixels(outsideHeight)
}

// InWindow returns where to put the cursor or a touch, on a monitor of this scale, for the game to see it where the sample has it.
func (s Sample) InWindow(kind Kind, device int64, monitorScale float64) (x, y float64) {
	pixelsWide, pixelsHigh := s.Pixels()
	width, height := s.Value(Screen, 0, Width), s.Value(Screen, 0, Height)
	if width <= 0 || height <= 0 {
		return 0, 0
	}
	// The engine centres the game's screen in the final one. This is its arithmetic, step by step, so that it rounds alike.
	zoom := min(float64(pixelsWide)/width, float64(pixelsHigh)/height)
	left, top := (float64(pixelsWide)-width*zoom)/2, (float64(pixelsHigh)-height*zoom)/2
	return unproject(s.Value(kind, device, X), monitorScale, left, zoom), unproject(s.Value(kind, device, Y), monitorScale, top, zoom)
}

// unproject inverts the engine's projection. The plain inverse can come back as 99.99999 for 100, which is another pixel.
// So this searches for the place that projects exactly, or failing that just further from zero.
func unproject(want, monitorScale, offset, zoom float64) float64 {
	guess := (want*zoom + offset) / monitorScale
	short, enough := guess-math.Copysign(1, want), guess+math.Copysign(1, want)
	for range 128 {
		middle := (short + enough) / 2
		if got := (middle*monitorScale - offset) / zoom; got == want {
			return middle
		} else if got > want == (want >= 0) {
			enough = middle
		} else {
			short = middle
		}
	}
	return enough
}
