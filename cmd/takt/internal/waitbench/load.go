package waitbench

import (
	"context"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// load is something else for the machine to do.
type load string

const (
	idle          load = "idle"
	goroutines    load = "goroutines"
	garbage       load = "gc"
	oneProcessor  load = "one-proc"
	busyProcesses load = "processes"
)

func (l load) describe() string {
	return map[load]string{
		idle:          "idle",
		goroutines:    "2 busy goroutines",
		garbage:       "200 MB/s of garbage over a 200 MB heap",
		oneProcessor:  "GOMAXPROCS=1 and 1 busy goroutine",
		busyProcesses: "2 busy processes",
	}[l]
}

// during calls measure under the load.
func (l load) during(ctx context.Context, measure func() error) error {
	var stop atomic.Bool
	var running sync.WaitGroup
	defer running.Wait()
	defer stop.Store(true)
	busy := func() { burn(&stop) }

	switch l {
	case idle:
	case goroutines:
		running.Go(busy)
		running.Go(busy)
	case oneProcessor:
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		running.Go(busy)
	case garbage:
		heap := newHeap()
		defer runtime.GC()
		running.Go(func() { heap.churn(&stop) })
	case busyProcesses:
		for range 2 {
			end, err := startBurner(ctx)
			if err != nil {
				return err
			}
			defer end()
		}
	}
	return measure()
}

func burn(stop *atomic.Bool) {
	for !stop.Load() {
		continue
	}
}

// node is a kilobyte with a pointer in it, so that the collector must scan it.
type node struct {
	_ *node
	_ [1016]byte
}

type heap []*node

func newHeap() heap {
	h := make(heap, 200<<10)
	for i := range h {
		h[i] = new(node)
	}
	return h
}

// churn replaces the whole heap once a second.
func (h heap) churn(stop *atomic.Bool) {
	began := time.Now()
	for made := 0; !stop.Load(); time.Sleep(time.Millisecond) {
		for due := int(time.Since(began).Seconds() * float64(len(h))); made < due && !stop.Load(); made++ {
			h[made%len(h)] = new(node)
		}
	}
}

// Burner is the hidden command that the benchmark starts as a busy process.
type Burner struct{}

// Run keeps a core busy until stdin closes, so it cannot outlive its parent.
func (Burner) Run(stdin io.Reader) error {
	var stop atomic.Bool
	defer stop.Store(true)
	go burn(&stop)
	_, err := io.Copy(io.Discard, stdin)
	return err
}

func startBurner(ctx context.Context) (end func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, "bench", "burn")
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() { _, _ = input.Close(), cmd.Wait() }, cmd.Start()
}
