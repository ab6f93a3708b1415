package live_test

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/live"
)

const ms = time.Millisecond

type viewer struct {
	t   testing.TB
	mux *http.ServeMux
}

func mount(t testing.TB, cfg live.Config) viewer {
	v := viewer{t, http.NewServeMux()}
	simtest.Must(t, live.Mount(v.mux, cfg))
	return v
}

func (v viewer) get(path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	v.mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/debug/takt/"+path, nil))
	return w
}

// want waits, and then checks that a part of the page has each of some texts.
func (v viewer) want(after time.Duration, path string, texts ...string) (body string) {
	v.t.Helper()
	time.Sleep(after)
	body = html.UnescapeString(v.get(path).Body.String())
	for _, text := range texts {
		if !strings.Contains(body, text) {
			v.t.Errorf("%s lacks %q: %s", path, text, regexp.MustCompile(`(?s)<svg.*?</svg>|<[^>]*>|\s+`).ReplaceAllString(body, " "))
		}
	}
	return body
}

// play runs a loop whose frames each do whatever has been sent.
func play(t testing.TB, cfg takt.Config) (ring *capture.Ring, loop *takt.Loop, work chan func()) {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Loop: cfg})
	simtest.Must(t, err)
	cfg.Observers = []takt.Observer{ring}
	loop, err = takt.New(cfg)
	simtest.Must(t, err)
	work = make(chan func(), 1)
	go func() {
		defer loop.Close()
		for frame := range loop.Frames(t.Context()) {
			for range frame.Ticks() {
				if len(work) > 0 {
					(<-work)()
				}
			}
		}
	}()
	return ring, loop, work
}

// stalled is a viewer that never reads.
type stalled struct {
	http.ResponseWriter
	until <-chan struct{}
}

func (s stalled) Write(data []byte) (int, error) { <-s.until; return len(data), nil }

func TestStalledViewersHoldUpNeitherTheLoopNorOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ring, _, _ := play(t, takt.Config{})
		time.Sleep(time.Second)
		before := goleak.IgnoreCurrent()
		v := mount(t, live.Config{Ring: ring})
		simtest.Must(t, goleak.Find(before))
		for i := range 100 {
			path := []string{"loop", "recording.takt", "report.html", "", fmt.Sprint("loop?", i)}[i%5]
			go v.mux.ServeHTTP(stalled{httptest.NewRecorder(), t.Context().Done()}, httptest.NewRequest(http.MethodGet, "/debug/takt/"+path, nil))
		}
		v.want(6*time.Second, "loop", "no frame was late")
		simtest.Equal(t, "one more file", v.get("recording.takt").Code, http.StatusTooManyRequests)
		simtest.Equal(t, "a long query", v.get("loop?"+strings.Repeat("x", 5000)).Code, http.StatusRequestURITooLong)
	})
}

func TestABadConfigIsNamed(t *testing.T) {
	ring := new(capture.Ring)
	for naming, cfg := range map[string]live.Config{
		"both nil": {}, `Path is "/x"`: {Ring: ring, Path: "/x"}, `Path is "/{x}/"`: {Ring: ring, Path: "/{x}/"}, "Target is -1Hz": {Ring: ring, Target: takt.Hz(-1)},
	} {
		if err := live.Mount(http.NewServeMux(), cfg); err == nil || !strings.Contains(err.Error(), naming) {
			t.Errorf("got %v; want an error naming %q", err, naming)
		}
	}
}

func TestNoOtherPackageLinksHTTP(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}}{{range .Deps}}{{if eq . "net/http"}} http{{end}}{{end}}`, "../...")
	output, err := list.Output()
	simtest.Must(t, err)
	var linking []string
	for line := range strings.Lines(string(output)) {
		path, links := strings.CutSuffix(strings.TrimSpace(line), " http")
		if links && !regexp.MustCompile(`/(cmd|examples|internal)/`).MatchString(path) {
			linking = append(linking, path[strings.LastIndexByte(path, '/')+1:])
		}
	}
	simtest.Equal(t, "packages that link net/http", fmt.Sprint(linking), "[agones live]")
}
