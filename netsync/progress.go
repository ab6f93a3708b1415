package netsync

import "math"

const (
	// slackTicks allows for a server that reports whole ticks only.
	slackTicks = 1.5
	// slackSpeed is the share by which the speed may change between readings, and still be as expected.
	slackSpeed = 0.05
	// maxSpeedRatio limits the change of speed between two unexpected readings. Nothing else checks the second one.
	maxSpeedRatio = 4
)

// progress tracks the server's tick against the server's own clock. The network plays no part in that relation, so the
// latest reading is enough to fix it. One wild reading must not move the client, so an unexpected reading, as after a
// pause or dropped ticks, is accepted only when the next reading confirms it.
//
// An overloaded server may claim a speed that it does not reach, so the real speed is measured too.
type progress struct {
	Reading
	unexpected    Reading
	hasUnexpected bool

	// total has the real time that the server has run for, and the time that its ticks would take at the claimed speed.
	total      point
	pace       pace
	shortfalls int // readings in a row that fell well short of the one before

	// stalled is set while the server answers pings, but with the same position each time.
	stalled bool
	// slipped is set when the server has lost time in one step. Client.noteStalls clears it.
	slipped bool
}

func (c *progress) restart(r Reading) { *c = progress{Reading: r, pace: c.pace.emptied()} }

// actual returns the latest reading, with the speed that the server really has.
func (c *progress) actual() Reading {
	r := c.Reading
	r.Speed *= min(c.pace.speed(), 1)
	if c.stalled {
		r.Speed = 0
	}
	return r
}

// slowing is an early sign that the server has slowed. Measuring the new speed takes up to 1.5 s.
func (c *progress) slowing() bool { return c.shortfalls >= 2 }

// follow takes a reading, and reports whether the reading is accepted.
func (c *progress) follow(r Reading) bool {
	switch {
	case r.Clock-c.Clock <= 0: // overtaken on the way: good only for its timing
		return c.predicts(r)
	case c.predicts(r), c.hasUnexpected && c.unexpected.leadsTo(r):
		c.accept(r)
		return true
	}
	c.unexpected, c.hasUnexpected = r, true
	return false
}

func (c *progress) predicts(next Reading) bool {
	claimed, actual := c.Reading, c.actual()
	return math.Abs(next.Speed-c.Speed) <= slackSpeed*c.Speed && (claimed.predicts(next) || actual.predicts(next))
}

func (c *progress) accept(r Reading) {
	before, wasStalled := c.Reading, c.stalled
	if !c.predicts(r) {
		before = c.unexpected
	}
	c.stalled = r.Speed > 0 && before.ticksTo(r) == 0 && (wasStalled || before.fallsShort(r))
	c.slipped = c.slipped || wasStalled || r.Speed > 0 && c.fallsShort(r)
	switch {
	case c.hasUnexpected && c.fallsShort(c.unexpected) && c.unexpected.fallsShort(r):
		c.shortfalls = 2
	case c.fallsShort(r):
		c.shortfalls++
	default:
		c.shortfalls = 0
	}
	if c.Speed > 0 && r.Speed > 0 && !c.stalled && !wasStalled {
		const longest = 60 // a wild step would cost the sums their precision
		speed := (c.Speed + r.Speed) / 2
		c.total.real += min((r.Clock - c.Clock).Seconds(), longest)
		c.total.game += min(max(c.ticksTo(r)/speed, -longest), longest)
		// An overloaded server's readings run ahead during each of its long ticks, so the noise is one such tick.
		c.pace.add(c.total, 1/speed/min(max(c.pace.speed(), 0.2), 1))
	}
	c.Reading, c.hasUnexpected = r, false
}

// fallsShort reports whether the game ran from r to next at well below r's speed.
func (r Reading) fallsShort(next Reading) bool {
	expected := r.Speed * (next.Clock - r.Clock).Seconds()
	return expected-r.ticksTo(next) > max(expected/5, 1)
}

// predicts reports whether next is where r would be at its speed.
func (r Reading) predicts(next Reading) bool {
	return math.Abs(r.ticksTo(next)-r.Speed*(next.Clock-r.Clock).Seconds()) <= slackTicks
}

// leadsTo reports whether one server could give r and then next, even if it is
// overloaded or changing speed.
func (r Reading) leadsTo(next Reading) bool {
	ticks, seconds := r.ticksTo(next), (next.Clock - r.Clock).Seconds()
	fastest := max(r.Speed, next.Speed)
	return seconds > 0 && fastest <= maxSpeedRatio*min(r.Speed, next.Speed) &&
		ticks >= -slackTicks && ticks <= fastest*seconds+slackTicks
}

func (r Reading) ticksTo(next Reading) float64 {
	return float64(next.Tick-r.Tick) + next.Fraction - r.Fraction
}
