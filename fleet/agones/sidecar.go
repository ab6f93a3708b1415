package agones

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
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

func (s sidecar) do(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(s.cfg.URL, "/")+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := s.cfg.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %.200q", method, path, response.Status, bytes.TrimSpace(answer))
	}
	return answer, err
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

type gameServer struct {
	Status status `json:"status"`
}

type status struct {
	State   string `json:"state"`
	Address string `json:"address"`
	Ports   []struct {
		Port int `json:"port"`
	} `json:"ports"`
}

func (s status) address() string {
	if s.Address == "" || len(s.Ports) == 0 {
		return ""
	}
	return net.JoinHostPort(s.Address, strconv.Itoa(s.Ports[0].Port))
}

func (s sidecar) status(ctx context.Context) (status, error) {
	server, err := get[gameServer](ctx, s, "/gameserver")
	return server.Status, err
}

// counter has its numbers as strings, as protobuf's JSON has any of 64 bits.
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
