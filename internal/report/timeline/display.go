package timeline

import "time"

// Display is what a log says of the screen. Each column is empty if the log lacks it, and
// otherwise has a value for each stored frame.
type Display struct {
	Dropped                Column[int64] // 1 if the frame never reached the screen, or else 0
	Times, AnimationErrors Column[time.Duration]
	// Multipliers is filled only under frame generation. It is 0 for a generated frame,
	// and otherwise how many rows stand for one frame that the game made.
	Multipliers Column[int64]

	// After says that Times is how long each frame stayed, not how long it was waited for.
	After bool
	// Unseen counts dropped frames that are not in the stream, since its frame times are the display's.
	Unseen int
}

// Stored returns the place of frame i in the columns of Display.
func (s *Stream) Stored(i int) int { return s.picked.stored(i) }

// Dropped reports whether the log says that frame i never reached the screen.
func (s *Stream) Dropped(i int) bool { return s.Display.Dropped.At(s.Stored(i)) == 1 }

// DisplayTime returns the display's time for frame i, or zero if the log has none or the frame was dropped.
func (s *Stream) DisplayTime(i int) time.Duration {
	if s.Dropped(i) {
		return 0
	}
	return max(s.Display.Times.At(s.Stored(i)), 0)
}

// HasDisplayTimes reports whether some frame has a DisplayTime.
func (s *Stream) HasDisplayTimes() bool {
	for i := range min(s.Len(), s.Display.Times.Len()) {
		if s.DisplayTime(i) > 0 {
			return true
		}
	}
	return false
}

// AsDisplayed returns the frames that have a DisplayTime, with that as their frame time. The stream must have no gaps.
func (s *Stream) AsDisplayed() *Stream {
	shown := *s
	shown.times, shown.picked, shown.count, shown.Total = s.Display.Times, nil, 0, 0
	for i := range s.Len() {
		if length := s.DisplayTime(i); length > 0 && length <= MaxTotal-shown.Total {
			shown.picked = shown.picked.with(shown.count, s.Stored(i))
			shown.count, shown.Total = shown.count+1, shown.Total+length
		} else if s.Dropped(i) {
			shown.Display.Unseen++
		}
	}
	return &shown
}
