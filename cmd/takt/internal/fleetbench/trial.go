package fleetbench

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/sys/cputime"
)

// trial is one design on one workload, summed over its rounds.
type trial struct {
	workload
	name          string
	start         design
	ticks, stride int64 // as in each round's arena

	// One of each for a round. Their medians leave out a round in which the host stalled.
	late      []output.Spread
	overheads []float64

	due, ran        int64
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
	stride := ticks*int64(w.loops)/maxSamples + 1
	return &trial{workload: w, name: name, start: start, ticks: ticks, stride: stride}
}

func (t *trial) runRound(ctx context.Context, withIdle bool) error {
	a := newArena(t.workload, t.ticks, t.stride)
	before := memoryInUse()
	// No design makes garbage once started, so a collection would be only noise.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	s, err := t.start(a)
	if err != nil {
		return err
	}
	cpu := timeWindow(ctx, a)
	s.calm()
	// The first round's is the highest, as the runtime keeps goroutines for reuse.
	t.bytes = max(t.bytes, memoryInUse()-before)
	if withIdle && s.pause != nil {
		s.pause()
		t.timeIdle(ctx, a)
	}
	s.stop()
	t.addRound(a, cpu)
	return ctx.Err()
}

func (t *trial) addRound(a *arena, cpu time.Duration) {
	var late []time.Duration
	var timedTicks int64
	var timedWork time.Duration
	for i := range a.matches {
		m := &a.matches[i]
		late = append(late, m.late...)
		t.due, t.ran = t.due+a.ticks, t.ran+m.ran
		timedTicks, timedWork = timedTicks+m.timedTicks, timedWork+m.timedWork
	}
	t.late = append(t.late, output.SpreadOf(late))
	if timedTicks > 0 {
		t.overheads = append(t.overheads, output.Micros(max(cpu-timedWork, 0))/float64(timedTicks))
	}
}

// timeWindow returns the process's CPU time while the matches time themselves.
func timeWindow(ctx context.Context, a *arena) time.Duration {
	opens := a.now() + warmUp
	a.opens.Store(int64(opens))
	sleep(ctx, warmUp)

	began := cputime.Process()
	a.timing.Store(true)
	sleep(ctx, max(opens+a.window-a.now(), a.window/2))
	a.timing.Store(false)
	cpu := cputime.Process() - began

	sleep(ctx, drain)
	return cpu
}

func (t *trial) timeIdle(ctx context.Context, a *arena) {
	sleep(ctx, warmUp)
	began, cpu := a.now(), cputime.Process()
	sleep(ctx, idleTime)
	t.idleCPU, t.idleOf = cputime.Process()-cpu, a.now()-began
}

func (t *trial) figures() figures {
	f := figures{
		Ticks:        t.ran,
		LostTicks:    t.due - t.ran,
		BytesPerLoop: t.bytes / int64(t.loops),
		LateUS:       usualLateness(t.late),
	}
	if cputime.Process() > 0 && len(t.overheads) > 0 {
		f.OverheadUS = new(measure.Median(t.overheads))
		if t.idleOf > 0 {
			f.IdleCPU = new(float64(t.idleCPU) / float64(t.idleOf))
		}
	}
	return f
}

// usualLateness takes the median of the rounds' percentiles, and the highest of their maximums.
func usualLateness(rounds []output.Spread) output.Spread {
	var p50s, p99s []float64
	var longest float64
	for _, r := range rounds {
		p50s, p99s, longest = append(p50s, r.P50), append(p99s, r.P99), max(longest, r.Max)
	}
	return output.Spread{P50: measure.Median(p50s), P99: measure.Median(p99s), Max: longest}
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
