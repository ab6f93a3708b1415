package workers

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/sys/timekind"
)

// slowSource takes a millisecond to fill a batch with jobs that take no time.
type slowSource struct {
	Source[int]
	history     History
	left, fills int
	done        chan struct{}
}

func (s *slowSource) Fill(batch *Batch[int], _ time.Duration) {
	if s.left > 0 {
		s.fills++
		time.Sleep(time.Millisecond)
	}
	for range s.left {
		batch.Add(0, &s.history)
	}
}

func (s *slowSource) NextAt(time.Duration) time.Duration { return Never }
func (s *slowSource) Run(*Job[int])                      { s.left-- }
func (s *slowSource) Finish(*Job[int], time.Duration)    {}
func (s *slowSource) Done()                              { close(s.done) }

func TestTheTimeToFillABatchDoesNotCutItShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mu, source := &Mutex{Clock: clock.NewSystem()}, &slowSource{left: 100, done: make(chan struct{})}
		p := New[int](Config{Workers: 1, MaxDetached: 1, Slow: time.Hour, Time: timekind.Bubbled}, mu, source)
		origin := mu.Clock.Now()
		mu.Lock()
		p.Start(origin)
		p.Close()
		mu.Unlock()
		if <-source.done; source.left != 0 || source.fills != 1 {
			t.Errorf("%d jobs are left after %d batches; want none after one", source.left, source.fills)
		}
	})
}
