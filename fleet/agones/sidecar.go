package agones

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// sidecar is the part of Agones' REST API that the adapter uses.
type sidecar struct{ cfg Config }

const (
	// requestTimeout is short of the 5 s in which Agones expects a sign of health.
	requestTimeout = 3 * time.Second
	longestAnswer  = 1 << 20
)

// open returns the body of a successful answer, which the caller closes.
func (s sidecar) open(ctx context.Context, method, path, body string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.cfg.URL, "/")+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.cfg.Client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		answer, _ := readAndClose(response.Body)
		return nil, fmt.Errorf("%s %s: %s: %.200q", method, path, response.Status, bytes.TrimSpace(answer))
	}
	return response.Body, nil
}

func readAndClose(body io.ReadCloser) ([]byte, error) {
	defer func() { _ = body.Close() }()
	return io.ReadAll(io.LimitReader(body, longestAnswer))
}

func (s sidecar) do(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answer, err := s.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	return readAndClose(answer)
}

// post is for /ready, /allocate, /health and /shutdown.
func (s sidecar) post(ctx context.Context, path string) error {
	_, err := s.do(ctx, http.MethodPost, path, "{}")
	return err
}

func get[V counter | gameServer](ctx context.Context, s sidecar, path string) (value V, err error) {
	answer, err := s.do(ctx, http.MethodGet, path, "")
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(answer, &value); err != nil {
		return value, fmt.Errorf("GET %s: %w", path, err)
	}
	return value, nil
}

func (s sidecar) gameServer(ctx context.Context) (gameServer, error) {
	return get[gameServer](ctx, s, "/gameserver")
}

// awaitToldToGo returns nil once the server is told to go, or an error if the sidecar's stream of changes ends first.
// The stream starts with the GameServer as it is now.
func (s sidecar) awaitToldToGo(ctx context.Context) error {
	stream, err := s.open(ctx, http.MethodGet, "/watch/gameserver", "")
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	limited := &io.LimitedReader{R: stream}
	for changes := json.NewDecoder(limited); ; {
		var change struct {
			Result gameServer `json:"result"`
		}
		limited.N = longestAnswer
		if err := changes.Decode(&change); err != nil || change.Result.toldToGo() {
			return err
		}
	}
}

// counter is an Agones counter. Its numbers are strings, because protobuf's JSON writes 64-bit integers that way.
type counter struct {
	Count    int64 `json:"count,string"`
	Capacity int64 `json:"capacity,string"`
}

func (s sidecar) counterPath() string { return "/v1beta1/counters/" + url.PathEscape(s.cfg.Counter) }

func (s sidecar) counter(ctx context.Context) (counter, error) {
	return get[counter](ctx, s, s.counterPath())
}

// patch sets one field, which is all that the API promises to take at once.
func (s sidecar) patch(ctx context.Context, field string, value int64) error {
	_, err := s.do(ctx, http.MethodPatch, s.counterPath(), fmt.Sprintf(`{%q:"%d"}`, field, value))
	return err
}
