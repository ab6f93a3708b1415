package live_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

// The colours of a verdict.
const green, red, neutral = "pass", "FAIL", ""

// server is a fleet and its page, in a bubble.
type server struct {
	viewer
	*fleet.Fleet
	released chan struct{}
}

func newServer(t *testing.T, cfg fleet.Config) *server {
	cfg.Workers, cfg.Report = 1, func(fleet.Incident) {}
	f, err := fleet.New(cfg)
	simtest.Must(t, err)
	s := &server{mount(t, live.Config{Fleet: f}), f, make(chan struct{})}
	t.Cleanup(func() { close(s.released); time.Sleep(time.Minute) })
	return s
}

func inServer(t *testing.T, cfg fleet.Config, test func(*testing.T, *server)) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, cfg)
		go func() { _ = s.Run(t.Context()) }()
		test(t, s)
	})
}

func (s *server) hang() { <-s.released }

func idle(fleet.Tick) error { return nil }

func (s *server) add(cfg fleet.LoopConfig) *fleet.Loop {
	if cfg.Tick == nil {
		cfg.Tick = idle
	}
	loop, err := s.Add(cfg)
	simtest.Must(s.t, err)
	return loop
}

func (s *server) named(name string) *fleet.Loop { return s.add(fleet.LoopConfig{Name: name}) }

var (
	verdicts = regexp.MustCompile(`<li class="verdict facts (\w*)">(.*?)</li>`)
	tags     = regexp.MustCompile(`<[^>]*>`)
	rowLinks = regexp.MustCompile(`<td class="words"><a class="name" href="\?([^"]*)">([^<]*)`)
)

// verdictIn returns the first verdict of a page.
func verdictIn(body string) (colour, text string) {
	found := verdicts.FindStringSubmatch(body)
	if found == nil {
		return neutral, ""
	}
	return found[1], html.UnescapeString(tags.ReplaceAllString(found[2], " "))
}

// watch looks at a page for some seconds, as a browser does, and checks its last verdict.
func (s *server) watch(seconds int, path, colour string, facts ...string) {
	s.t.Helper()
	var got, text string
	for range seconds {
		time.Sleep(time.Second)
		synctest.Wait() // for a tick that is due at this very instant
		got, text = verdictIn(s.get(path).Body.String())
	}
	if got != colour {
		s.t.Errorf("%s is %q; want %q: %s", path, got, colour, text)
	}
	for _, fact := range facts {
		if !strings.Contains(text, fact) {
			s.t.Errorf("%s lacks %q: %s", path, fact, text)
		}
	}
}

// rows returns the address and the text of each link in the table.
func (s *server) rows(query string) (paths, labels []string) {
	for _, link := range rowLinks.FindAllStringSubmatch(s.get("fleet?"+query).Body.String(), -1) {
		paths, labels = append(paths, "match?"+html.UnescapeString(link[1])), append(labels, html.UnescapeString(link[2]))
	}
	return paths, labels
}

func TestAFleetIsGreenOnlyWhileItsTicksAreSeenToRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, fleet.Config{})
		s.watch(1, "fleet", neutral, "not running yet")
		go func() { _ = s.Run(t.Context()) }()
		s.watch(1, "fleet", neutral, "It has no match.")
		loop := s.named("a")
		s.watch(11, "fleet", green, "In the last 10.0 s, 600 ticks ran on time.")
		s.watch(1, "match?match=a", neutral, "being counted")
		s.watch(1, "match?match=a", green, "60 ticks ran on time")
		simtest.Must(t, loop.Post(func() { time.Sleep(time.Second) }))
		s.watch(2, "fleet", red, "were dropped", "1 hang ended in the last")
		s.watch(11, "fleet", green, "ticks earlier.", "1 hang ended earlier.")
		time.Sleep(time.Hour)
		s.watch(1, "fleet", neutral, "being counted")
		loop.Pause()
		s.watch(12, "fleet", neutral, "No tick ran")
		s.watch(2, "match?match=a", neutral, "It is paused.")
		simtest.Must(t, s.Shutdown(t.Context()))
		s.watch(1, "fleet", neutral, "It has shut down.")
	})
}

func TestAFleetThatRefusesIsFull(t *testing.T) {
	for name, big := range map[string]fleet.LoopConfig{"by Reserve": {Reserve: 5 * ms}, "at another rate": {Reserve: 300 * ms, TickRate: takt.Hz(1)}} {
		t.Run(name, func(t *testing.T) {
			inServer(t, fleet.Config{}, func(_ *testing.T, s *server) {
				big.Tick = idle
				for range 5 {
					_, _ = s.Admit(big)
				}
				s.watch(2, "fleet", red, "It is full", "It refused 3 matches in the last")
				s.watch(20, "fleet", red, "It is full", "It refused 3 matches earlier.")
				s.Loops()[0].Stop()
				s.watch(1, "fleet", green)
			})
		})
	}
}

func TestPanicsAreCountedAndEachStackCanBeFound(t *testing.T) {
	inServer(t, fleet.Config{}, func(t *testing.T, s *server) {
		for i := range 49 {
			if loop := s.add(fleet.LoopConfig{Name: fmt.Sprint("match ", i), TickRate: takt.Hz(1)}); i < 35 {
				simtest.Must(t, loop.Post(func() { panic("<b>") }))
			}
		}
		for range 100 { // more slow incidents than the fleet keeps
			time.Sleep(time.Second)
			slow := s.named("slow")
			simtest.Must(t, slow.Post(func() { time.Sleep(30 * ms); slow.Stop() }))
		}
		s.watch(12, "fleet", red, "35 of 149 matches panicked or failed since the start, the latest 1m52s ago.")
		s.want(0, "fleet", `href="?failures">See the last 35`)
		links := regexp.MustCompile(`href="\?(match=[^"]*)`).FindAllStringSubmatch(s.get("failures").Body.String(), -1)
		simtest.Equal(t, "links", len(links), 35)
		for _, link := range links {
			s.want(time.Second, "match?"+link[1], "It has failed: fleet: a posted function panicked: <b>", "fleet_test.go")
			simtest.Equal(t, "markup", strings.Contains(s.get("match?"+link[1]).Body.String(), "panicked: <b>"), false)
		}
		s.named("match 3")
		s.watch(2, "match?match=match+3", red, "A match of this name panicked")
		time.Sleep(10 * time.Minute)
		s.watch(2, "fleet", green, "35 of 150 matches panicked")
	})
}

func TestEveryHangIsSaidBesideADrain(t *testing.T) {
	inServer(t, fleet.Config{}, func(t *testing.T, s *server) {
		s.named("well")
		asleep := s.named("asleep")
		asleep.SleepUntil(1 << 40)
		simtest.Must(t, asleep.Post(s.hang))
		s.watch(2, "fleet", red, "1 match is hung: “asleep”, for 2.0 s.")
		s.watch(1, "match?match=asleep", red, "It is hung, and has been for 3.0 s.", "It is asleep.")

		for i := range 29 {
			s.add(fleet.LoopConfig{Name: fmt.Sprint("leaving ", i), OnStop: func(error) { s.hang() }})
		}
		go func() {
			_ = s.Drain(t.Context(), func(_ context.Context, l *fleet.Loop) error { l.Stop(); return nil })
		}()
		s.watch(2, "fleet", red, "30 matches are hung", "It is draining, and has 30 matches left.")
		s.watch(1, "match?match=leaving+7", red, "It is hung", "It has ended.")
		_, labels := s.rows("sort=hung")
		simtest.Equal(t, "the longest hung", labels[0], "asleep")
	})
}

func TestAMatchThatGetsNoTurnIsNotGreen(t *testing.T) {
	inServer(t, fleet.Config{MaxBlocked: 1}, func(t *testing.T, s *server) {
		s.named("awake")
		s.named("waking").SleepUntil(180)
		s.watch(2, "match?match=awake", green)
		for range 2 {
			simtest.Must(t, s.named("stuck").Post(s.hang))
		}
		s.watch(2, "match?match=awake", red, "ran on time and 120 are still owed.", "It is behind by 2.0 s.")
		s.watch(1, "match?match=waking", red, "It is behind by 2.0 s.")
		s.watch(1, "fleet", red, "4 matches are behind", "2 matches are hung", "MaxBlocked")
		s.want(0, "match?match=stuck", "2 matches have this name.")
	})
}

func TestACleanEndIsNotRed(t *testing.T) {
	inServer(t, fleet.Config{}, func(t *testing.T, s *server) {
		s.named("other")
		loop := s.named("a")
		simtest.Must(t, loop.Call(t.Context(), func() { time.Sleep(30 * ms) }))
		loop.Stop()
		s.watch(1, "match?match=a", neutral, "It has ended.")
		s.want(0, "match?match=b", "No match of that name")
		go func() { _ = s.Drain(t.Context(), nil) }()
		s.watch(1, "fleet", green, "has 1 match left")
	})
}

func TestEveryNameCanBeReadAndOpenedAfterARestart(t *testing.T) {
	long := strings.Repeat("x", 5000)
	for name, label := range map[string]string{
		"": "(no name)", "   ": "␣␣␣", " a": "␣a", "a\xffb": `a\xffb`, "a\x00\n&b=#%+": `a\x00\n&b=#%+`, "\u202e": `\u202e`,
		strings.Repeat("🎲", 104): strings.Repeat("🎲", 30) + "…" + strings.Repeat("🎲", 29),
		long + "1" + long:        long[:30] + "…" + long[:29],
	} {
		var paths, labels []string
		inServer(t, fleet.Config{}, func(t *testing.T, s *server) {
			s.named(name)
			paths, labels = s.rows("")
			simtest.Equal(t, "the label", labels[0], label)
		})
		inServer(t, fleet.Config{}, func(_ *testing.T, s *server) {
			for _, other := range []string{"a\xfeb", " ", long + "2" + long} {
				simtest.Must(t, s.named(other).Post(s.hang))
			}
			s.named(name)
			s.watch(2, paths[0], green)
		})
	}
}

func TestTheListHasTheExactNameFirstAndKeepsTheFocus(t *testing.T) {
	inServer(t, fleet.Config{}, func(t *testing.T, s *server) {
		for i := range 2000 {
			s.add(fleet.LoopConfig{Name: fmt.Sprint("match ", i), TickRate: takt.Hz(1), Reserve: time.Duration(i)})
		}
		for _, search := range []string{"match+1", "Match+1+", "+match+1"} {
			_, labels := s.rows("search=" + search)
			simtest.Equal(t, search, fmt.Sprint(labels[:2]), "[match 1 match 1999]")
		}
		s.want(0, "fleet?search=H+199&sort=name", "Showing 11 of 11 found among 2000.")
		_, labels := s.rows("focus=matches:match+5")
		simtest.Equal(t, "the last rows", fmt.Sprint(labels[19:]), "[match 1980 match 5]")
	})
}

func TestALookKeepsNoMatchInMemory(t *testing.T) {
	inServer(t, fleet.Config{}, func(t *testing.T, s *server) {
		state := new([1 << 10]byte)
		stateLeft := weak.Make(state)
		s.add(fleet.LoopConfig{Name: "fails", Tick: func(state *[1 << 10]byte) func(fleet.Tick) error {
			return func(fleet.Tick) error { state[0]++; return errors.New("its incident is kept") }
		}(state)})
		loopLeft := weak.Make(s.named("ends"))
		s.watch(2, "fleet", red)
		s.watch(2, "match?match=ends", green)
		loopLeft.Value().Stop()
		time.Sleep(time.Second)
		runtime.GC()
		simtest.Equal(t, "the loop is freed", loopLeft.Value() == nil, true)
		simtest.Equal(t, "the failed match's state is freed", stateLeft.Value() == nil, true)
		s.watch(1, "fleet", red) // the page is still there
	})
}

type duel struct{ Ticks int }

// host runs the server's fleet as a durable one.
func (s *server) host(ctx context.Context, store durable.Store) *durable.Host[duel] {
	host, err := durable.New(s.Fleet, durable.Config[duel]{
		Store: store, Report: func(error) {},
		Start: func(m *durable.Match[duel]) fleet.LoopConfig {
			return fleet.LoopConfig{TickRate: takt.Hz(10), Tick: func(fleet.Tick) error { m.State.Ticks++; return nil }}
		},
	})
	simtest.Must(s.t, err)
	go func() { _ = host.Run(ctx) }()
	return host
}

func TestADurableFleetShowsItsStoreUnasked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b, store := newServer(t, fleet.Config{}), newServer(t, fleet.Config{}), durabletest.NewStore()
		simtest.Equal(t, "saves with no host", strings.Contains(a.get("fleet").Body.String(), "Saves"), false)
		simtest.Must(t, a.host(t.Context(), store).Create(t.Context(), "duel", &duel{}))
		b.host(t.Context(), store.Connect())
		a.watch(5, "fleet", green)
		a.want(0, "fleet", "<dd>answers</dd>", "<dt>saves in all</dt><dd>5</dd>")

		store.SetFault(durabletest.Fault{Down: true})
		a.watch(4, "fleet", red, "The store is failing.", "Saves lag", "calls of the store failed in the last")
		a.watch(1, "match?match=duel", red, "The store is failing.")
		b.watch(12, "fleet", green, "It took over 1 match from dead servers earlier.")
		a.watch(1, "fleet", red)
		store.SetFault(durabletest.Fault{})
		a.watch(4, "fleet", red, "Other servers took 1 match from this one in the last")
	})
}

func TestOnlyItsOwnNamesReachThePage(t *testing.T) {
	f, err := fleet.New(fleet.Config{})
	simtest.Must(t, err)
	ring, err := capture.NewRing(time.Second, capture.Config{})
	simtest.Must(t, err)
	site := httptest.NewServer(mount(t, live.Config{Fleet: f, Ring: ring, Hosts: []string{"Game.internal"}}).mux)
	defer site.Close()
	for host, allowed := range map[string]bool{
		"localhost": true, "LOCALHOST.:80": true, "10.1.2.3:7780": true, "[::1]:7780": true, "[::1]": true, "game.internal:7780": true,
		"example.com": false, "other.test:7780": false, "localhost.other.test": false, "127.0.0.1.other.test": false, "a.game.internal": false,
	} {
		for _, path := range []string{"", "page.js", "run", "loop", "fleet", "match", "failures", "recording.takt", "report.html"} {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, site.URL+"/debug/takt/"+path, nil)
			simtest.Must(t, err)
			request.Host = host
			response, err := site.Client().Do(request)
			simtest.Must(t, err)
			simtest.Must(t, response.Body.Close())
			simtest.Equal(t, host+"/"+path+" is allowed", response.StatusCode != http.StatusForbidden, allowed)
		}
	}
	refusal := httptest.NewRecorder()
	site.Config.Handler.ServeHTTP(refusal, httptest.NewRequest(http.MethodGet, "http://other.test/debug/takt/", nil))
	simtest.Equal(t, "it says what to set", strings.Contains(refusal.Body.String(), "live.Config.Hosts"), true)
	for _, bad := range []string{"", "game:80", "http://game", "*.internal"} {
		if err := live.Mount(http.NewServeMux(), live.Config{Fleet: f, Hosts: []string{bad}}); err == nil || !strings.Contains(err.Error(), "Hosts has") {
			t.Errorf("for %q, got %v; want an error that names Hosts", bad, err)
		}
	}
}
