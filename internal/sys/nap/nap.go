// Package nap sleeps without telling Go's runtime. The goroutine keeps its processor,
// so a nap wakes none of the runtime's threads and does not queue to run again.
package nap

import "runtime/metrics"

// Processors tells whether other goroutines need the processor that a nap would keep.
// It belongs to one goroutine.
type Processors struct{ samples [3]metrics.Sample }

// Count returns how many processors no goroutine wants, and how many goroutines are
// waiting for one.
func (p *Processors) Count() (free, waiting int) {
	if p.samples[0].Name == "" {
		p.samples = [...]metrics.Sample{
			{Name: "/sched/gomaxprocs:threads"},
			{Name: "/sched/goroutines/running:goroutines"},
			{Name: "/sched/goroutines/runnable:goroutines"},
		}
	}
	metrics.Read(p.samples[:])
	all, running, runnable := p.samples[0].Value.Uint64(), p.samples[1].Value.Uint64(), p.samples[2].Value.Uint64()
	return max(int(all)-int(running+runnable), 0), int(runnable)
}
