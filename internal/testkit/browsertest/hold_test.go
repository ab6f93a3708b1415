package browsertest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

func TestAHoldSavesWhatIsOnTheScreen(t *testing.T) {
	const kept = 4 * time.Second
	tab := openTab(t)
	ring, hitch := startGame(t, "planted", kept)
	server, address := serve(t, "127.0.0.1:0", live.Config{Ring: ring})
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate("http://"+address+"/debug/takt/")))
	save := saver(tab, t)
	await[bool](tab, t, "!!document.querySelector('#loop .chart')")
	hitch()
	await[bool](tab, t, text("#loop")+".includes('planted') && !document.querySelector('#hold').click()")
	held := evaluate[string](tab, t, text("#loop"))

	for inRing := true; inRing; time.Sleep(time.Second) {
		var now strings.Builder
		_, err := ring.WriteTo(&now)
		simtest.Must(t, err)
		inRing = strings.Contains(now.String(), "planted")
	}
	simtest.Must(t, server.Close())
	await[bool](tab, t, text("#status")+".includes('The program has gone')")
	for _, name := range []string{"recording.takt", "report.html"} {
		file, err := os.ReadFile(save(name))
		simtest.Must(t, err)
		simtest.Equal(t, name+" has the hitch", strings.Contains(string(file), "planted"), true)
	}

	serve(t, address, live.Config{Ring: ring})
	await[bool](tab, t, text("#status")+".includes('has started again')")
	simtest.Equal(t, "the held page", evaluate[string](tab, t, text("#loop")), held)
	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
	await[bool](tab, t, "document.querySelector('#status').hidden && !"+text("#loop")+".includes('planted')")
}

func TestALoadAndAFailedSaveAreSaid(t *testing.T) {
	tab, mux, loaded := openTab(t), http.NewServeMux(), make(chan struct{})
	empty, err := capture.NewRing(time.Second, capture.Config{})
	simtest.Must(t, err)
	simtest.Must(t, live.Mount(mux, live.Config{Ring: empty}))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/loop") {
			select {
			case <-loaded:
			case <-r.Context().Done():
			}
		}
		mux.ServeHTTP(w, r)
	}))
	defer site.Close()
	simtest.Must(t, chromedp.Do(tab, chromedp.Navigate(site.URL+"/debug/takt/"), chromedp.Click("#save-report")))
	await[bool](tab, t, text("#loop")+" == 'Still loading.' && "+text("#status")+".includes('Nothing was saved. The program answered: ')")
	simtest.Must(t, chromedp.Do(tab, chromedp.Click("#hold")))
	close(loaded)
	await[bool](tab, t, text("#loop")+" != 'Still loading.' && "+text("#status")+".includes('This moment cannot be saved.')")
}
