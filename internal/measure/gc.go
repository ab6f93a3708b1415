package measure

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Collector is the garbage collector, as a suspect for a late frame.
type Collector interface {
	// Cost estimates what collections took from the loop in the span that ends now.
	Cost(span time.Duration) time.Duration
	// Settle is called on frames that are on time, and nearly always does nothing.
	Settle()
}

// gcReading is the collector's running totals.
type gcReading struct {
	cycles int64         // that have ended
	spent  time.Duration // by those
	// A cycle stops the world as it starts and as it ends. extraStops is the stops
	// beyond two for each of cycles: one if another is under way, and one for each time
	// that a cycle has had to stop again, which is rare.
	extraStops int64
}

// runtimeGC asks the runtime. That takes microseconds and the runtime's locks, so it
// is done only for a late frame, and afterwards until a collection then under way ends.
type runtimeGC struct {
	read    func() gcReading
	history debug.GCStats

	last          gcReading
	eachCycle     time.Duration // the mean cost of the latest cycles
	idleStops     int64         // what extraStops is between cycles
	underWaySince time.Time     // zero if no cycle was under way at the last reading
}

// longestCycle is how long an extra stop is believed to be a cycle under way.
const longestCycle = time.Second

// RuntimeGC returns this process's collector.
func RuntimeGC() Collector { return newRuntimeGC(metricsReader()) }

func newRuntimeGC(read func() gcReading) *runtimeGC {
	g := &runtimeGC{read: read}
	// The first readings allocate the buffers that later ones use again.
	debug.ReadGCStats(&g.history)
	g.refresh()
	g.idleStops = g.last.extraStops
	return g
}

// Cost counts the cycles that ended in the span or are still going. The runtime adds up
// a cycle's time only at its end, so one still going is taken to be like the last.
func (g *runtimeGC) Cost(span time.Duration) (cost time.Duration) {
	now := time.Now()
	if g.refresh() {
		cost = g.eachCycle
		if g.underWaySince.IsZero() {
			g.underWaySince = now
		}
	}
	// The metrics do not say when a cycle ended.
	debug.ReadGCStats(&g.history)
	for _, end := range g.history.PauseEnd {
		if now.Sub(end) > span {
			break
		}
		cost += g.eachCycle
	}
	return cost
}

// Settle finds out whether an extra stop really was a cycle under way.
func (g *runtimeGC) Settle() {
	if g.underWaySince.IsZero() {
		return
	}
	before := g.last.cycles
	if g.refresh() && (g.last.cycles != before || time.Since(g.underWaySince) > longestCycle) {
		// If another cycle has begun this is one too many, until a reading corrects it.
		g.idleStops, g.underWaySince = g.last.extraStops, time.Time{}
	}
}

// refresh takes a reading, and reports whether a cycle seems to be under way.
func (g *runtimeGC) refresh() bool {
	now := g.read()
	if ended := now.cycles - g.last.cycles; ended > 0 {
		g.eachCycle, g.last = max(now.spent-g.last.spent, 0)/time.Duration(ended), now
	}
	g.last.extraStops = now.extraStops
	g.idleStops = min(max(g.idleStops, now.extraStops-1), now.extraStops)
	if now.extraStops == g.idleStops {
		g.underWaySince = time.Time{}
	}
	return now.extraStops > g.idleStops
}

// metricsReader returns a function that reads runtime/metrics.
func metricsReader() func() gcReading {
	samples := []metrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"},
		{Name: "/sched/pauses/total/gc:seconds"},
		{Name: "/cpu/classes/gc/mark/assist:cpu-seconds"},
		{Name: "/cpu/classes/gc/mark/dedicated:cpu-seconds"},
		{Name: "/cpu/classes/gc/pause:cpu-seconds"},
		{Name: "/sched/gomaxprocs:threads"},
	}
	cycles, stops := &samples[0].Value, &samples[1].Value
	assists, workers, pauses, procs := &samples[2].Value, &samples[3].Value, &samples[4].Value, &samples[5].Value
	return func() gcReading {
		metrics.Read(samples)
		// Assists may all fall on the loop. Pauses and workers are spread over every CPU.
		seconds := assists.Float64() + (pauses.Float64()+workers.Float64())/float64(procs.Uint64())
		r := gcReading{cycles: int64(cycles.Uint64()), spent: time.Duration(seconds * float64(time.Second))}
		r.extraStops = -2 * r.cycles
		for _, count := range stops.Float64Histogram().Counts {
			r.extraStops += int64(count)
		}
		return r
	}
}
