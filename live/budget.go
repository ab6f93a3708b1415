package live

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"path"
	"sync"
	"time"
)

// budget keeps the page from slowing the program that it shows, however many viewers there are.
// Viewers share a cache of what was rendered, only one renders at a time, and each rendering is followed by a rest.
type budget struct {
	mu        sync.Mutex // held while someone renders
	restUntil time.Time
	cache     map[string]rendered

	saving chan struct{}
}

type rendered struct {
	html []byte
	at   time.Time
}

const (
	freshFor = 250 * time.Millisecond
	// Rendering may take 1/restFactor of the time. A rest is enforced only once more than burst of it is owed.
	restFactor, burst = 70, 1500 * time.Millisecond
	mostCached        = 32
	longestQuery      = 4096
)

func newBudget() *budget {
	return &budget{saving: make(chan struct{}, 1), cache: map[string]rendered{}}
}

// serve answers with a part of the page. If the cache has no fresh copy and a rest is due, it answers 204, and the browser asks again.
func (b *budget) serve(render func(io.Writer, url.Values) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if len(r.URL.RawQuery) > longestQuery {
			http.Error(w, "the query is too long", http.StatusRequestURITooLong)
			return
		}
		switch html, err := b.get(r.URL, render); {
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case html == nil:
			w.WriteHeader(http.StatusNoContent)
		default:
			_, _ = w.Write(html) // it fails only if the viewer has gone
		}
	}
}

func (b *budget) get(address *url.URL, render func(io.Writer, url.Values) error) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now, key := time.Now(), address.RequestURI()
	if cached := b.cache[key]; now.Sub(cached.at) < freshFor {
		return cached.html, nil
	}
	if b.restUntil.Sub(now) > burst {
		return nil, nil
	}
	var html bytes.Buffer
	err := render(&html, address.Query())
	if b.restUntil.Before(now) {
		b.restUntil = now
	}
	// On a busy machine most of a long rendering is waiting, which must not silence the page.
	b.restUntil = b.restUntil.Add(min(time.Since(now)*restFactor, burst))
	if len(b.cache) >= mostCached {
		clear(b.cache)
	}
	if err == nil {
		b.cache[key] = rendered{html.Bytes(), now}
	}
	return html.Bytes(), err
}

// download serves a file, to one viewer at a time. It is made in memory, so that a slow viewer holds none of the ring.
func (b *budget) download(write func(io.Writer) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case b.saving <- struct{}{}:
			defer func() { <-b.saving }()
		default:
			http.Error(w, "another file is being saved; try again in a moment", http.StatusTooManyRequests)
			return
		}
		var file bytes.Buffer
		if err := write(&file); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", "attachment; filename="+time.Now().Format("20060102-150405-")+path.Base(r.URL.Path))
		_, _ = file.WriteTo(w) // it fails only if the viewer has gone
	}
}
