package durable

import "time"

// suspects finds a match that kills its process, which would otherwise kill each survivor in turn.
//
// A crash does not say which match caused it, so every match of the dead server gets a strike. One that then plays
// through its probation is acquitted. The more strikes they have, the fewer are let onto a server at once, so the
// innocent are soon apart from the culprit. Only a match that has crashed a server all by itself is set aside.
type suspects struct {
	count, strikes int // how many are on probation here, and the most strikes among them
	until          time.Time
}

const (
	mostStrikes = 4
	// A failed tick does say whose fault it is, so the third in a row sets the match aside.
	strikesForFailure = 2
	probation         = 3 * time.Second
)

// atOnce is how many matches with so many strikes may be on probation on one server.
var atOnce = map[int]int{2: 256, 3: 16, mostStrikes: 1}

// admit reports whether a match with so many strikes may start now, and counts it if so.
func (s *suspects) admit(strikes int, now time.Time) bool {
	if _, suspect := atOnce[strikes]; !suspect {
		return true
	}
	if now.After(s.until) {
		*s = suspects{}
	}
	strikes = max(strikes, s.strikes)
	if s.count >= atOnce[strikes] {
		return false
	}
	*s = suspects{s.count + 1, strikes, now.Add(probation + saveEvery)}
	return true
}
