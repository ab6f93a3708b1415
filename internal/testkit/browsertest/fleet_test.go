package browsertest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

func newFleet(t *testing.T) *fleet.Fleet {
	f, err := fleet.New(fleet.Config{Report: func(fleet.Incident) {}})
	simtest.Must(t, err)
	return f
}

func addMatch(t *testing.T, f *fleet.Fleet, name string, reserve time.Duration) *fleet.Loop {
	loop, err := f.Add(fleet.LoopConfig{Name: name, Reserve: reserve, TickRate: takt.Hz(2), Tick: func(fleet.Tick) error { return nil }})
	simtest.Must(t, err)
	return loop
}

// startRooms runs a fleet whose later matches have the higher load.
func startRooms(t *testing.T) *fleet.Fleet {
	f := newFleet(t)
	for i := range 200 {
		addMatch(t, f, fmt.Sprint("match ", i), time.Duration(i+1)*5*time.Microsecond)
	}
	go func() { _ = f.Run(t.Context()) }()
	return f
}

// awaitRefresh returns once the table has been replaced.
func awaitRefresh(tab context.Context, t *testing.T) {
	t.Helper()
	await[bool](tab, t, "document.querySelector('#matches table').old = true")
	await[bool](tab, t, "!document.querySelector('#matches table').old")
}

// awaitPage is await across a navigation, which ends the script that was polling.
func awaitPage(tab context.Context, t *testing.T, expression string) {
	t.Helper()
	for began := time.Now(); time.Since(began) < 30*time.Second; time.Sleep(50 * time.Millisecond) {
		if holds, _ := chromedp.Run(tab, chromedp.Evaluate[bool](expression)); holds {
			return
		}
	}
	t.Fatalf("never: %s\nat %s", expression, evaluate[string](tab, t, "location.href + document.body.innerText"))
}

func TestAFleetsListKeepsItsSearchSortAndFocus(t *testing.T) {
	tab, f := openTab(t), startRooms(t)
	server, address := serve(t, "127.0.0.1:0", live.Config{Fleet: f})
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address+"/debug/takt/"), chromedp.SendKeys("#search", "match 1 ")))
	await[bool](tab, t, text("#matches .note")+".includes('111 found') && "+text("#matches tbody a")+" == 'match 1'")

	// By the keyboard alone: sort by name, and go past the other columns to the second link.
	simtest.Must(t, chromedp.Do(tab, chromedp.KeyEvent("\t\r")))
	await[bool](tab, t, text("th [aria-pressed=true]")+" == 'match'")
	simtest.Must(t, chromedp.Do(tab, chromedp.KeyEvent(strings.Repeat("\t", 9))))
	same := "document.querySelector('#search')?.value == 'match 1 ' && " + text("#matches .note") + ".includes('111 found') && " +
		text("th [aria-pressed=true]") + " == 'match' && document.activeElement.textContent == 'match 10'"
	awaitRefresh(tab, t)
	awaitPage(tab, t, same)

	for range 30 { // these push the link with the focus out of the first rows
		addMatch(t, f, "a match 1", 0)
	}
	await[bool](tab, t, text("#matches .note")+".includes('21 of 141')")
	simtest.Must(t, chromedp.Do(tab, chromedp.KeyEvent("\r")))
	open := text("#match h2") + " == 'match 10' && " + text("#match .verdict") + ".includes('ran on time') && document.querySelector('#status').hidden"
	awaitPage(tab, t, open)

	restart := func() {
		simtest.Must(t, server.Close())
		awaitPage(tab, t, text("#status")+".includes('The program has gone')")
		server, _ = serve(t, address, live.Config{Fleet: startRooms(t)})
		awaitPage(tab, t, "document.querySelector('#status').hidden")
	}
	restart()
	awaitPage(tab, t, open)
	evaluate[bool](tab, t, "history.back(), true")
	awaitPage(tab, t, same)
	restart()
	awaitRefresh(tab, t)
	awaitPage(tab, t, same)
	simtest.Must(t, chromedp.Do(tab, chromedp.Reload()))
	awaitPage(tab, t, same)

	simtest.Must(t, chromedp.Do(tab, chromedp.KeyEvent("\r")))
	awaitPage(tab, t, open)
	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#all")))
	awaitPage(tab, t, same)
}

func TestAFleetInTroubleFitsAndEveryNameOpens(t *testing.T) {
	tab, f, store := openTab(t), newFleet(t), durabletest.NewStore()
	host, err := durable.New(f, durable.Config[struct{ Score int }]{
		Store: store, Report: func(error) {},
		Start: func(*durable.Match[struct{ Score int }]) fleet.LoopConfig {
			return fleet.LoopConfig{TickRate: takt.Hz(20), Tick: func(fleet.Tick) error { return nil }}
		},
	})
	simtest.Must(t, err)
	go func() { _ = host.Run(t.Context()) }()
	simtest.Must(t, host.Create(t.Context(), "duel-17", &struct{ Score int }{}))
	names := []string{strings.Repeat("Long", 26), "   ", strings.Repeat("🎲", 104), "bad\xffbyte", "", "a&b=c #1+%"}
	for _, name := range names {
		addMatch(t, f, name, 0)
	}
	_, address := serve(t, "127.0.0.1:0", live.Config{Fleet: f})
	home := "http://" + address + "/debug/takt/"
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate(home)))
	await[bool](tab, t, text("#fleet")+".includes('saves in all') && document.querySelectorAll('.dot').length > 3")
	wantNothingCutOff(tab, t, "fleet-well")
	links := evaluate[[]string](tab, t, "[...document.querySelectorAll('#matches tbody a')].filter(a => a.innerText.trim()).map(a => a.href)")
	simtest.Equal(t, "links that can be seen", len(links), len(names)+1)
	for _, link := range links {
		simtest.Must(t, chromedp.Do(tab, chromedp.Navigate(link)))
		await[bool](tab, t, "!!document.querySelector('#match .facts')")
	}

	for i := range 5 {
		simtest.Must(t, addMatch(t, f, fmt.Sprint("siege ", i), 0).Post(func() { panic("no such unit") }))
	}
	simtest.Must(t, addMatch(t, f, "lobby", 0).Post(func() { <-t.Context().Done() }))
	store.SetFault(durabletest.Fault{Down: true})
	defer store.SetFault(durabletest.Fault{})
	for _, page := range []struct{ name, query, want string }{
		{"fleet-trouble", "", "Saves lag"}, {"match-hung", "?match=lobby", "still owed"},
		{"match-failed", "?match=siege+0", "fleet_test.go"}, {"fleet-failures", "?failures", "siege 0"},
	} {
		simtest.Must(t, chromedp.Do(tab, chromedp.Navigate(home+page.query)))
		await[bool](tab, t, fmt.Sprintf("%s.includes(%q)", text("main"), page.want))
		wantNothingCutOff(tab, t, page.name)
	}
}
