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
// no part in that, so the latest reading is all it needs. One that surprises, as
// after a pause or dropped ticks, counts only when the next bears it out.
type course struct {
	Reading
	surprise  Reading
	surprised bool
}

// follow reports whether r is believed.
func (c *course) follow(r Reading) bool {
	switch {
	case r.Clock-c.Clock <= 0: // overtaken on the way: good only for its timing
		return c.predicts(r)
	case c.predicts(r), c.surprised && c.surprise.leadsTo(r):
		*c = course{Reading: r}
		return true
	}
	c.surprise, c.surprised = r, true
	return false
}

// predicts reports whether next is what r would become if nothing changed.
func (r Reading) predicts(next Reading) bool {
	return math.Abs(r.ticksTo(next)-r.Speed*(next.Clock-r.Clock).Seconds()) <= slackTicks &&
		math.Abs(next.Speed-r.Speed) <= slackSpeed*r.Speed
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
