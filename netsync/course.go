package netsync

import "math"

const (
	// slackTicks allows for a server that reports whole ticks only.
	slackTicks = 1.5
	// slackSpeed is the share by which the speed may change without surprise.
	slackSpeed = 0.05
	// maxSpeedRatio bounds the second of two surprises, which nothing else checks.
	maxSpeedRatio = 4
)

// course follows the server's game along the server's own clock. The network has
// no part in that, so the latest reading is enough to place it. One that surprises, as
// after a pause or dropped ticks, counts only when the next bears it out.
//
// An overloaded server may claim a speed that it does not reach, so that is measured too.
type course struct {
	Reading
	surprise  Reading
	surprised bool

	// The time that the server has run for, and that its ticks would take at the speed it claimed.
	total      point
	pace       pace
	shortfalls int // readings in a row that fell well short of the one before

	// A server that is stalled, and still answers, gives one position again and again.
	stalled bool
	// slipped is set when it has lost time in one step. Its reader clears it.
	slipped bool
}

func (c *course) restart(r Reading) { *c = course{Reading: r, pace: c.pace.emptied()} }

// actual returns the latest reading, with the speed that the server really has.
func (c *course) actual() Reading {
	r := c.Reading
	r.Speed *= min(c.pace.speed(), 1)
	if c.stalled {
		r.Speed = 0
	}
	return r
}

// faltering reports that the server seems to be slowing, before its speed can be measured.
func (c *course) faltering() bool { return c.shortfalls >= 2 }

// follow reports whether r is believed.
func (c *course) follow(r Reading) bool {
	switch {
	case r.Clock-c.Clock <= 0: // overtaken on the way: good only for its timing
		return c.predicts(r)
	case c.predicts(r), c.surprised && c.surprise.leadsTo(r):
		c.believe(r)
		return true
	}
	c.surprise, c.surprised = r, true
	return false
}

func (c *course) predicts(next Reading) bool {
	claimed, actual := c.Reading, c.actual()
	return math.Abs(next.Speed-c.Speed) <= slackSpeed*c.Speed && (claimed.predicts(next) || actual.predicts(next))
}

func (c *course) believe(r Reading) {
	before, wasStalled := c.Reading, c.stalled
	if !c.predicts(r) {
		before = c.surprise
	}
	c.stalled = r.Speed > 0 && before.ticksTo(r) == 0 && (wasStalled || before.fallsShort(r))
	c.slipped = c.slipped || wasStalled || r.Speed > 0 && c.fallsShort(r)
	switch {
	case c.surprised && c.fallsShort(c.surprise) && c.surprise.fallsShort(r):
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
		// Through each of its long ticks, an overloaded server's readings run ahead.
		c.pace.add(c.total, 1/speed/min(max(c.pace.speed(), 0.2), 1))
	}
	c.Reading, c.surprised = r, false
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
