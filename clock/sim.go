package clock

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt/internal/wide"
)

// SimConfig describes a simulated clock. The zero value is a perfect one.
type SimConfig struct {
	// Start is the clock's first reading.
	Start time.Duration
	// Oversleep lists how late each Sleep ends, in turn, over and over.
	Oversleep []time.Duration
	// Jitter makes each Sleep later still, by a random time up to this.
	Jitter time.Duration
	// Seed fixes the random times.
	Seed uint64
	// Resolution makes the reading move in coarse steps, as Windows's 15.6 ms.
	Resolution time.Duration
}

// Sim is a simulated clock for tests. Time passes only in Sleep, Spin and Advance,
// which all return at once, so a loop on it runs as fast as it can and the same
// way every time.
//
// Events are scheduled by the true time since the clock was made. After a Jump or a Suspend,
// that differs from what Now reads. An event runs on the goroutine that moves time past it.
type Sim struct {
	mu        sync.Mutex
	cfg       SimConfig
	random    *rand.Rand
	elapsed   time.Duration // not counting suspends
	suspended time.Duration
	offset    time.Duration // the reading, less elapsed
	turn      int           // the next sleep's place in cfg.Oversleep
	woken     bool
	events    []event // in order of time, then of scheduling
	wakeOn    <-chan struct{}
}

type event struct {
	at  time.Duration
	run func()
}

// NewSim returns a simulated clock. Negative lengths of time count as zero, here
// and in its methods.
func NewSim(cfg SimConfig) *Sim {
	cfg.Oversleep = slices.Clone(cfg.Oversleep)
	return &Sim{cfg: cfg, random: rand.New(rand.NewPCG(cfg.Seed, 0)), offset: cfg.Start}
}

// Now returns the clock's reading.
func (c *Sim) Now() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reading()
}

// Advance lets d pass, as work would. A stall on the way adds to it.
func (c *Sim) Advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for left := max(d, 0); ; {
		moved, ran := c.move(wide.Add(c.elapsed, left))
		left -= moved
		if !ran {
			return
		}
	}
}

// Sleep moves to deadline plus the oversleep, or returns false at an event that calls Wake.
func (c *Sim) Sleep(deadline time.Duration) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	end := c.elapsed
	if deadline > c.reading() && !c.woken {
		end = wide.Add(c.when(deadline), c.oversleep())
	}
	for ran := true; ran && !c.woken; {
		_, ran = c.move(end)
		select {
		case <-c.wakeOn:
			c.woken, c.wakeOn = true, nil
		default:
		}
	}
	woken := c.woken
	c.woken = false
	return !woken
}

// WakeOn makes a Sleep end at the event that closes done. It replaces any channel that was given before. A loop
// calls WakeOn with its context's channel, so a test need not. A call of Wake from another goroutine would come at
// a different simulated time in each run.
func (c *Sim) WakeOn(done <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wakeOn = done
}

// Spin moves to deadline exactly.
func (c *Sim) Spin(deadline time.Duration) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	for end, ran := c.when(deadline), true; ran; {
		_, ran = c.move(end)
	}
	return c.reading()
}

// Wake ends the Sleep in progress, or else the next one.
func (c *Sim) Wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.woken = true
}

// At schedules a call, standing in for another goroutine: a key press, a pause,
// a cancellation. It may use the clock.
func (c *Sim) At(at time.Duration, run func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schedule(at, run)
}

// After is [Sim.At] for d from now, in true time whatever the clock reads.
func (c *Sim) After(d time.Duration, run func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.schedule(wide.Add(c.elapsed+c.suspended, max(d, 0)), run)
}

func (c *Sim) schedule(at time.Duration, run func()) {
	i := len(c.events)
	for i > 0 && c.events[i-1].at > at {
		i--
	}
	c.events = slices.Insert(c.events, i, event{at, run})
}

// Stall schedules a freeze of the program while the clock runs on: a debugger, a
// page fault, or a suspend on Windows.
func (c *Sim) Stall(at, length time.Duration) {
	c.At(at, func() { c.Advance(length) })
}

// Suspend schedules a freeze of the program and its clock alike, as on Linux.
// Only the events that fall within it can tell.
func (c *Sim) Suspend(at, length time.Duration) {
	c.At(at, func() { c.shift(&c.suspended, max(length, 0)) })
}

// Jump schedules a step in the reading: backward if by is negative.
func (c *Sim) Jump(at, by time.Duration) {
	c.At(at, func() { c.shift(&c.offset, by) })
}

func (c *Sim) shift(field *time.Duration, by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*field += by
}

// move goes towards end as far as the next event, and runs it. It returns how far
// it went before the event, and whether there was one.
func (c *Sim) move(end time.Duration) (moved time.Duration, ran bool) {
	end = max(end, c.elapsed)
	if len(c.events) == 0 || c.events[0].at-c.suspended > end {
		moved, c.elapsed = end-c.elapsed, end
		return moved, false
	}
	next := c.events[0]
	c.events = c.events[1:]
	moved = max(next.at-c.suspended-c.elapsed, 0)
	c.elapsed += moved

	c.mu.Unlock()
	defer c.mu.Lock()
	next.run()
	return moved, true
}

func (c *Sim) reading() time.Duration {
	now := c.elapsed + c.offset
	return now - c.pastStep(now)
}

// when returns the true time at which the reading reaches deadline.
func (c *Sim) when(deadline time.Duration) time.Duration {
	if past := c.pastStep(deadline); past > 0 {
		deadline = wide.Add(deadline, c.cfg.Resolution-past)
	}
	if c.offset < 0 {
		return wide.Add(deadline, -c.offset)
	}
	return deadline - c.offset
}

// pastStep returns how far t is beyond the last step of a coarse clock.
func (c *Sim) pastStep(t time.Duration) time.Duration {
	if step := c.cfg.Resolution; step > 0 {
		return (t%step + step) % step
	}
	return 0
}

func (c *Sim) oversleep() (late time.Duration) {
	if times := c.cfg.Oversleep; len(times) > 0 {
		late = max(times[c.turn], 0)
		c.turn = (c.turn + 1) % len(times)
	}
	if c.cfg.Jitter > 0 {
		late = wide.Add(late, time.Duration(c.random.Int64N(int64(c.cfg.Jitter))))
	}
	return late
}
