package audioclock

import (
	"sort"
	"time"
)

// write is the end of some sound from the song: where it lies in all that was written, and its place in the song.
type write struct{ written, place time.Duration }

// Wrote records which part of the song has just been written, for [Clock.SongPosition]. written is how much sound
// the device has now been given in all. place is where that sound ends in the song, such as a tick's Time. Call
// Wrote after each write of the song, and not after silence. The Clock remembers the last 1,024 calls.
func (c *Clock) Wrote(written, place time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.writes.Len() > 0 && c.writes.At(c.writes.Len()-1).written > written { // the stream has gone back
		c.writes.PopNewest()
	}
	c.writes.Overwrite(&write{written, place})
}

// SongPosition returns the place in the song that is being heard at a time, for a game that also writes silence or
// skips sound. The place stands still through silence, as in a pause, and jumps over sound that was skipped. It is
// 0 until the first [Clock.Wrote].
func (c *Clock) SongPosition(at time.Duration) time.Duration {
	heard := c.Position(at)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writes.Len() == 0 {
		return 0
	}
	i := sort.Search(c.writes.Len()-1, func(i int) bool { return c.writes.At(i).written >= heard })
	current := c.writes.At(i)
	place := current.place - max(current.written-heard, 0)
	if i > 0 && c.writes.At(i-1).place <= current.place { // silence between two writes holds the end of the first
		return max(place, c.writes.At(i-1).place)
	}
	return place
}
