package schedule_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet/internal/load"
	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/internal/testkit/simtest"
)

var (
	seeds     = flag.Int("seeds", 150, "how many fleets to simulate")
	firstSeed = flag.Uint64("seed", 0, "the first one's seed")
)

const us, ms = time.Microsecond, time.Millisecond

// TestSimulation runs the pure parts of random fleets on model workers, through trouble and then calm.
// Healthy matches must lose nothing to bad ones, and every effect of the trouble must end with it.
func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+uint64(*seeds); seed++ {
		w := newWorld(seed)
		if err := w.run(); err != nil {
			t.Errorf("-seed %d -seeds 1: %s: %v", seed, w.story, err)
		}
	}
}

// player is one match.
type player struct {
	entry   schedule.Entry[*player]
	clock   match.Clock
	account load.Account

	usualCost time.Duration
	// misbehave, if it is set, gives the work and the wait of a tick during the trouble.
	misbehave func(index int64) (work, wait time.Duration)
	letters   int
	inTurn    bool
	knownBad  bool
	wasLong   bool // its last tick
	mayBlock  bool
	stopped   bool
}

// world is a fleet whose workers and time are a model.
type world struct {
	random   *rand.Rand
	story    string
	schedule *schedule.Schedule[*player]
	books    *load.Books
	players  []*player
	cores    float64

	hasShortBadTicks bool

	now         time.Duration
	events      []event
	freeWorkers int
	err         error

	troubleEnds time.Duration
	// Healthy matches may lose ticks from the start of a stall or of their own overload until a little after it.
	lossFrom, lossUntil time.Duration
	stalledUntil        time.Duration
	overloadUntil       time.Duration
	overload            float64
}

const (
	troubleBegins = 500 * ms
	// recovery is how long a fleet may take to get over any trouble.
	recovery = 3 * time.Second
	calm     = 500 * ms
	// longTick is the length from which the schedule tells a bad tick from a healthy one.
	longTick = 1049 * us
)

// In these seeds, dozens of bad matches on one worker have their first long tick together, or
// outlast an overload in which the healthy matches' own ticks were long. In 13083 a healthy match
// is on probation behind waves of spikes. In 32638 the bad ticks are just too short to be long.
func TestRareSeeds(t *testing.T) {
	for _, seed := range []uint64{22412, 66261, 67144, 83159, 16468, 35584, 13083, 32638} {
		if err := newWorld(seed).run(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), lossFrom: schedule.Never}
	w.freeWorkers = 1 + int(w.random.Float64()*w.random.Float64()*w.random.Float64()*8)
	if w.random.IntN(32) == 0 {
		w.freeWorkers = 1 + w.random.IntN(64)
	}
	cores := float64(w.freeWorkers)
	w.cores, w.schedule, w.books = cores, schedule.New[*player](cores), load.New(cores)
	w.troubleEnds = troubleBegins + w.between(time.Second, 6*time.Second)

	healthyLoad, cost := 0.1+0.55*w.random.Float64(), w.between(250*us, 700*us)
	w.story = fmt.Sprintf("%d workers, a load of %.2f in ticks of %v", w.freeWorkers, healthyLoad, cost)
	for demand := 0.0; demand < healthyLoad*cores; {
		p := w.add(w.between(cost*3/4, cost*5/4))
		demand += p.usualCost.Seconds() * p.clock.Rate().Hz()
	}
	for range w.random.IntN(3) {
		w.addBadKind()
	}
	w.addLoss()
	for range w.random.IntN(30) {
		w.addControl()
	}
	return w
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)))
}

func (w *world) inTrouble() time.Duration { return w.between(troubleBegins, w.troubleEnds) }

func (w *world) anyRate() takt.Rate { return takt.Hz([]int{10, 20, 30, 60}[w.random.IntN(4)]) }

func (w *world) add(cost time.Duration) *player {
	rate := w.anyRate()
	p := &player{usualCost: cost, clock: match.New(rate, takt.Tick{}, 0)}
	p.entry.ID = p
	p.clock.Start(w.schedule.NewPhase(w.now, rate.Interval(), len(w.players)))
	w.books.Open(&p.account, 0, p.state())
	w.players = append(w.players, p)
	w.reschedule(p)
	return p
}

// addBadKind adds matches that misbehave alike until the trouble ends, and are cheap afterwards.
func (w *world) addBadKind() {
	count, length := 1+w.random.IntN(16), w.between(2*ms, 80*ms)
	var kind string
	var misbehave func(index int64) (work, wait time.Duration)
	switch every := 2 + w.random.Int64N(int64(min(length/(200*us), 100))); w.random.IntN(4) {
	case 0:
		kind, misbehave = "costly", func(int64) (_, _ time.Duration) { return length, 0 }
	case 1:
		kind = fmt.Sprint("a spike in every ", every)
		misbehave = func(index int64) (_, _ time.Duration) { return length * time.Duration(1-min(index%every, 1)), 0 }
	case 2:
		kind, misbehave = "blocking", func(int64) (_, _ time.Duration) { return 20 * us, length }
	default:
		kind, misbehave = "costly and blocking", func(int64) (_, _ time.Duration) { return length / 2, length }
		w.hasShortBadTicks = w.hasShortBadTicks || length/2 < longTick
	}
	w.story += fmt.Sprintf("; %d bad: %s, %v", count, kind, length)
	w.at(w.between(0, time.Second), func() {
		for range count {
			w.add(20 * us).misbehave = misbehave
		}
	})
}

// addLoss may add trouble that costs even healthy matches their ticks: a stall, or a time in which they ask for too much.
func (w *world) addLoss() {
	from, length := w.inTrouble(), w.between(50*ms, 2*time.Second)
	getsOver := recovery
	switch w.random.IntN(3) {
	case 0:
		return
	case 1:
		w.story += fmt.Sprintf("; a stall of %v at %v", length, from)
		w.at(from, func() { w.stall(length) })
	default:
		overload := 1.5 + 8*w.random.Float64()
		w.story += fmt.Sprintf("; %.1f times the cost for %v at %v", overload, length, from)
		w.at(from, func() { w.overloadUntil, w.overload = from+length, overload })
		getsOver = 3 * recovery // their ticks were long, and at 10 Hz their means take that long to forget it
	}
	w.lossFrom, w.lossUntil = from, from+length+getsOver
	w.troubleEnds = max(w.troubleEnds, w.lossUntil+w.between(-time.Second, 2*time.Second)) // bad matches often outlast it
}

// stall stops the whole process. The turns in progress end that much later.
func (w *world) stall(length time.Duration) {
	w.stalledUntil = w.now + length
	for i := range w.events {
		if e := &w.events[i]; e.inTurn {
			e.at += length
		}
	}
	slices.SortStableFunc(w.events, func(a, b event) int { return cmp.Compare(b.at, a.at) })
	w.at(w.stalledUntil, func() {})
}

func (w *world) addControl() {
	at, length, choice := w.inTrouble(), w.between(ms, time.Second), w.random.IntN(5)
	w.at(at, func() {
		p := w.players[w.random.IntN(len(w.players))]
		if p.stopped {
			return
		}
		switch choice {
		case 0:
			p.clock.Pause(w.now)
			w.at(at+length, func() { p.clock.Resume(w.now); w.reschedule(p) })
		case 1:
			p.clock.SleepUntil(w.now, p.clock.Last(w.now).Index+p.clock.Rate().Ticks(length))
			p.knownBad = false // it may sleep through a spike, and so go long enough without one to be trusted
		case 2:
			if rate := w.anyRate(); rate.Hz() <= 2*p.clock.Rate().Hz() {
				p.clock.SetRate(w.now, rate)
			}
		case 3:
			p.letters += 1 + w.random.IntN(500)
		default:
			p.stopped = true
			p.clock.Stop(w.now)
			w.books.Close(&p.account, w.now)
			w.schedule.Weigh(&p.entry, schedule.Cost{})
		}
		w.reschedule(p)
	})
}

func (p *player) state() load.State {
	return load.State{Interval: p.clock.Interval(), Paused: p.clock.Paused(), Asleep: p.clock.Asleep()}
}

// reschedule, begin and finish join the parts as package fleet does.
func (w *world) reschedule(p *player) {
	if a := &p.account; !p.stopped {
		w.books.Update(a, p.state())
		w.schedule.Weigh(&p.entry, schedule.Cost{Mean: a.Cost(), Known: a.Known(), Interval: p.clock.Interval(), Demand: a.TickDemand()})
	}
	if !p.inTurn {
		w.schedule.Put(&p.entry, p.clock.Due(), p.letters > 0, w.now)
	}
}

func (w *world) begin(p *player, lane schedule.Lane) {
	w.schedule.Take(&p.entry, lane, p.mayBlock, w.now)
	p.inTurn = true
	w.freeWorkers--
	work, wait, late := 30*us, time.Duration(0), time.Duration(0)
	if lane == schedule.Mail {
		p.letters--
	} else {
		tick, due, dropped := p.clock.Next(w.now, w.schedule.Excused(&p.entry, lane, w.now))
		p.clock.Advance()
		late = w.now - due
		w.check(p, late, dropped)
		work, wait = w.costOf(p, tick.Index)
		w.checkLane(p, lane, work)
		p.wasLong = work >= longTick
	}

	// A block that comes unannounced keeps its worker until the watchdog has seen it.
	const watchdogTakes = 4 * ms
	began, kept := w.now, work
	if wait > 0 && !p.mayBlock {
		kept += min(wait, watchdogTakes)
	}
	if wait > 0 {
		p.mayBlock = true
		w.expect(event{w.now + kept, true, func() { w.freeWorkers++ }})
	}
	w.expect(event{w.now + work + wait, true, func() {
		if wait == 0 {
			w.freeWorkers++
		}
		w.finish(p, lane, load.Turn{Waited: late, Took: w.now - began, Work: work, Blocked: wait})
	}})
}

func (w *world) finish(p *player, lane schedule.Lane, turn load.Turn) {
	w.schedule.Release(&p.entry)
	if lane != schedule.Mail {
		w.books.CountTick(&p.account, turn, w.now)
	}
	w.schedule.Ran(&p.entry, lane, turn.Took, turn.Work, w.now)
	p.inTurn = false
	w.reschedule(p)
}

func (w *world) costOf(p *player, index int64) (work, wait time.Duration) {
	switch {
	case p.misbehave != nil && w.now >= troubleBegins && w.now < w.troubleEnds:
		work, wait = p.misbehave(index)
		return max(work, p.usualCost), wait
	case w.now < w.overloadUntil:
		return time.Duration(float64(p.usualCost) * w.overload), 0
	}
	return p.usualCost, 0
}

// check judges a tick that is about to run.
func (w *world) check(p *player, late time.Duration, dropped int64) {
	healthy, mayLose := p.misbehave == nil, w.now >= w.lossFrom && w.now < w.lossUntil
	over := w.now >= w.troubleEnds+recovery
	switch {
	case w.err != nil:
	case late < 0:
		w.err = fmt.Errorf("at %v a tick ran %v early", w.now, -late)
	case dropped > 0 && (over || healthy && !mayLose && !w.sharesOverload(p)):
		w.err = fmt.Errorf("at %v a match dropped %d ticks; healthy: %t; the trouble ends at %v", w.now, dropped, healthy, w.troubleEnds)
	case p.wasLong && late > 250*ms+p.clock.Interval():
		w.err = fmt.Errorf("at %v a match kept a backlog of %v after its own long tick", w.now, late)
	case over && late > 25*ms:
		w.err = fmt.Errorf("at %v a tick was %v late, though the trouble ended at %v", w.now, late, w.troubleEnds)
	}
}

// sharesOverload reports whether the short ticks do not fit, and the match asks for more than an even share of
// the workers. A bad match whose ticks are short is of like cost to a healthy one, and like costs get like shares.
func (w *world) sharesOverload(p *player) bool {
	const full = 0.9
	demandOf := func(p *player) float64 {
		if cost := p.account.Cost(); !p.stopped && cost < longTick {
			return cost.Seconds() * p.clock.Rate().Hz()
		}
		return 0
	}
	var demand float64
	for _, other := range w.players {
		demand += demandOf(other)
	}
	return w.hasShortBadTicks && demand > full*w.cores && demandOf(p) > w.cores/float64(len(w.players))
}

// checkLane sees that a bad match goes ahead of the healthy with only its first long tick.
func (w *world) checkLane(p *player, lane schedule.Lane, work time.Duration) {
	if p.misbehave == nil || work < 2*ms {
		return
	}
	if p.knownBad && lane == schedule.Cheap && w.err == nil {
		w.err = fmt.Errorf("at %v a bad match ran another tick of %v as a cheap one", w.now, work)
	}
	p.knownBad = true
}

func (w *world) run() error {
	end := w.troubleEnds + recovery + calm
	for w.now < end && w.err == nil {
		for w.nextEventAt() <= w.now {
			last := len(w.events) - 1
			run := w.events[last].run
			w.events = w.events[:last]
			run()
		}
		wake := end
		if w.now >= w.stalledUntil {
			wake = min(wake, w.employWorkers())
		}
		w.now = min(wake, w.nextEventAt())
	}
	for _, p := range w.players {
		if owed := p.clock.Owed(w.now); w.err == nil && (owed > 2 || p.letters > 0 || !simtest.Balances(p.clock.Ledger(w.now))) {
			w.err = fmt.Errorf("at the end a match has %d ticks and %d letters to run, and the ledger %+v", owed, p.letters, p.clock.Ledger(w.now))
		}
	}
	return w.err
}

// employWorkers gives each free worker a turn, and returns when one that is left over would wake.
func (w *world) employWorkers() time.Duration {
	for w.freeWorkers > 0 {
		entry, lane := w.schedule.Peek(w.now)
		if entry == nil {
			return max(w.schedule.NextAt(w.now), w.now+200*us)
		}
		w.begin(entry.ID, lane)
	}
	return schedule.Never
}

func (w *world) at(at time.Duration, run func()) { w.expect(event{at, false, run}) }

type event struct {
	at     time.Duration
	inTurn bool // it is part of a turn, so a stall puts it off
	run    func()
}

// expect keeps the events in order, with the next one last.
func (w *world) expect(e event) {
	i := len(w.events)
	for i > 0 && w.events[i-1].at <= e.at {
		i--
	}
	w.events = slices.Insert(w.events, i, e)
}

func (w *world) nextEventAt() time.Duration {
	if len(w.events) == 0 {
		return schedule.Never
	}
	return w.events[len(w.events)-1].at
}
