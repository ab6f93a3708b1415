package fleet

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// A loop whose ticks cost far more than the usual one gives way: it has its turn when no other
// tick is due, and now and then even so. Those that give way share what is left evenly, by rank.

// isolation is the part of the agenda that holds those loops.
type isolation struct {
	due   queue         // by Loop.rank
	front time.Duration // the rank being served
	debt  time.Duration // the work that other turns may have before one of these must come

	// running are the workers in such a turn. Slow turns need no seat, and would take every processor.
	running []*worker
	openAt  time.Duration // when another may start

	usual, limit float32       // a tick's cost, and the cost beyond which it gives way
	suspicion    time.Duration // rises with first ticks that are costly, and falls with others
	waryUntil    time.Duration // until then, a loop that has not ticked gives way too
	survey       []surveyed
	surveyAt     time.Duration
	surveys      int
	surveyAbove  int64 // a demand that calls for one sooner
}

type surveyed struct{ cost, hz, demand float32 }

const (
	farMore = 8
	// Loops that give way get at least one part in so many of the workers' time.
	leastShare = 16
	// While there is time for all, a shorter tick than longTick harms nobody. One longer tick is enough to give way.
	longTick = time.Millisecond
	// costlyFor is for how many ticks a loop that is costly on average gives way, after one that was.
	costlyFor = 4
	// unevenlyCostlyFor takes its place if cheap ticks come between the costly ones, so that it still gives way at the next.
	unevenlyCostlyFor = 64
	// A turn that has lasted stuckAfter may be hung.
	stuckAfter = 250 * time.Millisecond

	surveyEvery  = 250 * time.Millisecond
	mostSurveyed = 256
)

func (s *isolation) holdsBack(l *Loop, now time.Duration) bool {
	return l.givesWay > 0 || l.samples == 0 && now < s.waryUntil && s.suspicion > 0
}

func (s *isolation) add(l *Loop) {
	if l.rank-l.interval > s.front { // its rank was among the other loops
		l.rank = s.front
	}
	l.place, l.rank = givingWay, max(l.rank, s.front-mostCredit)
	s.due.push(l, l.rank)
}

func (s *isolation) ready(now time.Duration) bool { return !s.due.empty() && now >= s.openAt }

// claimGivingWay gives a worker the turn of the first loop that has been giving way.
func (f *Fleet) claimGivingWay(w *worker, now time.Duration) time.Duration {
	s := &f.agenda.isolation
	l := s.due.first()
	s.due.pop()
	l.place, s.front = claimed, max(s.front, min(l.rank, now))
	s.debt = max(s.debt, leastShare*time.Duration(l.cost))
	if l.asleep {
		f.endSleep(l)
	}
	t := w.addTurn(l)
	t.gaveWay, t.usual = true, l.usualLength()
	if f.threads != nil && l.givesWay > 0 && l.apartFor <= 1 { // it works, and does not wait
		s.running = slices.DeleteFunc(s.running, func(other *worker) bool { return now-other.began >= stuckAfter })
		s.running = append(s.running, w)
		if len(s.running) >= f.cfg.Workers {
			s.openAt = now + stuckAfter
		}
	}
	return time.Duration(l.cost)
}

// leave notes that a worker's turn has ended or has blocked.
func (s *isolation) leave(w *worker) {
	if i := slices.Index(s.running, w); i >= 0 {
		s.running, s.openAt = slices.Delete(s.running, i, i+1), 0
	}
}

// weigh decides from a tick's work whether the loop's next is to give way.
func (s *isolation) weigh(l *Loop, costBefore float32, work, now time.Duration) {
	limit := s.limit
	if x := l.extras.Load(); x != nil {
		limit = max(limit, float32(x.reserve))
	}
	if l.samples == 1 {
		s.weighFirst(work, float32(work) > limit, now)
	}
	afterCheap := l.givesWay != costlyFor && l.givesWay != unevenlyCostlyFor
	switch {
	case float32(work) > limit && costBefore > limit && afterCheap:
		l.givesWay = unevenlyCostlyFor
	case float32(work) > limit && l.cost > limit:
		l.givesWay = costlyFor
	case float32(work) > limit && work > longTick:
		l.givesWay = max(l.givesWay, 1)
	case l.givesWay > costlyFor && l.cost <= limit:
		l.givesWay = costlyFor - 1
	case l.givesWay > 0:
		l.givesWay--
	}
}

// weighFirst notices a rush of new costly loops, whose first ticks would hold up the rest. A hiccup of the machine is no rush.
func (s *isolation) weighFirst(work time.Duration, costly bool, now time.Duration) {
	const mostEach, enough, leastRelief = 15 * time.Millisecond, 25 * time.Millisecond, 50 * time.Microsecond
	if !costly {
		s.suspicion = max(s.suspicion-max(work, leastRelief), 0)
		return
	}
	s.suspicion = min(s.suspicion+min(work, mostEach), enough)
	if s.suspicion == enough {
		s.waryUntil = now + time.Second
	}
}

// surveyCosts finds the limit from a sample of the loops.
func (f *Fleet) surveyCosts(now time.Duration) {
	s := &f.agenda.isolation
	s.survey, s.surveys = s.survey[:0], s.surveys+1
	// It looks more often at first, when few loops have ticked.
	s.surveyAt = now + min(longTick<<min(s.surveys, 8), surveyEvery)
	stride := len(f.loops)/mostSurveyed + 1
	for i := s.surveys % stride; i < len(f.loops); i += stride {
		if l := f.loops[i]; l.samples > 0 && l.place != resting && !l.asleep {
			hz := float32(stride) / float32(l.interval.Seconds())
			s.survey = append(s.survey, surveyed{l.cost, hz, min(l.cost*hz, float32(stride)*float32(time.Second))})
		}
	}
	slices.SortFunc(s.survey, func(a, b surveyed) int { return cmp.Compare(a.cost, b.cost) })
	room := float32(0.9 * f.cores * float64(time.Second)) // the work a second that it can be sure to do
	s.surveyAbove = max(int64(room), f.books.demand+f.books.demand/8)
	s.usual, s.limit = usualCost(s.survey, room), math.MaxFloat32
	switch {
	case len(s.survey) == 0:
	case float32(f.books.demand) <= room && now >= f.trouble.until:
		s.limit = max(farMore*s.usual, float32(longTick))
	default:
		s.limit = highestThatFits(s.survey, room)
	}
}

// usualCost returns the geometric mean of the cheapest ticks that fill the room. So no number of costly loops can make theirs usual.
func usualCost(loops []surveyed, room float32) float32 {
	var ticks, logs float64
	for _, l := range loops {
		hz := float64(l.hz)
		if l.demand > room {
			hz *= float64(room / l.demand)
		}
		ticks, logs, room = ticks+hz, logs+hz*math.Log(float64(max(l.cost, float32(tinyCost)))), room-l.demand
		if room <= 0 {
			break
		}
	}
	if ticks == 0 {
		return 0
	}
	return float32(math.Exp(logs / ticks))
}

// highestThatFits returns farMore times the usual cost. If there is room for a costlier kind of
// loop too, as for matches beside a crowd of lobbies, it goes by that kind instead.
func highestThatFits(loops []surveyed, room float32) (limit float32) {
	for len(loops) > 0 {
		next := max(farMore*usualCost(loops, room), loops[0].cost)
		for ; len(loops) > 0 && loops[0].cost <= next; loops = loops[1:] {
			room -= loops[0].demand
		}
		if room < 0 {
			return cmp.Or(limit, next)
		}
		limit = next
	}
	return limit
}

func (l *Loop) awaitsCostlyTick() bool {
	x := l.extras.Load()
	return x != nil && x.costlyUntil > 0
}

// noteCostly reports a loop that is losing time because it gives way. If that shows in a cheap
// tick, which would explain nothing, it waits for the loop's next costly one.
func (w *worker) noteCostly(t *turn, losing bool) {
	f, l, x := w.fleet, t.loop, t.loop.extra()
	f.mu.Lock()
	now, usual := f.now(), f.agenda.isolation.usual
	if losing && l.givesWay > 1 && now >= x.costlyAgain {
		x.costlyUntil = now + repeatAfter
	}
	news := now < x.costlyUntil && !t.mail && float32(t.took) > f.agenda.isolation.limit
	if news || now >= x.costlyUntil {
		x.costlyUntil = 0
	}
	if news {
		x.costlyAgain = now + repeatAfter
		f.books.incidents[Costly]++
	}
	report := news && f.reports.allow(now)
	f.mu.Unlock()
	if report {
		err := fmt.Errorf("fleet: a tick took %v and the fleet's usual one %v; there is not time for all, so it gives way",
			t.took.Round(time.Microsecond), time.Duration(usual).Round(time.Microsecond))
		f.report(t.incident(Costly, err, t.took))
	}
}
