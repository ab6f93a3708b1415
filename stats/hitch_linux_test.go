package stats

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/cputime"
	"github.com/takt/takt/internal/sys/nap"
	"github.com/takt/takt/internal/testkit/simtest"
)

const hitchLength = 30 * ms

func spin(length time.Duration) {
	for began := time.Now(); time.Since(began) < length; { //nolint:revive // the loop is the work
	}
}

func pathfind() { spin(hitchLength) }

func lockTheWorld() {
	var mu sync.Mutex
	mu.Lock()
	time.AfterFunc(hitchLength, mu.Unlock)
	mu.Lock()
}

func awaitTheWorker() { <-time.After(hitchLength) }
func readTheDisk()    { nap.InSystemCall(hitchLength) }

// stopped has a child process stop this one, and works until that has happened.
func stopped(b *testing.B) func() {
	child := exec.CommandContext(b.Context(), "sh", "-c", fmt.Sprintf("while read _; do kill -STOP %d; sleep 0.03; kill -CONT %[1]d; done", os.Getpid()))
	orders, err := child.StdinPipe()
	simtest.Must(b, err)
	simtest.Must(b, child.Start())
	b.Cleanup(func() { _ = orders.Close(); _ = child.Wait() })
	return func() { _, _ = fmt.Fprintln(orders); spin(5 * ms) }
}

// BenchmarkHitches plants hitches in a real loop beside 1,000 goroutines, and counts those
// that are named. Run it with -benchtime 20x.
func BenchmarkHitches(b *testing.B) {
	done := make(chan struct{})
	defer close(done)
	for range 1000 {
		go func() { <-done }()
	}
	for _, c := range []struct {
		want  string
		plant func(*testing.B) func()
	}{
		{"pathfind running", func(*testing.B) func() { return pathfind }},
		{"lockTheWorld sync.Mutex.Lock", func(*testing.B) func() { return lockTheWorld }},
		{"awaitTheWorker chan receive", func(*testing.B) func() { return awaitTheWorker }},
		{"readTheDisk syscall", func(*testing.B) func() { return readTheDisk }},
		{"stall", stopped},
		{"gc", func(*testing.B) func() { live := grow(21); return func() { runtime.GC(); runtime.KeepAlive(live) } }},
	} {
		b.Run(c.want, func(b *testing.B) {
			hitch, monitor := c.plant(b), newMonitor(b, Config{Stacks: true})
			loop, err := takt.New(takt.Config{Observers: []takt.Observer{monitor}})
			simtest.Must(b, err)
			defer loop.Close()
			var named float64
			for b.Loop() {
				var planted int64
				for i := range 40 {
					frame, _ := loop.Next(b.Context())
					for range frame.Ticks() {
						spin(ms)
						if i >= 35 && planted == 0 {
							planted = frame.Index
							hitch()
						}
					}
				}
				for _, late := range monitor.Total().LastLate {
					function, state, _ := strings.Cut(c.want, " ")
					if late.Index == planted+1 && (late.Cause.String() == c.want && late.Stack == "" || strings.Contains(late.Stack, function) && late.State == state) {
						named++
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*named/float64(b.N), "%named")
			b.ReportMetric(float64(monitor.Total().SkippedStacks), "skipped")
		})
	}
}

// BenchmarkStacks runs a 60 Hz loop with and without stacks, by turns, half a second at a time.
func BenchmarkStacks(b *testing.B) {
	var onTime, frames, cpu, elapsed [2]float64
	for b.Loop() {
		for i, stacks := range []bool{false, true} {
			var starts startLog
			loop, err := takt.New(takt.Config{Observers: []takt.Observer{newMonitor(b, Config{Stacks: stacks, RecentFrames: 1}), &starts}})
			simtest.Must(b, err)
			runtime.GC()
			var began time.Time
			var used time.Duration
			for n := range 40 {
				_, _ = loop.Next(b.Context())
				if n == 10 { // the wait has learnt its margins
					began, used, starts = time.Now(), cputime.Process(), startLog{}
				}
			}
			cpu[i], elapsed[i] = cpu[i]+float64(cputime.Process()-used), elapsed[i]+float64(time.Since(began))
			simtest.Must(b, loop.Close())
			onTime[i], frames[i] = onTime[i]+starts.onTime, frames[i]+starts.frames
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"without", "with"} {
		b.ReportMetric(100*onTime[i]/frames[i], "%on-time-"+name)
		b.ReportMetric(100*cpu[i]/elapsed[i], "%cpu-"+name)
	}
}

type startLog struct{ frames, onTime float64 }

func (s *startLog) Observe(_ takt.Frame, t takt.Timing) {
	s.frames++
	if t.Start-t.Deadline <= 13*time.Microsecond {
		s.onTime++
	}
}

func TestTheSamplerEndsWithItsLoop(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	for _, ranging := range []bool{true, false} {
		loop, err := takt.New(takt.Config{TickRate: takt.Hz(1000), Observers: []takt.Observer{newMonitor(t, Config{Stacks: true})}})
		simtest.Must(t, err)
		if ranging { // and never closed
			for range loop.Frames(t.Context()) {
				break
			}
			continue
		}
		_, err = loop.Next(t.Context())
		simtest.Must(t, errors.Join(err, loop.Close()))
	}
}
