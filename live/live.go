// Package live shows a running game or server in a browser. Mount it on your own mux:
//
//	err := live.Mount(mux, live.Config{Ring: ring, Fleet: f}) // then open /debug/takt/
//
// The package opens no port, starts no goroutine, changes nothing in the game, and loads nothing from elsewhere.
// The page shows function names and the input in a ring, so serve it only on a private address.
package live

import (
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/report"
)

// Config says what the page shows. It needs a Ring, a Fleet or both.
type Config struct {
	// Ring is an observer of the loop to show. Give it Stacks, to see the function behind a hitch.
	Ring *capture.Ring
	// Target is the frame rate that the loop aims for. Mount sets it on the Ring, so saved recordings keep it. See [capture.Config.Target].
	Target takt.Rate
	// Fleet is the fleet to show. If a durable.Host runs it, the page has that host's saves and store too.
	Fleet *fleet.Fleet
	// Path is where the page is. The default is "/debug/takt/".
	Path string
	// Hosts are the names by which you reach the page, such as a cluster's service or a proxy. The page always answers to localhost and
	// to IP addresses. It refuses any other name, because a web site that you visit could otherwise read the page by DNS rebinding.
	Hosts []string
}

//go:embed page.html fleet.html page.js
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{"style": report.Style, "time": timeText, "class": report.Class}).ParseFS(files, "*.html"))
})

// Mount adds the page to mux, or returns an error that names what is wrong with cfg.
// As with any pattern, mux panics if it has that path already.
func Mount(mux *http.ServeMux, cfg Config) error {
	if cfg.Path == "" {
		cfg.Path = "/debug/takt/"
	}
	switch {
	case mux == nil:
		return errors.New("live: the mux is nil; want one to mount the page on")
	case cfg.Ring == nil && cfg.Fleet == nil:
		return errors.New("live: Ring and Fleet are both nil; want one to show")
	case cfg.Target != (takt.Rate{}) && cfg.Target.Interval() == 0:
		return fmt.Errorf("live: Target is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz, or none", cfg.Target)
	case !regexp.MustCompile(`^(/\w[\w.-]*)*/$`).MatchString(cfg.Path):
		return fmt.Errorf("live: Path is %q; want one that starts and ends with a slash, such as /debug/takt/", cfg.Path)
	}
	hosts, err := newHosts(cfg.Hosts)
	if err != nil {
		return err
	}
	s := &site{hosts: hosts, run: rand.Text(), loop: loopView{ring: cfg.Ring}, fleet: newFleetView(cfg.Fleet), work: newBudget()}
	routes := map[string]http.HandlerFunc{"{$}": s.page, "page.js": script, "run": func(http.ResponseWriter, *http.Request) {}}
	if cfg.Ring != nil && cfg.Target != (takt.Rate{}) {
		_ = cfg.Ring.SetTarget(cfg.Target) // it has been checked
	}
	if cfg.Ring != nil {
		routes["loop"] = s.work.serve(s.loop.render)
		routes["recording.takt"] = s.work.download(s.loop.writeRecording)
		routes["report.html"] = s.work.download(s.loop.writeReport)
	}
	if cfg.Fleet != nil {
		routes["fleet"], routes["match"] = s.work.serve(s.fleet.render), s.work.serve(s.fleet.renderMatch)
		routes["failures"] = s.work.serve(s.fleet.renderFailures)
	}
	for route, handler := range routes {
		mux.Handle("GET "+cfg.Path+route, s.guarded(handler))
	}
	return nil
}

type site struct {
	loop  loopView
	fleet fleetView
	work  *budget
	hosts hosts
	run   string // in every answer, so that a held page can tell that the program has started again
}

// sendWithin keeps a viewer that has stalled from holding a page for good.
const sendWithin = 30 * time.Second

func (s *site) guarded(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.hosts.check(r); err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		h := w.Header()
		h.Set("Takt-Run", s.run)
		h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; script-src 'self'; connect-src 'self'; frame-ancestors 'self'")
		h.Set("Content-Type", "text/html; charset=utf-8")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(sendWithin)) // not every writer can
		next(w, r)
	}
}

func script(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	http.ServeFileFS(w, r, files, "page.js")
}

func (s *site) page(w http.ResponseWriter, r *http.Request) {
	var p struct {
		Loop, Fleet bool
		Detail      string // the part of a fleet that is shown by itself
	}
	for _, detail := range []string{"failures", "match"} {
		if s.fleet.fleet != nil && r.URL.Query().Has(detail) {
			p.Detail = detail
		}
	}
	p.Loop, p.Fleet = s.loop.ring != nil && p.Detail == "", s.fleet.fleet != nil && p.Detail == ""
	_ = templates().ExecuteTemplate(w, "page.html", p) // it fails only if the viewer has gone
}

// timeText formats a duration with about three significant digits.
func timeText(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case ms >= 100:
		return fmt.Sprintf("%.0f ms", ms)
	case ms >= 1:
		return fmt.Sprintf("%.1f ms", ms)
	}
	return fmt.Sprintf("%d µs", d.Microseconds())
}
