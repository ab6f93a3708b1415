package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/takt/takt"
)

// ScaleName is the time scale that a [Client] steers with. Set it back to 1 after
// leaving a server.
const ScaleName = "netsync"

// Scaler is what a [Client] steers: a [*takt.Loop] or a [*takt.Stepper], under any
// policy but [takt.Variable], whose ticks have no rate.
type Scaler interface {
	RampScale(name string, to float64, over time.Duration) error
}

// Config describes a [Client]. The zero value suits an action game.
type Config struct {
	// Margin is the lead to keep beyond what the round trip and its jitter call
	// for, up to 5 s. The default is one tick, since a tick runs up to a frame
	// after it falls due.
	Margin time.Duration
	// JumpBeyond is how far off the client must be before it jumps, up to an hour.
	// The default is 250 ms, which takes 5 s to steer away. It is never less than
	// two ticks.
	JumpBeyond time.Duration
}

const (
	maxSteer = 0.05
	// settle is the time constant of steering: small errors shrink to a third in it.
	settle = 500 * time.Millisecond
	// marginDeviations covers all of an even spread, and 98% of a normal one.
	marginDeviations = 2.5

	defaultJumpBeyond = 250 * time.Millisecond
	minJumpTicks      = 2
)

// Status says where the client stands in one frame.
type Status struct {
	// Synced is false until four samples agree. Till then only Scale and Ignored are set.
	Synced bool
	// Offset, added to a local tick's Index, gives the server's number for that tick.
	Offset int64
	// Jumped is set when Offset has been chosen afresh, as on the first frame that
	// is Synced. Predictions made under the old one are void.
	Jumped bool

	// ServerTick estimates where the server is at the frame's Stamp.
	ServerTick float64
	// ServerScale is the server's speed over the client's tick rate: 0 in a pause.
	ServerScale float64
	// RoundTrip is the mean of recent pings. The target is ahead of ServerTick by
	// half of it, plus Margin.
	RoundTrip time.Duration
	// Margin is [Config.Margin] plus the allowance for jitter.
	Margin time.Duration
	// Ahead is how many ticks the client is beyond its target: negative if behind.
	Ahead float64
	// Scale is the steering now in force, from 0.95 to 1.05.
	Scale float64

	// Silence is the time since the last sample that was believed.
	Silence time.Duration
	// Ignored counts the samples that were duplicate, late or not believed.
	Ignored int64
}

// Client estimates a server's tick and steers a game towards it. Add is safe from
// any goroutine; Steer belongs to the one that runs the frames.
type Client struct {
	game Scaler
	cfg  Config

	mu       sync.Mutex
	link     link
	course   course
	ignored  int64
	synced   bool
	offset   int64
	far      bool
	farSince time.Duration
}

// New returns a Client that steers game, or an error that names what is wrong with cfg.
func New(game Scaler, cfg Config) (*Client, error) {
	switch {
	case game == nil:
		return nil, errors.New("netsync: the game is nil; want a *takt.Loop or a *takt.Stepper")
	case cfg.Margin < 0 || cfg.Margin > maxRoundTrip:
		return nil, fmt.Errorf("netsync: Margin is %v; want up to %v, or 0 for one tick", cfg.Margin, maxRoundTrip)
	case cfg.JumpBeyond < 0 || cfg.JumpBeyond > time.Hour:
		return nil, fmt.Errorf("netsync: JumpBeyond is %v; want up to %v, or 0 for the default", cfg.JumpBeyond, time.Hour)
	}
	cfg.JumpBeyond = cmp.Or(cfg.JumpBeyond, defaultJumpBeyond)
	return &Client{game: game, cfg: cfg, link: newLink()}, nil
}

// Add takes one sample. It returns an error, and changes nothing, if a field is
// out of range. A sample that is duplicate, late or at odds with the others is
// no error: it is counted in [Status.Ignored].
func (c *Client) Add(s Sample) error {
	if err := s.check(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.take(s) && c.link.known() {
		c.ignored++
	}
	return nil
}

// take reports whether s is believed.
func (c *Client) take(s Sample) bool {
	switch {
	case c.link.repeats(s):
		return false
	case !c.link.expects(s):
		if !c.link.doubt(s) {
			return false
		}
		c.course = course{Reading: s.Server}
	case c.course.follow(s.Server):
		c.link.believe(s)
	default:
		return false
	}
	return true
}

// Steer sets the game's speed for the frames after f. Call it once a frame, before
// the ticks. While the game is paused it neither steers nor jumps. The only error
// is the game's, when it has no room for another scale.
func (c *Client) Steer(f takt.Frame) (Status, error) {
	status := c.status(f)
	if err := c.game.RampScale(ScaleName, status.Scale, 0); err != nil {
		return status, fmt.Errorf("netsync: %w", err)
	}
	return status, nil
}

func (c *Client) status(f takt.Frame) Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	status, hz := Status{Scale: 1, Ignored: c.ignored}, f.TickRate.Hz()
	if !c.link.known() || hz == 0 {
		return status
	}
	status.RoundTrip = c.link.roundTrip.mean
	status.Margin = cmp.Or(c.cfg.Margin, f.TickRate.Interval()) +
		time.Duration(marginDeviations*float64(c.link.outward.deviation))
	status.Silence = max(f.Stamp-c.link.newest().Received, 0)

	// What the server's clock will read when a packet sent now gets there.
	arrival := f.Stamp + c.link.outward.mean
	server := c.course.Reading
	status.ServerTick = float64(server.Tick) + server.ticksAt(arrival-status.RoundTrip/2)
	status.ServerScale = server.Speed / hz

	// Whole ticks stay apart from fractions, which a float64 could not hold beside them.
	whole, part := server.Tick-f.LastTick-f.OwedTicks, server.ticksAt(arrival+status.Margin)-f.Alpha
	ahead := func() float64 { return float64(c.offset-whole) - part }
	limit := max(c.cfg.JumpBeyond.Seconds()*max(hz, server.Speed), minJumpTicks)
	if c.staysFar(running(f) && math.Abs(ahead()) > limit, f.Stamp) || !c.synced {
		c.synced, c.far, status.Jumped = true, false, true
		c.offset = whole + int64(math.Round(part))
	}
	status.Synced, status.Offset, status.Ahead = true, c.offset, ahead()

	if running(f) {
		// Long frames need a gentler hand, or each would overshoot.
		seconds := max(settle.Seconds(), 2*f.Delta.Seconds())
		status.Scale -= min(max(status.Ahead/cmp.Or(server.Speed, hz)/seconds, -maxSteer), maxSteer)
	}
	return status
}

// staysFar reports whether the client is far off even by a ping sent since it first
// seemed so. Until then, the fault may lie in old news of the server.
func (c *Client) staysFar(far bool, now time.Duration) bool {
	if !c.far || now < c.farSince {
		c.farSince = now
	}
	c.far = far
	sent := c.link.newest().Sent
	return far && sent >= c.farSince && sent <= now
}
