package fleetbench

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/takt/takt/cmd/takt/internal/cputime"
	"github.com/takt/takt/internal/percentile"
)

// trial is one design on one workload, summed over its rounds.
type trial struct {
	workload
	name          string
	start         design
	ticks, stride int64 // as in each round's arena

	late            []time.Duration
	due, ran        int64
	timedTicks      int64
	cpu, timedWork  time.Duration
	bytes           int64
	idleCPU, idleOf time.Duration
}

const (
	maxSamples = 4 << 20
	// Longer than a fleet's backlog limit, so a tick that has not run by then is lost.
	drain    = 300 * time.Millisecond
	idleTime = 500 * time.Millisecond
)

func newTrial(name string, start design, w workload, duration time.Duration, rounds int) *trial {
	ticks := max(w.rate.Ticks(duration/time.Duration(rounds)), 1)
	stride := ticks*int64(rounds)*int64(w.loops)/maxSamples + 1
	return &trial{workload: w, name: name, start: start, ticks: ticks, stride: stride}
}

func (t *trial) runRound(ctx context.Context, withIdle bool) error {
	a := newArena(t.workload, t.ticks, t.stride)
	before := memoryInUse()
	// Neither design makes garbage once started, so a collection would be only noise.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	s, err := t.start(a)
	if err != nil {
		return err
	}
	t.timeWindow(ctx, a)
	s.calm()
	// The first round's is the highest, as the runtime keeps goroutines for reuse.
	t.bytes = max(t.bytes, memoryInUse()-before)
	if withIdle {
		s.pause()
		t.timeIdle(ctx, a)
	}
	s.stop()

	for i := range a.matches {
		m := &a.matches[i]
		t.late = append(t.late, m.late...)
		t.due, t.ran = t.due+a.ticks, t.ran+m.ran
		t.timedTicks, t.timedWork = t.timedTicks+m.timedTicks, t.timedWork+m.timedWork
	}
	return ctx.Err()
}

func (t *trial) timeWindow(ctx context.Context, a *arena) {
	opens := a.now() + warmUp
	a.opens.Store(int64(opens))
	sleep(ctx, warmUp)

	began := cputime.Process()
	a.timing.Store(true)
	sleep(ctx, max(opens+a.window-a.now(), a.window/2))
	a.timing.Store(false)
	t.cpu += cputime.Process() - began

	sleep(ctx, drain)
}

func (t *trial) timeIdle(ctx context.Context, a *arena) {
	sleep(ctx, warmUp)
	began, cpu := a.now(), cputime.Process()
	sleep(ctx, idleTime)
	t.idleCPU, t.idleOf = cputime.Process()-cpu, a.now()-began
}

func (t *trial) figures() figures {
	slices.Sort(t.late)
	f := figures{
		Ticks:        t.ran,
		LostTicks:    t.due - t.ran,
		BytesPerLoop: t.bytes / int64(t.loops),
		LateUS: lateness{
			P50: micros(percentile.Of(t.late, 0.5)),
			P99: micros(percentile.Of(t.late, 0.99)),
			Max: micros(percentile.Of(t.late, 1)),
		},
	}
	if cputime.Process() > 0 && t.timedTicks > 0 {
		f.OverheadUS = new(micros(max(t.cpu-t.timedWork, 0)) / float64(t.timedTicks))
		f.IdleCPU = new(float64(t.idleCPU) / float64(t.idleOf))
	}
	return f
}

// memoryInUse returns the live heap and the stacks. It gives the rest back at once,
// so that the scavenger is not at work during a measurement.
func memoryInUse() int64 {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
