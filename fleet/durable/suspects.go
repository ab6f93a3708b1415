package durable

import "time"

// suspects finds a match that kills its process. Such a match would otherwise kill each server that takes it over.
//
// A crash does not say which match caused it, so every match of the dead server gets a strike. A match that then plays for
// a few seconds, its probation, is cleared of its strikes. The more strikes the matches have, the fewer of them a server starts at once.
// So each crash narrows the search, and a match is set aside only after it has crashed a server with no other suspect there.
type suspects struct {
	count, strikes int // how many are on probation here, and the most strikes among them
	until          time.Time
}

const (
	mostStrikes = 4
	// A failed tick leaves no unlisted which match is at fault. So it counts double, and the third failure in a row sets the match aside.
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
