package live

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/measure"
)

// A list of known troubles would call a fleet healthy in any trouble that the list lacks. So the only evidence of health is an account
// of the ticks between two readings: each tick that fell due has run on time, has run late, was dropped, or is still owed.
// Each match's own clock says what is owed, so unforeseen trouble still shows, as ticks that did not run.

const (
	// A busy machine delays a few ticks, which are made up at once. So one in mostLate may be late.
	mostLate = 100
	// A match that has failed does not recover, and whoever is told of it needs time to open the page.
	failureLasts = 10 * time.Minute
	// A save is due every second, and may take another.
	mostUnsaved = 2 * time.Second
)

// judge collects the facts of a span.
type judge struct {
	span
	verdict measure.Verdict
}

func (j *judge) sayIf(holds bool, grade measure.Grade, format string, args ...any) {
	if holds {
		j.verdict.Add(grade, format, args...)
	}
}

// count adds a sentence about a running total, such as that of refusals. The format has one %s, for the number and its noun.
// A rise within the span gets the grade. A total from before the span is only a remark.
func (j *judge) count(grade measure.Grade, format, one, many string, from, to int64) {
	sentence := func(n int64) string { return fmt.Sprintf(format, measure.Count(n, one, many)) }
	switch recent := to - from; {
	case recent > 0 && from > 0:
		j.verdict.Add(grade, "%s %s, and %d before that.", sentence(recent), j.when(), from)
	case recent > 0:
		j.verdict.Add(grade, "%s %s.", sentence(recent), j.when())
	case to > 0:
		j.verdict.Add(measure.Remark, "%s earlier.", sentence(to))
	}
}

func (j *judge) inTrouble(w worstOf, state, preposition string) {
	worst := fmt.Sprintf("“%s”, %s %s", label(w.name), preposition, timeText(w.longest))
	j.sayIf(w.count == 1, measure.Failed, "1 match is %s: %s.", state, worst)
	j.sayIf(w.count > 1, measure.Failed, "%d matches are %s. The worst is %s.", w.count, state, worst)
}

func (s span) when() string {
	if s.length() == 0 { // a first look
		return "since this page was opened"
	}
	return "in the last " + timeText(s.length())
}

func matches[N int | int64](n N) string { return measure.Count(n, "match", "matches") }

func judgeFleet(s span) measure.Verdict {
	j, from, to := &judge{span: s}, s.from, s.to
	switch {
	case to.Closed && to.matches == 0:
		j.verdict.Add(measure.Unknown, "It has shut down.")
	case to.Closed:
		j.verdict.Add(measure.Unknown, "It is shutting down, and has %s left.", matches(to.matches))
	case to.Draining:
		j.verdict.Add(measure.Remark, "It is draining, and has %s left.", matches(to.matches))
	case to.matches == 0:
		j.verdict.Add(measure.Remark, "It has no match.")
	}
	j.inTrouble(to.hung, "hung", "for")
	failed := to.Incidents[fleet.Panicked] + to.Incidents[fleet.Failed]
	j.sayIf(failed > 0, to.failureGrade(), "%d of %s panicked or failed since the start, the latest %s ago.", failed, matches(to.Added), timeText(to.sinceFailure()))
	j.ticks()
	j.inTrouble(to.behind, "behind", "by")
	j.sayIf(to.Full, measure.Failed, "It is full: it has no room for another match like the latest.")
	j.count(measure.Failed, "It refused %s", "match", "matches", from.Refused, to.Refused)
	j.turns()
	j.count(measure.Failed, "Over MaxBlocked were blocked %s", "time", "times", from.Incidents[fleet.Saturated], to.Incidents[fleet.Saturated])
	j.store()
	return j.verdict
}

// judgeMatch takes the reason why the match has stopped, or nil.
func judgeMatch(s span, stopped error) measure.Verdict {
	j, to := &judge{span: s}, s.to
	j.sayIf(to.hung.count > 0, measure.Failed, "It is hung, and has been for %s.", timeText(to.hung.longest))
	switch {
	case stopped == nil:
		j.sayIf(to.anyFailed, to.failureGrade(), "A match of this name panicked or failed %s ago.", timeText(to.sinceFailure()))
		j.storeFailing()
		j.ticks()
	case errors.Is(stopped, takt.ErrStop):
		j.verdict.Add(measure.Unknown, "It has ended.")
	case errors.Is(stopped, fleet.ErrSuspended):
		j.verdict.Add(measure.Unknown, "It was suspended, to go on elsewhere.")
	case errors.Is(stopped, fleet.ErrClosed):
		j.verdict.Add(measure.Unknown, "It has ended with its fleet.")
	default:
		j.verdict.Add(measure.Failed, "It has failed: %s", errorText(stopped))
	}
	j.sayIf(to.behind.count > 0, measure.Failed, "It is behind by %s.", timeText(to.behind.longest))
	j.sayIf(to.PausedLoops > 0, measure.Remark, "It is paused.")
	j.sayIf(to.SleepingLoops > 0, measure.Remark, "It is asleep.")
	j.turns()
	return j.verdict
}

func (r *reading) failureGrade() measure.Grade {
	if r.sinceFailure() > failureLasts {
		return measure.Remark
	}
	return measure.Failed
}

// ticks gives the account of the ticks that were due.
func (j *judge) ticks() {
	late, dropped, owed := j.late(), j.dropped(), j.to.owed
	due := j.ran() + dropped + owed
	account := fmt.Sprintf("In the last %s, %s ran on time", timeText(j.length()), measure.Count(j.ran()-late, "tick", "ticks"))
	for _, part := range []struct {
		count     int64
		one, many string
	}{{late, "ran late", "ran late"}, {dropped, "was dropped", "were dropped"}, {owed, "is still owed", "are still owed"}} {
		if part.count > 0 {
			account += ", " + measure.Count(part.count, part.one, part.many)
		}
	}
	if last := strings.LastIndex(account, ", "); late+dropped+owed > 0 {
		account = account[:last] + " and" + account[last+1:]
	}
	switch {
	case j.to.at == 0:
		j.sayIf(!j.to.Closed, measure.Unknown, "The fleet is not running yet.")
	case j.length() == 0:
		j.verdict.Add(measure.Unknown, "Its ticks are being counted, which takes a second.")
	case due == 0:
		j.verdict.Add(measure.Remark, "No tick ran %s.", j.when())
	case dropped > 0 || owed > 0 || late*mostLate > due:
		j.verdict.Add(measure.Failed, "%s.", account)
	default:
		j.verdict.Add(measure.Met, "%s.", account)
	}
	j.sayIf(j.from.DroppedTicks > 0, measure.Remark, "It dropped %s earlier.", measure.Count(j.from.DroppedTicks, "tick", "ticks"))
}

// turns adds hangs and refused calls. The account of ticks can miss those, as in a match that is asleep.
func (j *judge) turns() {
	j.count(measure.Failed, "%s ended", "hang", "hangs", j.from.Hangs, j.to.Hangs)
	j.count(measure.Failed, "A full mailbox refused %s", "call", "calls", j.from.RefusedCalls, j.to.RefusedCalls)
}

func (j *judge) storeFailing() {
	j.sayIf(j.to.store.StoreFailing, measure.Failed, "The store is failing.")
}

func (j *judge) store() {
	from, to := j.from.store, j.to.store
	j.storeFailing()
	j.sayIf(to.OldestUnsaved > mostUnsaved, measure.Failed, "Saves lag: a crash now would undo %s of play.", timeText(to.OldestUnsaved))
	j.count(measure.Failed, "%s of the store failed", "call", "calls", from.StoreErrors, to.StoreErrors)
	j.count(measure.Failed, "Other servers took %s from this one", "match", "matches", from.Lost, to.Lost)
	j.count(measure.Remark, "It took over %s from dead servers", "match", "matches", from.Takeovers, to.Takeovers)
	j.sayIf(to.Waiting > 0, measure.Failed, "The store has %s waiting for a server.", matches(to.Waiting))
	j.sayIf(to.Unreadable > 0, measure.Failed, "This server cannot read %s in the store.", matches(to.Unreadable))
	j.sayIf(to.SetAside > 0, measure.Failed, "The store has %s set aside for failing or crashing.", matches(to.SetAside))
}
