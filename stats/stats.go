// Package stats measures a running loop: how long frames take, how much room is
// left, and why a frame was late.
//
// Give a [Monitor] to the loop as an observer, and read it from anywhere:
//
//	monitor, err := stats.New(stats.Config{})
//	loop, err := takt.New(takt.Config{Observers: []takt.Observer{monitor}})
//	...
//	last := monitor.Recent(5 * time.Second)
//	fmt.Println(last.FrameTime.P99, last.Headroom, last.LateBy(stats.GC))
//
// A Monitor's memory is fixed when it is made. The loop never waits for a reader,
// and no frame goes uncounted however seldom or often it is read.
package stats

import (
	"cmp"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
)

// Config describes a [Monitor]. The zero value suits a game on the real clock.
type Config struct {
	// Tolerance is how much longer than its interval a frame may take without being
	// late. The default is a tenth of the interval, and at least 1 ms. Under
	// takt.PaceHost it is half of the interval.
	Tolerance time.Duration
	// Target is the frame rate that the game aims for under takt.PaceHost. The default is
	// the best rate that the host has kept.
	Target takt.Rate
	// RecentFrames is how many frames [Monitor.Recent] can look back over, up to 2^20.
	// The default is 4,096: over a minute at 60 Hz.
	RecentFrames int
	// IgnoreGC never blames the garbage collector. Set it for a replay, where this process's
	// collector has no part in the frame times. A loop on a simulated clock implies it.
	IgnoreGC bool
	// Stacks reads the loop's stack while a frame is overrunning, for [LateFrame.Stack]. That stops
	// every goroutine, so it is kept to 1% of real time. It needs the Monitor to be an observer
	// of a [takt.Loop], and does nothing on a simulated clock or in WebAssembly.
	Stacks bool
}

const (
	defaultRecentFrames = 4096
	maxRecentFrames     = 1 << 20
)

// Monitor is a [takt.Observer] that keeps statistics of one loop. Once that has ended it may be given
// to another, as when a match is resumed. Its figures then cover both, and leave out the time between them.
type Monitor struct {
	wantsStacks bool
	source      atomic.Pointer[takt.Source] // from Attach
	attached    atomic.Pointer[takt.Source] // the same, until the next frame

	sampler   sampler           // the loop's alone
	collector measure.Collector // this process's, or nil under IgnoreGC
	late      chan LateFrame

	// The loop adds to one batch while readers empty the other. It takes the pointer
	// for the moment that it writes, so it is a reader that waits, never the loop.
	filling atomic.Pointer[batch]

	readers sync.Mutex // guards what follows
	spare   *batch
	total   tally
	recent  series
	window  tally // scratch for Recent
}

// batch is the frames that no reader has seen yet.
type batch struct {
	newest series
	older  tally // those pushed out of newest
}

// New returns a Monitor, or an error that names what is wrong with cfg.
func New(cfg Config) (*Monitor, error) {
	switch {
	case cfg.Tolerance < 0:
		return nil, fmt.Errorf("stats: Tolerance is %v; want a positive duration, or 0 for the default", cfg.Tolerance)
	case cfg.Target != (takt.Rate{}) && cfg.Target.Interval() == 0:
		return nil, fmt.Errorf("stats: Target is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz, or none", cfg.Target)
	case cfg.RecentFrames < 0 || cfg.RecentFrames > maxRecentFrames:
		return nil, fmt.Errorf("stats: RecentFrames is %d; want from 1 to %d, or 0 for the default", cfg.RecentFrames, maxRecentFrames)
	}
	frames := cmp.Or(cfg.RecentFrames, defaultRecentFrames)
	newBatch := func() *batch { return &batch{newSeries(frames), newTally()} }
	m := &Monitor{spare: newBatch(), total: newTally(), recent: newSeries(frames), window: newTally()}
	m.filling.Store(newBatch())
	m.late = make(chan LateFrame, keptLateFrames)
	m.wantsStacks = cfg.Stacks
	m.sampler.judge.Tolerance, m.sampler.judge.Target = cfg.Tolerance, cfg.Target.Interval()
	if !cfg.IgnoreGC {
		m.collector = measure.RuntimeGC()
		m.sampler.judge.GC = m.collector
	}
	return m, nil
}

// Attach is called by a loop when the monitor is added to it. See [takt.Observer].
func (m *Monitor) Attach(source takt.Source) (wantsStacks bool) {
	m.source.Store(&source)
	m.attached.Store(&source)
	return m.wantsStacks
}

// Observe adds a frame. It allocates nothing, and must not be called by two
// goroutines at once. With a [takt.Stepper], set at least Timing's Start, End,
// Update, Draw and Drawn, and set Ready and Deadline to Start if they are unknown.
func (m *Monitor) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 { // a Stepper's origin, not a frame
		return
	}
	if m.attached.Load() != nil {
		m.beginLoop(m.attached.Swap(nil))
	}
	s := m.sampler.sample(&frame, &timing)
	b := m.filling.Swap(nil)
	b.newest.add(&s, measure.FindingsOf(frame.Index, timing.Findings).Shown, &b.older)
	m.filling.Store(b)
	if s.late.By > 0 {
		select {
		case m.late <- s.late:
		default:
		}
	}
}

// beginLoop is called before the first frame from a source. That frame's Index may happen to follow the
// last one's, though it is of another loop and on another clock.
func (m *Monitor) beginLoop(source *takt.Source) {
	judge := &m.sampler.judge
	*judge = measure.Judge{Tolerance: judge.Tolerance, Target: judge.Target}
	if !source.Simulated {
		judge.GC = m.collector
	}
}

// LateFrames returns a channel of the late frames as they happen, for a goroutine that
// logs them or saves a trace. It holds 16, drops new ones while it is full, and is never closed.
// Every call returns the same channel, so each late frame reaches only one reader.
func (m *Monitor) LateFrames() <-chan LateFrame { return m.late }

// Total summarises every frame so far. It is safe from any goroutine.
func (m *Monitor) Total() Summary {
	m.readers.Lock()
	defer m.readers.Unlock()
	m.collect()
	return m.total.summary()
}

// Recent summarises the fewest latest frames that cover span, or as many as
// [Config.RecentFrames] allows; Elapsed says what was covered. It is safe from any goroutine.
func (m *Monitor) Recent(span time.Duration) Summary {
	m.readers.Lock()
	defer m.readers.Unlock()
	m.collect()
	m.window.reset()
	m.recent.tallyLatest(span, &m.window)
	return m.window.summary()
}

// FrameTimes fills times with those of the latest frames, as [Summary.FrameTime] has them, for a game's own graph.
// The newest comes last, and places that no frame fills are zero. It allocates nothing, and is safe from any goroutine.
func (m *Monitor) FrameTimes(times []time.Duration) {
	fillLatest(m, times, func(s *sample) time.Duration { return s.times[frameTime] })
}

// Frame is a frame time, with the monitor's ruling on it.
type Frame struct {
	// Time runs from one frame's start to the next's. Target is what that was meant to be, or zero in a step or a sprint.
	Time, Target time.Duration
	// Late is set if the monitor counted a late frame at the end of that time.
	Late bool
}

// Frames is [Monitor.FrameTimes] for a graph that also shows the target, and which frames were late.
func (m *Monitor) Frames(frames []Frame) {
	fillLatest(m, frames, func(s *sample) Frame { return Frame{s.times[frameTime], s.target, s.late.By > 0} })
}

func fillLatest[T time.Duration | Frame](m *Monitor, places []T, of func(*sample) T) {
	m.readers.Lock()
	defer m.readers.Unlock()
	m.collect()
	left := len(places)
	for i := m.recent.samples.Len() - 1; i >= 0 && left > 0; i-- {
		if s := m.recent.samples.At(i); s.times[frameTime] != none {
			left--
			places[left] = of(s)
		}
	}
	clear(places[:left])
}

// collect swaps the batches, and empties the loop's into the totals.
func (m *Monitor) collect() {
	b := m.filling.Load()
	for b == nil || !m.filling.CompareAndSwap(b, m.spare) {
		runtime.Gosched()
		b = m.filling.Load()
	}
	if b.older.frames > 0 {
		m.total.merge(&b.older)
		b.older.reset()
	}
	b.newest.moveTo(&m.recent, &m.total)
	m.spare = b
}
