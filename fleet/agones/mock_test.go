package agones_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// mock is a GameServer and its sidecar. It follows pkg/sdkserver/sdkserver.go of Agones, as of August 2026. Changes to a counter
// are checked, shown at once by GET, and applied a second later, cut to the capacity. A new state is applied after a lag, whatever the state is by then.
type mock struct {
	mu              sync.Mutex
	state           string
	count, capacity int64
	healthAt        time.Time
	allocatedAt     time.Time
	drainLabel      bool
	deleted         bool
	addresses       string // as JSON
	timesReady      int
	edited          chan struct{}

	newState string
	stateAt  time.Time
	stateLag time.Duration

	diff        int64
	newCapacity *int64
	flushAt     time.Time

	absent bool
	delay  time.Duration
	// beforeRequest is called without the lock.
	beforeRequest func()
}

func newMock(capacity int64) *mock {
	return &mock{state: "Scheduled", capacity: capacity, addresses: "[]", edited: make(chan struct{}, 1)}
}

// with runs f on the GameServer as the cluster has it.
func (m *mock) with(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.flushAt.IsZero() && !time.Now().Before(m.flushAt) {
		m.count, m.capacity = m.batched()
		m.dropBatch()
	}
	if m.newState != "" && !time.Now().Before(m.stateAt) {
		m.setState(m.newState)
		m.newState = ""
	}
	f()
}

func (m *mock) setState(state string) {
	if m.state == "Shutdown" {
		return
	}
	switch m.state = state; state {
	case "Allocated":
		m.allocatedAt = time.Now()
	case "Ready":
		m.timesReady++
	}
}

func (m *mock) currentState() (state string) {
	m.with(func() { state = m.state })
	return state
}

func (m *mock) dropBatch() { m.diff, m.newCapacity, m.flushAt = 0, nil, time.Time{} }

func (m *mock) batched() (count, capacity int64) {
	capacity = m.capacity
	if m.newCapacity != nil {
		capacity = *m.newCapacity
	}
	return min(max(m.count+m.diff, 0), capacity), capacity
}

func (m *mock) String() (s string) {
	m.with(func() { s = fmt.Sprintf("%s %d/%d", m.state, m.count, m.capacity) })
	return s
}

// allocate does what deploy/allocation.yaml does, and reports whether the server could be chosen.
func (m *mock) allocate() (chosen bool) {
	m.with(func() {
		if chosen = (m.state == "Ready" || m.state == "Allocated") && !m.drainLabel && m.count < m.capacity; chosen {
			m.setState("Allocated")
			m.count++
		}
	})
	return chosen
}

func (m *mock) RoundTrip(r *http.Request) (*http.Response, error) {
	var absent bool
	var delay time.Duration
	var before func()
	m.with(func() { absent, delay, before = m.absent, m.delay, m.beforeRequest })
	if before != nil && r.URL.Path != "/health" && r.URL.Path != "/watch/gameserver" {
		before()
	}
	if absent {
		return nil, errors.New("connection refused")
	}
	if r.URL.Path == "/watch/gameserver" {
		return m.watch(r.Context()), nil
	}
	w := httptest.NewRecorder()
	m.with(func() {
		answer, err := m.answer(r)
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
			answer = fmt.Sprintf(`{"code":2,"message":%q,"details":[]}`, err)
		}
		_, _ = io.WriteString(w, answer)
	})
	if delay > 0 { // the request has taken effect, though its answer may never be seen
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	}
	return w.Result(), nil
}

// edit changes the GameServer as a controller does.
func (m *mock) edit(change func(*mock)) {
	m.with(func() { change(m) })
	m.edited <- struct{}{}
}

// watch streams the GameServer now, and after each edit.
func (m *mock) watch(ctx context.Context) *http.Response {
	body, stream := io.Pipe()
	context.AfterFunc(ctx, func() { _ = stream.Close() })
	go func() {
		for ctx.Err() == nil {
			var server string
			m.with(func() { server = m.gameServer() })
			_, _ = fmt.Fprintf(stream, "{\"result\":%s}\n", server)
			select {
			case <-m.edited:
			case <-ctx.Done():
			}
		}
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}
}

func (m *mock) answer(r *http.Request) (string, error) {
	switch route := r.Method + " " + r.URL.Path; route {
	case "POST /health":
		m.healthAt = time.Now()
	case "POST /ready", "POST /allocate", "POST /shutdown":
		m.newState = map[string]string{"/ready": "Ready", "/allocate": "Allocated", "/shutdown": "Shutdown"}[r.URL.Path]
		m.stateAt = time.Now().Add(m.stateLag)
	case "GET /gameserver":
		return m.gameServer(), nil
	case "PATCH /v1beta1/counters/rooms":
		if err := m.patch(r.Body); err != nil {
			return "", err
		}
		fallthrough
	case "GET /v1beta1/counters/rooms":
		count, capacity := m.batched()
		return fmt.Sprintf(`{"name":"rooms","count":"%d","capacity":"%d"}`, count, capacity), nil
	default:
		return "", fmt.Errorf("counter not found: %s", route)
	}
	return "{}", nil
}

func (m *mock) gameServer() string {
	var annotations string
	if !m.allocatedAt.IsZero() {
		annotations = fmt.Sprintf(`"agones.dev/last-allocated":%q`, m.allocatedAt.Format(time.RFC3339Nano))
	}
	var deletedAt int64
	if m.deleted {
		deletedAt = time.Now().Unix()
	}
	return fmt.Sprintf(`{
		"object_meta": {"deletion_timestamp":"%d", "labels":{"takt/drain":"%t"}, "annotations":{%s}},
		"status": {
			"state":%q, "address":"192.0.2.7", "addresses":%s, "ports":[{"name":"game","port":7042}],
			"players":null, "counters":{"rooms":{"count":"%d","capacity":"%d"}}
		}}`, deletedAt, m.drainLabel, annotations, m.state, m.addresses, m.count, m.capacity)
}

func (m *mock) patch(body io.Reader) error {
	var change struct {
		Capacity  *int64 `json:"capacity,string"`
		CountDiff int64  `json:"countDiff,string"`
	}
	if err := json.NewDecoder(body).Decode(&change); err != nil {
		return err
	}
	_, capacity := m.batched()
	switch count := m.count + m.diff + change.CountDiff; {
	case change.Capacity != nil && *change.Capacity >= 0:
		m.newCapacity = change.Capacity
	case change.CountDiff != 0 && count >= 0 && count <= capacity:
		m.diff += change.CountDiff
	default:
		return errors.New("out of range")
	}
	if m.flushAt.IsZero() {
		m.flushAt = time.Now().Add(time.Second)
	}
	return nil
}
