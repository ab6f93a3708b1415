// Package audioclock follows an audio device, whose clock runs slightly faster or slower than the computer's.
//
// A device takes sound from its buffer in blocks, here called steps. So the position that it reports moves in
// jumps, and the reports come late and unevenly. Give the reports to a [Clock], which has two uses:
//
//   - [Clock.Position] is a smooth position, to draw a song's notes and to judge a key press.
//   - [Clock.Ratio] is the speed at which a game must make sound, so that the buffer neither runs out nor grows.
//
// The package has no driver and no resampler.
package audioclock

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/takt/takt/internal/ring"
)

// Config describes a [Clock].
type Config struct {
	// Delay is how long sound takes from the device to the ear, as over Bluetooth, up
	// to 10 s either way. [Clock.Position] is that much earlier. It is real time, at any speed.
	Delay time.Duration
	// Level is how much sound [Clock.Ratio] keeps waiting in the buffer, up to 10 s.
	// It is real time, at any speed. By default the Clock chooses it: see [Clock.Level].
	Level time.Duration
}

// Clock follows one stream of sound. Its methods are safe from any goroutine, and allocate
// nothing. Positions are lengths of sound. All times are on one clock, such as takt.Loop.Now.
type Clock struct {
	mu         sync.Mutex
	delay      time.Duration
	fixedLevel time.Duration // zero if auto chooses
	auto       autoLevel
	device     device
	regulator  regulator
	song       song
	writes     ring.Ring[write]

	// played is the smooth position as of the time playedAt. It is in playing time: see [song].
	played, playedAt time.Duration
	playing          bool
	// heard is the result of Position for the time heardAt. Position never returns less for a later time.
	heard, heardAt time.Duration
}

const (
	longest = 10 * time.Second
	// The device's estimate shifts with each report, and the position must not. So the position closes the gap in
	// about settle, and runs at most mostSlew fast or slow to do so.
	settle   = 100 * time.Millisecond
	mostSlew = 0.05
	// A gap of over jumpBeyond is not closed slowly. The position jumps forward, or waits for the estimate to
	// catch up.
	jumpBeyond = 20 * time.Millisecond

	slowest, fastest = 0.1, 10.0
)

// New returns a Clock at position 0, or an error that names what is wrong with cfg.
func New(cfg Config) (*Clock, error) {
	if cfg.Level < 0 || cfg.Level > longest {
		return nil, fmt.Errorf("audioclock: Level is %v; want up to %v, or 0 for the default", cfg.Level, longest)
	}
	c := &Clock{fixedLevel: cfg.Level, auto: autoLevel{level: firstLevel}, song: newSong(), writes: ring.New[write](keptParts)}
	if err := c.SetDelay(cfg.Delay); err != nil {
		return nil, err
	}
	return c, nil
}

// SetDelay changes [Config.Delay], as a player calibrates it. The position moves by the difference at once.
func (c *Clock) SetDelay(delay time.Duration) error {
	if delay.Abs() > longest {
		return fmt.Errorf("audioclock: Delay is %v; want from -%v to %[2]v", delay, longest)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delay = delay
	c.forgetHeard()
	return nil
}

// SetSpeed says that the song plays at a multiple of its normal speed, from 0.1 to 10. Positions
// stay places in the song, so at 1.5 they gain 1.5 s in a second. The speed is kept over a seek.
//
// The change counts from the latest time that the Clock was given, so make it just after a
// [Clock.Report] or [Clock.Position]. If the device changes later, its reports correct that.
func (c *Clock) SetSpeed(speed float64) error {
	if math.IsNaN(speed) || speed < slowest || speed > fastest {
		return fmt.Errorf("audioclock: the speed is %v; want from %v to %v", speed, slowest, fastest)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.song.speed()
	if speed == before {
		return nil
	}
	if !c.device.known {
		c.song.restart(c.played, speed)
		c.forgetHeard()
		return nil
	}
	now := c.device.askedAt
	if c.playing {
		now = max(now, c.playedAt)
	}
	next := part{playingTime: c.playedBy(now), at: now, speed: speed, timed: true}
	if c.device.stopped(now) { // the position has run on past where the device stands
		next.playingTime, next.timed = c.device.played, false
	}
	// The smooth position or the latest report may lie beyond the change. Each must keep its place in the song.
	played, reported := c.song.place(c.played), c.song.place(c.device.played)
	c.song.change(next)
	c.played = c.song.playingTime(played)
	c.device.changeSpeed(c.song.playingTime(reported), before/speed)
	return nil
}

// Report says how much sound the device had played in all at a time. Call it from the device's callback. Asking a
// player for its position in every frame also works, but is less exact. Under [Clock.SetSpeed], played is the
// place in the song, not the length of the output.
//
// A pause or an underrun needs no call, since the position stops soon after the reports do. One bad report does
// not move the position, though one that is over 20 ms behind holds the position until the next. Three reports in
// a row that are further back count as a [Clock.Seek].
func (c *Clock) Report(played, at time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.device.wentBack(c.song.playingTime(played)) {
		c.seek(played)
	}
	c.device.report(c.song.playingTime(played), at)
	c.auto.report(c.device.played, at)
}

// Seek moves the position at once, either way. It stays there until the next report.
func (c *Clock) Seek(to time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seek(to)
}

func (c *Clock) seek(to time.Duration) {
	c.device.restart(to)
	c.song.restart(to, c.song.speed())
	c.played, c.playing = to, false
	c.forgetHeard()
}

// forgetHeard lets the position go back.
func (c *Clock) forgetHeard() { c.heard, c.heardAt = math.MinInt64, math.MinInt64 }

// Position returns the place in the sound that is being heard at a time. As time goes on the position never goes
// back, except at a seek. You may also ask about a time in the recent past, such as that of a key press. Past
// times and [Config.Delay] reach back over the last 1,024 calls of SetSpeed.
//
// Silence that was written counts too. To leave it out, use [Clock.SongPosition].
func (c *Clock) Position(at time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	position := c.song.placeAt(c.playedBy(at)-c.delay, at-c.delay)
	if at < c.heardAt {
		return position
	}
	// A negative delay looks ahead at the present speed, which may then fall.
	c.heard, c.heardAt = max(c.heard, position), at
	return c.heard
}

// playedBy moves the smooth position on to a time, and returns it. For an earlier time it counts back, and moves
// nothing.
func (c *Clock) playedBy(at time.Duration) time.Duration {
	if !c.device.known {
		return c.played
	}
	estimate := c.device.estimate(at)
	if !c.playing {
		c.playing, c.played, c.playedAt = true, max(c.played, estimate), at
	}
	elapsed := at - c.playedAt
	if elapsed <= 0 {
		return c.played - max(c.device.estimate(c.playedAt)-estimate, 0)
	}
	next := c.played + time.Duration(float64(elapsed)*c.device.speed())
	if gap := estimate - next; gap.Abs() > jumpBeyond {
		next = estimate
	} else {
		most := mostSlew * float64(elapsed)
		next += time.Duration(min(max(float64(gap)*min(float64(elapsed)/float64(settle), 1), -most), most))
	}
	c.played, c.playedAt = max(c.played, min(next, c.device.farthest())), at
	return c.played
}

// Ratio returns how fast the game must make sound to keep [Clock.Level] in the buffer. Call it after each write.
// written is how much sound the device has been given in all, and at is when the write was due, such as
// takt.Frame.Due.
//
// The ratio is from 0.995 to 1.005, which is too small a change to hear. Use it as a time scale, or give it to a
// resampler as the number of output samples for each input sample. Under [Clock.SetSpeed], written is a place in
// the song, and the ratio multiplies that speed.
func (c *Clock) Ratio(written, at time.Duration) float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.device.known {
		return 1
	}
	c.auto.write(at, &c.device)
	waiting := c.song.playingTime(written) - c.playedBy(at)
	return c.regulator.ratio(c.level()-waiting, at, c.device.speed())
}

// Level returns how much sound [Clock.Ratio] keeps in the buffer. Fill the buffer to this level at the start and
// after an underrun.
//
// Unless [Config.Level] is set, the level starts at 120 ms. It then follows what the game needs, as measured from
// the calls of Report and Ratio: one write, one frame, two of the device's steps and 10 ms. The level rises at
// once. It falls by 4 ms a second, to the most that the last 5 to 10 s have needed. One hitch does not raise it.
func (c *Clock) Level() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.level()
}

func (c *Clock) level() time.Duration { return cmp.Or(c.fixedLevel, c.auto.current()) }
