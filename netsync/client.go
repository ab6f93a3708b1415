package netsync

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Config describes a [Client]. The zero value suits an action game.
type Config struct {
	// Margin is how early an input should reach the server, beyond the allowances for jitter and loss. It may be up to 5
	// s. The default is a tick or a frame, whichever is longer, since a tick runs up to a frame after it falls due.
	Margin time.Duration
	// JumpBeyond is the largest error that the client corrects by steering. Beyond it the client jumps: see
	// [Status.Offset]. The default is 250 ms, the most is an hour, and it is never less than two ticks. If the client's
	// own frame is longer than JumpBeyond and drops ticks, the client jumps at once.
	JumpBeyond time.Duration
}

const (
	defaultJumpBeyond = 250 * time.Millisecond
	minJumpTicks      = 2
	// slowJumpBeyond replaces JumpBeyond while the server is slow, since a slow server's readings are rough.
	slowJumpBeyond = 3 * time.Second
)

// Status says where the client stands in one frame.
type Status struct {
	// Synced is false until the answers to four pings agree. Until then only Ping, Scale and Ignored are set.
	Synced bool
	// Offset, added to a local tick's Index, gives the server's number for that tick.
	Offset int64
	// Jumped is set in a frame that has chosen a new Offset, such as the first frame that is Synced. Predictions that
	// were made with the old Offset are no longer valid.
	Jumped bool

	// ServerTick estimates where the server is at the frame's Stamp. It goes back only
	// when the estimate was over 3 s too far on, as after a restart, or in a new epoch.
	ServerTick float64
	// ServerScale is the server's true speed over the client's tick rate: 0 in a pause,
	// and below 1 under overload. The client slows to it, if the game has not.
	ServerScale float64
	// RoundTrip is the mean of recent pings. The target is ahead of ServerTick by
	// half of it, plus Margin.
	RoundTrip time.Duration
	// Margin is how long an average input waits on the server before its tick. It is [Config.Margin] plus the allowances
	// for jitter, for a [Sender]'s resends, and for inputs that the server reports as late.
	Margin time.Duration
	// Ahead is how many ticks the client is beyond its target: negative if behind.
	Ahead float64
	// Scale is the steering now in force, from 0.95 to 1.05. Following a slow
	// server, and healing after a stall, come on top of it.
	Scale float64

	// Silence is the time since the last sample that was accepted.
	Silence time.Duration
	// Ignored counts the samples that were duplicate, late or not accepted.
	Ignored int64

	// Ping is set in the frames that should send a ping: ten a second.
	Ping bool
}

// Client keeps a game a little ahead of a server, so that each input arrives just before its tick. It estimates the
// server's tick from pings, and steers: it runs the game slightly fast or slow. Most games want [Prediction], which
// contains a Client.
//
// Add is safe from any goroutine. Call Steer on the goroutine that runs the frames.
type Client struct {
	game       Scaler
	jumpBeyond time.Duration

	mu sync.Mutex
	remote
	follower   follower
	steerer    steerer
	margin     margin
	pinger     pinger
	serverTick float64
	ignored    int64
	synced     bool
	offset     int64
	epochs     epochs
	frozen     bool // in the last frame
	far        faultTimer
	wrongRate  faultTimer
}

// New returns a Client that steers game, or an error that names what is wrong with cfg.
func New(game Scaler, cfg Config) (*Client, error) {
	switch {
	case game == nil:
		return nil, errNilGame
	case cfg.Margin < 0 || cfg.Margin > maxRoundTrip:
		return nil, fmt.Errorf("netsync: Margin is %v; want up to %v, or 0 for the default", cfg.Margin, maxRoundTrip)
	case cfg.JumpBeyond < 0 || cfg.JumpBeyond > time.Hour:
		return nil, fmt.Errorf("netsync: JumpBeyond is %v; want up to %v, or 0 for the default", cfg.JumpBeyond, time.Hour)
	}
	return &Client{
		game: game, jumpBeyond: cmp.Or(cfg.JumpBeyond, defaultJumpBeyond),
		remote: remote{link: newLink()}, follower: newFollower(), margin: margin{configured: cfg.Margin},
	}, nil
}

// Add takes the answer to a ping. It returns an error, and changes nothing, if a field is out of range. A sample that is
// a duplicate, is late, has an older epoch or disagrees with the others is not an error. Such samples are counted in
// [Status.Ignored].
func (c *Client) Add(s Sample) error {
	if err := s.check(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.takeInEpoch(s) && c.link.known() {
		c.ignored++
	}
	return nil
}

// AddEarliness tells a Client that has no [Sender] how early its inputs reach the server: pass [Ack.Earliness] whenever
// the Ack has one. The client then moves its lead until its inputs have [Config.Margin] to spare. AddEarliness returns
// an error, and changes nothing, if ticks is out of range.
func (c *Client) AddEarliness(ticks float64) error {
	if err := checkEarliness(ticks); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.margin.report(ticks)
	return nil
}

func checkEarliness(ticks float64) error {
	if !(math.Abs(ticks) <= maxAhead) {
		return fmt.Errorf("netsync: the earliness is %v; want from -%d to %d ticks", ticks, maxAhead, maxAhead)
	}
	return nil
}

// takeAck updates the margin from the server's report on the inputs. It reports false if the Ack has an older epoch.
func (c *Client) takeAck(a Ack) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.epochs.hear(a.Epoch) {
		return false
	}
	if a.HasEarliness {
		c.margin.report(float64(a.Earliness))
	}
	c.margin.resends, c.margin.loss = true, float64(a.Loss)
	return true
}

// Steer sets the game's speed for the frames after f. Call it once a frame, before the ticks. The client does not jump
// while the game is paused or frozen.
//
// Steer returns an error if the server has had another tick rate for a second, or if the game has no room for another
// time scale. The status is valid even then.
func (c *Client) Steer(f takt.Frame) (Status, error) {
	c.mu.Lock()
	status, scale := c.status(&f)
	err := c.checkRate(&f)
	c.mu.Unlock()
	return status, cmp.Or(steer(c.game, scale), err)
}

// checkRate allows a second, since the two ends cannot change their rates at the same instant.
func (c *Client) checkRate(f *takt.Frame) error {
	const rounding = time.Nanosecond
	own, server := f.TickRate.Interval(), c.progress.Interval
	differs := c.synced && own > 0 && server > 0 && (own-server).Abs() > rounding
	if !c.confirms(&c.wrongRate, differs, f.Stamp, time.Second) {
		return nil
	}
	return fmt.Errorf("netsync: the TickRate is %.6g Hz, and the server's is %.6g Hz; want the same", 1/own.Seconds(), 1/server.Seconds())
}

// status needs mu.
func (c *Client) status(f *takt.Frame) (status Status, scale float64) {
	status, hz := Status{Scale: 1, Ignored: c.ignored, Ping: c.pinger.due(f.Stamp)}, f.TickRate.Hz()
	status.Ping = c.epochs.observe(f.Stamp) || status.Ping
	c.margin.observe(f)
	if !c.link.known() || hz == 0 {
		return status, 1
	}
	server, untrimmed := c.progress.actual(), c.margin.untrimmed(f, c.link.outward.deviation)
	status.RoundTrip, status.Silence, status.Margin = c.link.roundTrip.mean, c.silence(f.Stamp), untrimmed+c.margin.trim
	status.ServerScale = server.Speed / hz
	tick := float64(server.Tick) + server.ticksAt(c.clockAt(f.Stamp))
	if c.inNewEpoch() || tick > c.serverTick || tick < c.serverTick-slowJumpBeyond.Seconds()*hz {
		c.serverTick = tick
	}
	status.ServerTick = c.serverTick

	steers := c.follower.observe(f, status.ServerScale, c.progress.slowing(), status.RoundTrip)
	c.noteStalls(f)
	c.aim(f, server, steers && !f.Limited && !f.Frozen, &status)
	c.frozen = f.Frozen
	if !steers && server.Speed > 0 && status.Ahead < 0 { // a hit-stop made of a pause, or of a scale of 0
		c.follower.heal(f.Stamp)
	}
	scale = 1
	if steers {
		ahead := status.Ahead / cmp.Or(server.Speed, hz)
		status.Scale = c.steerer.scale(f, ahead, settle)
		scale = c.follower.scale(f, status.Scale, ahead, c.margin.frame.Seconds())
	}
	if steers && server.Speed > 0 {
		c.margin.updateTrim(f, status.Ahead, untrimmed)
	}
	c.follower.applied = scale
	return status, scale
}

// inNewEpoch reports that the estimate of the server has moved to a new epoch, and the offset has yet to follow.
func (c *Client) inNewEpoch() bool { return c.epochs.offset != c.epochs.estimate }

// noteStalls starts a second of hard steering if either end has lost time in one step. An overloaded server loses time
// continuously, so the client follows that server's speed instead.
func (c *Client) noteStalls(f *takt.Frame) {
	if c.lostTime(f) || f.Limited || f.Frozen || c.synced && c.inNewEpoch() || c.progress.slipped && c.progress.pace.speed() >= 1 {
		c.follower.heal(f.Stamp)
	}
	if c.follower.healing.covers(f.Stamp) || c.hitched(f) {
		c.margin.distrustReports(f)
	}
	c.progress.slipped = false
}

func (c *Client) hitched(f *takt.Frame) bool { return f.Delta > 2*c.margin.frame }

// lostTime reports whether the game will not make up all of the frame's time.
func (c *Client) lostTime(f *takt.Frame) bool {
	return f.DroppedTicks > 0 || f.Reset || oneTickAFrame(f) && c.hitched(f)
}

// aim works out how far the client is from its target, and jumps if need be.
func (c *Client) aim(f *takt.Frame, server Reading, mayJump bool, status *Status) {
	// What the server's clock will read when a packet sent now gets there.
	arrival := f.Stamp + c.link.outward.mean
	// A float64 cannot hold a large tick number and its fraction, so the two are kept separate.
	whole, part := server.Tick-f.LastTick-f.OwedTicks, server.ticksAt(arrival+status.Margin)-f.Alpha
	ahead := func() float64 { return float64(c.offset-whole) - part }
	beyond := c.jumpBeyond
	if c.follower.slow.covers(f.Stamp) {
		beyond = max(beyond, slowJumpBeyond)
	}
	limit := max(beyond.Seconds()*max(f.TickRate.Hz(), server.Speed), minJumpTicks)
	// The client's own stall or freeze needs no ping to confirm it, and nor does a new epoch.
	stalled := mayJump && (c.frozen || f.Delta > c.jumpBeyond && c.lostTime(f)) && ahead() < -minJumpTicks
	undone := c.inNewEpoch() && math.Abs(ahead()) > minJumpTicks
	far := c.confirms(&c.far, mayJump && math.Abs(ahead()) > limit, f.Stamp, 0)
	c.epochs.offset = c.epochs.estimate
	if far || stalled || undone || !c.synced {
		c.synced, c.far, c.follower.healing, status.Jumped = true, faultTimer{}, period{}, true
		const slack = 0.125 // of a tick; any further behind, inputs would be late for a while
		c.offset = whole + int64(math.Ceil(part-slack))
	}
	status.Synced, status.Offset, status.Ahead = true, c.offset, ahead()
}

// faultTimer measures for how long a fault has shown without a break.
type faultTimer struct {
	held  bool
	since time.Duration
}

// lasted notes whether the fault shows now, and returns how long ago the fault began.
func (s *faultTimer) lasted(shows bool, now time.Duration) time.Duration {
	if !s.held || now < s.since {
		s.since = now
	}
	s.held = shows
	return now - s.since
}

// confirms reports whether a fault is real. A fault may come from an estimate that is merely out of date. So the fault
// must still show after the answer to a fresh ping: one sent at least the time after later than the fault began.
func (c *Client) confirms(s *faultTimer, shows bool, now, after time.Duration) bool {
	lasted := s.lasted(shows, now)
	if !shows {
		return false
	}
	age := now - c.link.newest().Sent
	return age >= 0 && age <= lasted-after
}
