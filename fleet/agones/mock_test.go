package agones_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// mock is a GameServer and its sidecar. It follows pkg/sdkserver/sdkserver.go of Agones 1.57: changes
// to a counter are checked, shown at once by GET, and applied a second later, cut to the capacity.
type mock struct {
	mu              sync.Mutex
	state           string
	count, capacity int64
	healthAt        time.Time

	diff        int64
	newCapacity *int64
	flushAt     time.Time

	absent bool
	delay  time.Duration
}

func newMock(capacity int64) *mock { return &mock{state: "Scheduled", capacity: capacity} }

// with runs f on the GameServer as the cluster has it.
func (m *mock) with(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.flushAt.IsZero() && !time.Now().Before(m.flushAt) {
		m.count, m.capacity = m.batched()
		m.dropBatch()
	}
	f()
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

// allocate does what a GameServerAllocation with an Increment does.
func (m *mock) allocate() {
	m.with(func() { m.state, m.count = "Allocated", min(m.count+1, m.capacity) })
}

func (m *mock) RoundTrip(r *http.Request) (*http.Response, error) {
	var absent bool
	var delay time.Duration
	m.with(func() { absent, delay = m.absent, m.delay })
	if absent {
		return nil, errors.New("connection refused")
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

func (m *mock) answer(r *http.Request) (string, error) {
	switch route := r.Method + " " + r.URL.Path; route {
	case "POST /health":
		m.healthAt = time.Now()
	case "POST /ready", "POST /allocate", "POST /shutdown":
		if m.state != "Shutdown" {
			m.state = map[string]string{"/ready": "Ready", "/allocate": "Allocated", "/shutdown": "Shutdown"}[r.URL.Path]
		}
	case "GET /gameserver":
		return fmt.Sprintf(`{"object_meta":{},"status":{"state":%q,"address":"192.0.2.7","ports":[{"name":"game","port":7042}]}}`, m.state), nil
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
