package agones_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/internal/testkit/simtest"
)

// An allocation is tried before each request of a server that starts, has a match and goes idle.
func TestAServerWithARoomIsNeverReady(t *testing.T) {
	for _, lag := range []time.Duration{0, 300 * time.Millisecond, 2500 * time.Millisecond} {
		var landed, refused int
		for request := range 60 {
			synctest.Test(t, func(t *testing.T) {
				if allocateBeforeRequest(t, request, lag) {
					landed++
				} else {
					refused++
				}
			})
		}
		if landed < 30 || refused < 5 {
			t.Errorf("with a lag of %v, %d allocations landed and %d were refused; the test has missed the race", lag, landed, refused)
		}
		if testing.Short() {
			break
		}
	}
}

func allocateBeforeRequest(t *testing.T, request int, lag time.Duration) (landed bool) {
	const patience = 8 * time.Second
	m, tried, timesReady := newMock(rooms), make(chan bool, 1), 0
	requestsLeft := request
	m.stateLag, m.beforeRequest = lag, func() {
		if requestsLeft--; requestsLeft == -1 {
			chosen := m.allocate()
			m.with(func() { timesReady = m.timesReady })
			tried <- chosen
		}
	}
	s := startServer(t, m, agones.Config{Patience: patience})
	time.AfterFunc(5*time.Second, func() {
		if match, err := s.admit(roomCost); err == nil {
			time.AfterFunc(time.Second, match.Stop)
		}
	})
	if landed = <-tried; landed {
		time.Sleep(patience - time.Millisecond)
		m.with(func() {
			if m.timesReady != timesReady {
				t.Errorf("with a lag of %v, an allocation before request %d was overwritten by Ready", lag, request)
			}
		})
	}
	s.want(t, 40*time.Second, "Ready 0/10")
	return landed
}

func TestAMatchThatComesWhileReadyIsOnItsWayKeepsTheServerAllocated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startServer(t, newMock(rooms), agones.Config{})
		time.Sleep(settle)
		s.allocate()
		s.with(func() { s.stateLag = 800 * time.Millisecond })
		for asked := false; !asked; time.Sleep(100 * time.Millisecond) {
			s.with(func() { asked = s.newState == "Ready" })
		}
		s.mustAdmit(t, roomCost)
		s.want(t, settle, "Allocated 1/10")
		s.with(func() { simtest.Equal(t, "times Ready", s.timesReady, 1) })
	})
}

func TestAServerThatIsToldToGoLetsItsMatchesFinish(t *testing.T) {
	for name, tell := range map[string]func(*mock){
		"labelled":  func(m *mock) { m.drainLabel = true },
		"deleted":   func(m *mock) { m.deleted = true },
		"shut down": func(m *mock) { m.state = "Shutdown" },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startServer(t, newMock(rooms), agones.Config{})
				match := s.mustAdmit(t, roomCost)
				s.want(t, settle, "Allocated 1/10")
				s.with(func() { tell(s.mock) }) // which the stream misses
				time.Sleep(time.Second)
				simtest.Equal(t, "draining", s.fleet.Stats().Draining, true)
				s.want(t, time.Minute, s.currentState()+" 1/1")
				simtest.Must(t, match.Err())

				match.Stop()
				simtest.Must(t, <-s.ended)
				simtest.Equal(t, "the state", s.currentState(), "Shutdown")
			})
		})
	}
}
