package live_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

var seeds = flag.Uint64("seeds", 30, "how many histories of a fleet to play")

// A history is played in rounds. Something happens, and then a viewer looks at the fleet and at one match.
// The truth comes from what the test did, what its own ticks saw and each match's ledger, and never from the fleet's totals.
const (
	round         = 2 * time.Second // long enough for the page to need no rest
	roundsInASpan = 5
	interval      = 100 * ms
)

// tally is what has happened so far. Troubles are those that end: a hang, a refusal, or a round of an outage.
type tally struct{ ran, late, dropped, troubles int }

func (t tally) minus(u tally) tally {
	return tally{t.ran - u.ran, t.late - u.late, t.dropped - u.dropped, t.troubles - u.troubles}
}

type player struct {
	*fleet.Loop
	tally
	hung, failed, gone bool
	hangs              chan time.Duration // for its next tick
	onStopHangs        time.Duration
}

type story struct {
	*server
	random *rand.Rand
	store  *durabletest.Store // nil unless the fleet is durable
	log    []string

	mu               sync.Mutex
	players          []*player
	tally            tally
	asked            time.Duration // the latest match's Reserve
	failures         int
	draining, closed bool
}

func (s *story) note(change func()) { s.mu.Lock(); defer s.mu.Unlock(); change() }

func (s *story) hangFor(p *player, length time.Duration) {
	if length > 0 {
		s.note(func() { p.hung = true })
		time.Sleep(length)
		s.note(func() { p.hung = false; p.troubles++; s.tally.troubles++ })
	}
}

func (s *story) admit(reserve time.Duration) {
	s.asked = reserve
	p := &player{hangs: make(chan time.Duration, 1)}
	loop, err := s.Admit(fleet.LoopConfig{
		Name: strconv.Itoa(len(s.players)), TickRate: takt.Hz(10), Reserve: reserve, Mailbox: 2,
		Tick: func(tick fleet.Tick) error {
			late := oneIf(s.Now()-tick.Due >= interval)
			if len(p.hangs) > 0 {
				s.hangFor(p, <-p.hangs)
			}
			s.note(func() { p.ran++; p.late += late; s.tally.ran++; s.tally.late += late })
			return nil
		},
		OnStop: func(error) {
			var length time.Duration
			s.note(func() { length = p.onStopHangs })
			s.hangFor(p, length)
			s.note(func() { p.gone = true })
		},
	})
	s.note(func() {
		if p.Loop = loop; err == nil {
			s.players = append(s.players, p)
		} else if !s.closed {
			s.tally.troubles++
		}
	})
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (s *story) post(p *player, fn func()) {
	if err := p.Post(fn); err != nil && p.Err() == nil {
		s.note(func() { p.troubles++; s.tally.troubles++ })
	}
}

// act does one thing. Most rounds are quiet, so that the fleet is often healthy.
func (s *story) act(ctx context.Context) {
	p, hang := s.players[s.random.IntN(len(s.players))], time.Duration(s.random.IntN(3))*round+700*ms
	actions := []struct {
		name   string
		weight int
		do     func()
	}{
		{"nothing", 60, func() {}},
		{"admit", 8, func() { s.admit(ms) }},
		{"admit a large one", 4, func() { s.admit(45 * ms) }},
		{"pause", 6, p.Pause}, {"resume", 6, p.Resume}, {"wake", 6, p.Wake}, {"stop", 2, p.Stop},
		{"sleep", 6, func() { p.SleepUntil(math.MaxInt64) }},
		{"hang in a tick", 2, func() {
			if stats := p.Stats(); !stats.Paused && !stats.Asleep && stats.HungFor == 0 && len(p.hangs) == 0 {
				p.hangs <- hang
			}
		}},
		{"hang in a post", 2, func() { s.post(p, func() { s.hangFor(p, hang) }) }},
		{"hang in OnStop", 2, func() { s.note(func() { p.onStopHangs = hang }); p.Stop() }},
		{"flood", 2, func() {
			for range 3 {
				s.post(p, func() { time.Sleep(ms) })
			}
		}},
		{"panic", 1, func() { s.post(p, func() { s.note(func() { p.failed = true; s.failures++ }); panic("planted") }) }},
		{"drain", oneIf(s.store == nil), func() { s.draining = true; go func() { _ = s.Drain(ctx, nil) }() }},
		{"shut down", oneIf(s.store == nil), func() { s.closed = true; go func() { _ = s.Shutdown(ctx) }() }},
		{"outage", 4 * oneIf(s.store != nil), func() {
			s.store.SetFault(durabletest.Fault{Down: true})
			time.AfterFunc(round/2, func() { s.store.SetFault(durabletest.Fault{}); s.note(func() { s.tally.troubles++ }) })
		}},
	}
	for {
		if a := actions[s.random.IntN(len(actions))]; s.random.IntN(60) < a.weight {
			s.log = append(s.log, a.name+" "+p.Name())
			a.do()
			return
		}
	}
}

func colourOf(recent tally, inTrouble, ended bool) string {
	switch {
	case inTrouble || recent.troubles > 0 || recent.dropped > 0:
		return red
	case ended || recent.ran == 0:
		return neutral
	}
	return green
}

// check compares a page with the truth. A figure that the page leaves out must be zero.
func (s *story) check(path, colour string, recent tally, figures map[string]int) {
	s.t.Helper()
	got, text := verdictIn(s.get(path).Body.String())
	figure := func(pattern string) (n int) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(text); found != nil {
			n, _ = strconv.Atoi(found[1])
		}
		return n
	}
	figures[`(\d+) ticks? ran on time`], figures[`(\d+) ran late`], figures[`(\d+) \w+ dropped`] = recent.ran-recent.late, recent.late, recent.dropped
	for pattern, want := range figures {
		if figure(pattern) != want {
			s.t.Fatalf("%s: want %d for %q: %s\nafter %q", path, want, pattern, text, s.log)
		}
	}
	if owes := strings.Contains(text, "still owed"); owes != strings.Contains(text, "behind") && !strings.Contains(text, "being counted") {
		s.t.Fatalf("%s contradicts itself: %s", path, text)
	}
	if got != colour || regexp.MustCompile(`\b1 (matches|ticks|hangs|calls|are|were)|-\d`).MatchString(text) {
		s.t.Fatalf("%s is %q; want %q: %s\nafter %q", path, got, colour, text, s.log)
	}
}

// checkFleet returns the colour that the page had to have.
func (s *story) checkFleet(recent tally) string {
	var hung, left int
	for _, p := range s.players {
		hung, left = hung+oneIf(p.hung), left+oneIf(!p.gone)
	}
	_, text := verdictIn(s.get("fleet").Body.String())
	full := strings.Contains(text, "It is full")
	if room := s.HasRoom(takt.Hz(10), s.asked); full != (!room && !s.draining && !s.closed) {
		s.t.Fatalf("HasRoom is %t: %s\nafter %q", room, text, s.log)
	}
	colour := colourOf(recent, hung > 0 || s.failures > 0 || full, s.closed)
	s.check("fleet", colour, recent, map[string]int{
		`(\d+) \w+ \w+ hung`: hung, `of (\d+) \w+ panicked`: len(s.players) * oneIf(s.failures > 0),
		`(\d+) of \d+ \w+ panicked`: s.failures, `has (\d+) \w+ left`: left * oneIf(s.draining || s.closed),
	})
	return colour
}

func TestVerdictsAgreeWithRandomHistories(t *testing.T) {
	seen := map[string]int{}
	for seed := range simtest.Seeds(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { playHistory(t, seed, seen) })
		})
	}
	t.Log("verdicts by colour:", seen)
	if *seeds > 10 && !testing.Short() && len(seen) < 6 {
		t.Error("some colour was never the true one")
	}
}

func playHistory(t *testing.T, seed uint64, seen map[string]int) {
	s := &story{server: newServer(t, fleet.Config{}), random: rand.New(rand.NewPCG(seed, 0))}
	if seed%2 == 0 {
		go func() { _ = s.Run(t.Context()) }()
	} else {
		s.store = durabletest.NewStore()
		s.host(t.Context(), s.store)
	}
	for range 1 + s.random.IntN(3) {
		s.admit(ms)
	}
	watched := s.players[0]
	ofFleet, ofMatch := []tally{{}}, []tally(nil)
	look := func() {
		s.tally.dropped = 0
		for _, p := range s.players {
			p.dropped = int(p.Ledger().DroppedTicks)
			s.tally.dropped += p.dropped
		}
		ofFleet, ofMatch = append(ofFleet, s.tally), append(ofMatch, watched.tally)
		seen["fleet "+s.checkFleet(recentOf(ofFleet))]++
		if p, recent := watched, recentOf(ofMatch); !p.gone && p.Err() == nil {
			colour := colourOf(recent, p.hung, false)
			s.check("match?match=0", colour, recent, map[string]int{})
			seen["match "+colour]++
		} else if got, text := verdictIn(s.get("match?match=0").Body.String()); got == green || (p.hung || p.failed) && got != red {
			t.Fatalf("a match that has stopped is %q: %s\nafter %q", got, text, s.log)
		}
	}
	time.Sleep(7 * ms) // so that no look falls at the same moment as a tick
	for i := range 60 {
		s.act(t.Context())
		time.Sleep(round)
		synctest.Wait()
		if i == roundsInASpan-1 { // the fleet's start is now just over a span ago
			ofFleet = ofFleet[1:]
		}
		s.note(look)
	}
}

func recentOf(tallies []tally) tally {
	return tallies[len(tallies)-1].minus(tallies[max(len(tallies)-1-roundsInASpan, 0)])
}
