package browsertest

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

const markup = `<img src=x onerror="window.hacked=1">`

func serve(t *testing.T, address string, cfg live.Config) (server *http.Server, at string) {
	mux := http.NewServeMux()
	simtest.Must(t, live.Mount(mux, cfg))
	listener, err := net.Listen("tcp", address)
	simtest.Must(t, err)
	server = &http.Server{Handler: mux}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return server, listener.Addr().String()
}

//go:noinline
func loadLevel() { time.Sleep(70 * time.Millisecond) }

// startGame returns a function that plants a hitch, and returns when that is over.
func startGame(t *testing.T, zone string, kept time.Duration) (ring *capture.Ring, hitch func()) {
	ring, err := capture.NewRing(kept, capture.Config{Stacks: true})
	simtest.Must(t, err)
	loop, err := takt.New(takt.Config{Observers: []takt.Observer{ring}})
	simtest.Must(t, err)
	plant := make(chan chan struct{}, 1)
	go func() {
		defer loop.Close()
		for frame := range loop.Frames(t.Context()) {
			for tick := range frame.Ticks() {
				time.Sleep(time.Duration(2000+tick.Index%90*20) * time.Microsecond)
				select {
				case over := <-plant:
					z := loop.Zone(zone)
					loadLevel()
					z.End()
					close(over)
				default:
				}
			}
			time.Sleep(4 * time.Millisecond)
		}
	}()
	return ring, func() {
		over := make(chan struct{})
		plant <- over
		<-over
	}
}

func text(selector string) string {
	return fmt.Sprintf("(document.querySelector(%q)?.textContent ?? '')", selector)
}

func evaluate[T any](tab context.Context, t *testing.T, expression string) T {
	t.Helper()
	result, err := chromedp.Run(tab, chromedp.Evaluate[T](expression))
	simtest.Must(t, err)
	return result
}

// saver returns a function that clicks the link of a file, and returns where the browser has saved it.
func saver(tab context.Context, t *testing.T) func(name string) (path string) {
	saved := t.TempDir()
	_, err := chromedp.CallBrowser(tab, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: saved})
	simtest.Must(t, err)
	return func(name string) string {
		simtest.Must(t, chromedp.Do(tab, chromedp.Click(fmt.Sprintf(`[href="%s"]`, name))))
		for range 300 {
			time.Sleep(100 * time.Millisecond)
			if paths, _ := filepath.Glob(filepath.Join(saved, "*-"+name)); len(paths) > 0 {
				return paths[0]
			}
		}
		t.Fatal(name, " was not saved")
		return ""
	}
}

func TestTheLivePageOfALoop(t *testing.T) {
	tab, takt := openTab(t), build(t, "./cmd/takt")
	ring, hitch := startGame(t, markup, 30*time.Second)
	server, address := serve(t, "127.0.0.1:0", live.Config{Ring: ring})
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address+"/debug/takt/")))
	await[bool](tab, t, text(".verdict.pass, #loop .verdict.FAIL")+".includes('its target of 60')")

	// A busy machine can delay a showing, or the reading of a stack. The best of a few says what the page does.
	quickest := time.Hour
	for tries := 0; tries < 5 && quickest > time.Second; tries++ {
		time.Sleep(time.Second)
		const count = `[...document.querySelectorAll('#loop tr')].filter(r => r.textContent.includes('loadLevel')).reduce((n, r) => n + +r.cells[0].textContent, 0)`
		before := evaluate[int](tab, t, count)
		hitch()
		for began := time.Now(); time.Since(began) < 2*time.Second; time.Sleep(20 * time.Millisecond) {
			if evaluate[int](tab, t, count) > before {
				quickest = min(quickest, time.Since(began))
				break
			}
		}
	}
	t.Log("the hitch was shown after", quickest)
	if quickest > time.Second {
		t.Fatalf("the hitch was never shown within a second: %s", evaluate[string](tab, t, text("#loop")))
	}

	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
	held := evaluate[string](tab, t, text("#loop"))
	for _, want := range []string{"<img src=x", "Profile the tick"} {
		simtest.Equal(t, "the page has "+want, strings.Contains(held, want), true)
	}
	wantNothingCutOff(tab, t, "live-loop")
	time.Sleep(time.Second)
	simtest.Equal(t, "the held page", evaluate[string](tab, t, text("#loop")), held)
	simtest.Equal(t, "markup ran", evaluate[bool](tab, t, "!!window.hacked || !!document.querySelector('img')"), false)

	save := saver(tab, t)
	output, err := exec.Command(takt, "report", "--json", save("recording.takt")).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "loadLevel") || !strings.Contains(string(output), "live_test.go:") {
		t.Errorf("takt report gave %v and %s; want the function and its line", err, output)
	}
	report := save("report.html")

	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
	simtest.Must(t, server.Close())
	await[bool](tab, t, text("#status:not([hidden])")+".includes('The program has gone')")
	serve(t, address, live.Config{Ring: ring})
	await[bool](tab, t, "document.querySelector('#status').hidden")

	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("file://"+report)))
	await[bool](tab, t, text("body")+".includes('loadLevel')")
}

func TestTheLivePageFindsABadMatchAmongTenThousand(t *testing.T) {
	tab := openTab(t)
	f, err := fleet.New(fleet.Config{Report: func(fleet.Incident) {}})
	simtest.Must(t, err)
	var bad atomic.Bool
	for i := range 10_000 {
		cfg := fleet.LoopConfig{Name: fmt.Sprint("match ", i), TickRate: takt.Hz(1), Tick: func(fleet.Tick) error { return nil }}
		if i == 7321 {
			cfg.Name, cfg.TickRate = markup+strings.Repeat("Long", 30), takt.Hz(10)
			cfg.Tick = func(tick fleet.Tick) error {
				defer tick.Loop.Zone("pathfind").End()
				for began := time.Now(); bad.Load() && time.Since(began) < 25*time.Millisecond; {
					continue
				}
				return nil
			}
		}
		_, err := f.Add(cfg)
		simtest.Must(t, err)
	}
	go func() { _ = f.Run(t.Context()) }()
	_, address := serve(t, "127.0.0.1:0", live.Config{Fleet: f})
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address+"/debug/takt/")))
	await[bool](tab, t, text("#matches .note")+".includes('of 10000')")

	const first = "#matches tbody a"
	simtest.Must(t, chromedp.Do(tab, chromedp.SendKeys("#search", "H 999")))
	await[bool](tab, t, text("#matches .note")+".includes('11 found among 10000')")
	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold"), chromedp.Click("[data-sort=name]")))
	await[bool](tab, t, text(first)+" == 'match 999' && "+text("th [aria-pressed=true]")+" == 'match'")

	bad.Store(true)
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address+"/debug/takt/")))
	await[bool](tab, t, text(first)+".startsWith('<img') && "+text(".incidents")+".includes('pathfind') && document.querySelectorAll('.dot').length > 1")
	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
	wantNothingCutOff(tab, t, "live-fleet")

	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate(evaluate[string](tab, t, "document.querySelector('"+first+"').href"))))
	await[bool](tab, t, text("#match h2")+".startsWith('<img') && "+text("#match")+".includes('pathfind')")
	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
	wantNothingCutOff(tab, t, "live-match")
	simtest.Equal(t, "markup ran", evaluate[bool](tab, t, "!!window.hacked || !!document.querySelector('img')"), false)
}
