package destiny

import "time"

// UIClock is Destiny's UI clock: a 32-bit count of milliseconds that throws away
// each frame's fraction of one. It runs at 0.989 at 30 frames a second and stands
// still from 1,000. For a clock that loses nothing, use takt.Frame.UITime.
type UIClock struct {
	Now   uint32 // wraps after 49.7 days
	Added uint32 // by the latest frame
	Copy  uint32 // of Now
}

// Add counts one frame; pass it takt.Frame.Delta.
func (c *UIClock) Add(delta time.Duration) {
	c.Added = uint32(max(delta, 0).Milliseconds())
	c.Now += c.Added
	c.Copy = c.Now
}
