package input_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/input"
)

const ms = time.Millisecond

func newBuffer[E any](t testing.TB, capacity int) *input.Buffer[E] {
	t.Helper()
	buffer, err := input.NewBuffer[E](input.Config{Capacity: capacity})
	if err != nil {
		t.Fatal(err)
	}
	return buffer
}

func TestEachEventReachesExactlyOneTick(t *testing.T) {
	type event struct {
		at   time.Duration
		name string
	}
	for name, c := range map[string]struct {
		frameHz int
		stall   time.Duration // as frame 3 ends
		events  []event
		want    []string // for each frame, what each of its ticks saw
	}{
		"frames of 0, 0, 1 and 2 ticks": {
			frameHz: 180, stall: 34 * ms, events: []event{{2 * ms, "first"}, {40 * ms, "last"}},
			want: []string{"5.6ms", "11.1ms", "16.7ms 1[first]", "50.7ms 2[last] 3[]"},
		},
		"press and release inside one frame": {
			frameHz: 60, events: []event{{20 * ms, "press"}, {21 * ms, "release"}},
			want: []string{"16.7ms 1[]", "33.3ms 2[press release]", "50ms 3[]"},
		},
		"a press during the wait": {
			frameHz: 60, events: []event{{10 * ms, "press"}},
			want: []string{"16.7ms 1[press]", "33.3ms 2[]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sim, buffer := clock.NewSim(clock.SimConfig{}), newBuffer[string](t, 0)
			for _, e := range c.events {
				sim.At(e.at, func() { buffer.Push(e.name) })
			}
			loop, err := takt.New(takt.Config{FrameRate: takt.Hz(c.frameHz), Clock: sim})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for frame := range loop.Frames(t.Context()) {
				line := sim.Now().Round(ms / 10).String()
				for tick := range frame.Ticks() {
					events, _ := buffer.Take()
					line += fmt.Sprintf(" %d%v", tick.Index, events)
				}
				got = append(got, line)
				if len(got) == len(c.want) {
					break
				}
				if frame.Index == 3 {
					sim.Advance(c.stall)
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOverflowKeepsTheOldestAndIsReportedOnce(t *testing.T) {
	buffer := newBuffer[int](t, 3)
	for range 3 { // through both of its slices
		for i := range 5 {
			if kept := buffer.Push(i); kept != (i < 3) {
				t.Errorf("Push(%d) = %v", i, kept)
			}
		}
		if events, lost := buffer.Take(); !slices.Equal(events, []int{0, 1, 2}) || lost != 2 {
			t.Errorf("took %v and lost %d; want [0 1 2] and 2", events, lost)
		}
	}
	if events, lost := buffer.Take(); len(events) != 0 || lost != 0 {
		t.Errorf("took %v and lost %d; want nothing", events, lost)
	}
}

func TestTheDefaultBufferGrowsToItsLimitAndThenGivesTheMemoryBack(t *testing.T) {
	const limit = 1 << 23
	buffer := newBuffer[byte](t, 0)
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for range limit + 2 {
		buffer.Push(1)
	}
	if events, lost := buffer.Take(); len(events) != limit || lost != 2 {
		t.Errorf("took %d and lost %d; want %d and 2", len(events), lost, limit)
	}
	buffer.Take()
	if kept := heap() - before; kept > limit/8 {
		t.Errorf("it still holds %d bytes", kept)
	}
	if allocs := testing.AllocsPerRun(100, func() {
		buffer.Push(1)
		buffer.Take()
	}); allocs != 0 {
		t.Errorf("%v allocations a tick afterwards; want 0", allocs)
	}
}

func TestEventPushedDuringATickWaitsForTheNext(t *testing.T) {
	buffer := newBuffer[int](t, 0)
	buffer.Push(1)
	first, _ := buffer.Take()
	buffer.Push(2)
	if !slices.Equal(first, []int{1}) {
		t.Errorf("the first tick has %v; want [1]", first)
	}
	if second, _ := buffer.Take(); !slices.Equal(second, []int{2}) {
		t.Errorf("the second tick has %v; want [2]", second)
	}
}

func TestManyGoroutinesKeepTheirOrder(t *testing.T) {
	const senders, each = 4, 2000
	type event struct{ sender, serial int }
	buffer := newBuffer[event](t, 64)
	var group sync.WaitGroup
	defer group.Wait()
	for sender := range senders {
		group.Go(func() {
			for serial := range each {
				for !buffer.Push(event{sender, serial}) {
					runtime.Gosched()
				}
			}
		})
	}
	var next [senders]int
	for seen := 0; seen < senders*each; runtime.Gosched() {
		events, _ := buffer.Take()
		for _, e := range events {
			if e.serial != next[e.sender] {
				t.Errorf("got %+v; want serial %d", e, next[e.sender])
			}
			next[e.sender] = e.serial + 1
		}
		seen += len(events)
	}
}

func TestBadCapacityIsNamed(t *testing.T) {
	for _, capacity := range []int{-1, 1<<24 + 1} {
		_, err := input.NewBuffer[int](input.Config{Capacity: capacity})
		if want := fmt.Sprint("Capacity is ", capacity); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestNothingIsAllocated(t *testing.T) {
	buffer := newBuffer[string](t, 1)
	if allocs := testing.AllocsPerRun(100, func() {
		buffer.Push("kept")
		buffer.Push("lost")
		buffer.Take()
	}); allocs != 0 {
		t.Errorf("%v allocations a tick; want 0", allocs)
	}
}

func BenchmarkPushAndTake(b *testing.B) {
	buffer := newBuffer[int](b, 0)
	b.ReportAllocs()
	for b.Loop() {
		buffer.Push(1)
		buffer.Take()
	}
}
