package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/internal/sys/cgroup"
	"github.com/takt/takt/internal/sys/timekind"
)

// Config describes a [Fleet]. The zero value suits a dedicated server.
type Config struct {
	// Workers is how many loops may tick at once, not counting those that block or
	// are slow. The default is GOMAXPROCS. A simulated clock allows only one. If it is
	// set, [Fleet.Load] counts each worker as a core.
	Workers int
	// MaxBlocked is how many ticks and calls may be blocked or slow at once, with the
	// workers going on. Beyond that, ticks wait and [Saturated] is reported. Each one
	// holds a goroutine, and a thread if it is in a system call. The default is 4096.
	MaxBlocked int
	// SlowTick is how long a tick or a call may take before it is reported. The
	// default is 20 ms. Keep it well under the loops' MaxBacklog.
	SlowTick time.Duration
	// MaxLoad is the [Fleet.Load] up to which there is room for another loop. The
	// default is 0.8, which leaves time to catch up after a hitch.
	MaxLoad float64
	// Report is told of each incident, and may be called from several goroutines
	// at once. It may control loops. The default logs through log/slog.
	Report func(Incident)
	// ProfileLabels gives ticks and calls the pprof label "loop", set to [LoopConfig.Name],
	// so that a CPU profile can be split by match.
	ProfileLabels bool
	// Clock tells the time and does the waiting, for this fleet alone. The default
	// is a system clock that the fleet closes with itself. A clock is taken as simulated
	// if it has Sim's Advance method, so to wrap a Sim, embed *clock.Sim, not clock.Clock.
	Clock clock.Clock
}

// LoopConfig describes one [Loop]. Only Tick is required.
type LoopConfig struct {
	// Tick steps the match. An error stops the loop, and is reported unless it is
	// [takt.ErrStop].
	Tick func(Tick) error
	// OnStop is called once when the loop has stopped, for any reason, after its last tick
	// and call. It may use the match's state, and may block. The reason is [Loop.Err].
	OnStop func(reason error)
	// Name identifies the loop in incidents and profiles. It need not be unique.
	Name string
	// Cost is the expected length of a tick. It counts towards the load until measurements take over, and is
	// what [Fleet.Admit] judges by. With neither it nor a Reserve, the loop counts as the fleet's usual one.
	Cost time.Duration
	// Reserve is the least length of a tick that the loop counts as, awake or asleep.
	// It keeps room for a match that is cheap now and will not stay so. Ticks within it never count as costly.
	Reserve time.Duration
	// Mailbox is how many functions from [Loop.Post] and [Loop.Call] may be waiting.
	// The default is 1024. It takes memory only as it fills.
	Mailbox int

	// Observers are told of each tick as a frame, after it and on its goroutine. A capture.Ring
	// among them records the match. One that panics stops the loop.
	Observers []takt.Observer

	// These are as in [takt.Config], and have the same defaults. Unless MaxBacklog is set, a
	// backlog that has not shrunk for a second is dropped.
	TickRate   takt.Rate
	MaxBacklog time.Duration
	SavedTick  takt.Tick

	// Resume is a state from [Loop.Suspend] or [Loop.Checkpoint]. The loop goes on from there, as after a stall that
	// has lasted since, with its pause and its sleep. The state's rate and measured cost replace TickRate and Cost.
	Resume json.RawMessage
}

const (
	defaultSlowTick   = 20 * time.Millisecond
	defaultMaxLoad    = 0.8
	defaultMaxBlocked = 4096
	highestMaxBlocked = 1_000_000
	defaultMailbox    = 1024
	maxWorkers        = 4096
	highestMaxLoad    = 100
	minSlowTick       = time.Millisecond
	maxSlowTick       = time.Hour
)

// resolved returns c with its defaults filled in, or what is wrong with it.
func (c Config) resolved() (Config, error) {
	if timekind.Of(c.Clock) == timekind.Simulated {
		c.Workers = cmp.Or(c.Workers, 1)
	}
	c.Workers = cmp.Or(c.Workers, runtime.GOMAXPROCS(0))
	c.SlowTick = cmp.Or(c.SlowTick, defaultSlowTick)
	c.MaxBlocked = cmp.Or(c.MaxBlocked, defaultMaxBlocked)
	c.MaxLoad = cmp.Or(c.MaxLoad, defaultMaxLoad)
	if c.Report == nil {
		c.Report = logIncident
	}
	switch {
	case c.Workers < 1 || c.Workers > maxWorkers:
		return c, fmt.Errorf("fleet: Workers is %d; want from 1 to %d, or 0 for the default", c.Workers, maxWorkers)
	case c.Workers > 1 && timekind.Of(c.Clock) == timekind.Simulated:
		return c, fmt.Errorf("fleet: Workers is %d; want 0 or 1 on a simulated clock", c.Workers)
	case c.MaxBlocked < 1 || c.MaxBlocked > highestMaxBlocked:
		return c, fmt.Errorf("fleet: MaxBlocked is %d; want from 1 to %d, or 0 for the default", c.MaxBlocked, highestMaxBlocked)
	case c.SlowTick < minSlowTick || c.SlowTick > maxSlowTick:
		return c, fmt.Errorf("fleet: SlowTick is %v; want from %v to %v, or 0 for the default", c.SlowTick, minSlowTick, maxSlowTick)
	case !(c.MaxLoad > 0 && c.MaxLoad <= highestMaxLoad):
		return c, fmt.Errorf("fleet: MaxLoad is %v; want above 0 and at most %d, or 0 for the default", c.MaxLoad, highestMaxLoad)
	}
	return c, nil
}

// cores returns how many CPUs' worth of ticks can run at once, given the number of
// workers that c resolves to. Simulated time costs no CPU.
func (c Config) cores(workers int) float64 {
	if c.Workers != 0 || timekind.Of(c.Clock) != timekind.Actual {
		return float64(workers)
	}
	return min(float64(workers), cpuQuota())
}

// cpuQuota is a variable so that tests can replace it.
var cpuQuota = func() float64 {
	if runtime.GOOS != "linux" {
		return math.Inf(1)
	}
	return cgroup.Quota(os.DirFS("/"))
}

// check returns what is wrong with c.
func (c *LoopConfig) check() error {
	switch {
	case c.Tick == nil:
		return errors.New("fleet: Tick is nil; want a function that steps the match")
	case c.Cost < 0:
		return fmt.Errorf("fleet: Cost is %v; want 0 or more", c.Cost)
	case c.Reserve < 0:
		return fmt.Errorf("fleet: Reserve is %v; want 0 or more", c.Reserve)
	case slices.Contains(c.Observers, nil):
		return errors.New("fleet: Observers has a nil; want only observers")
	case c.Mailbox < 0:
		return fmt.Errorf("fleet: Mailbox is %d; want 1 or more, or 0 for the default", c.Mailbox)
	case c.MaxBacklog < 0:
		return fmt.Errorf("fleet: MaxBacklog is %v; want 0 or more", c.MaxBacklog)
	case c.Resume != nil && c.SavedTick != (takt.Tick{}):
		return errors.New("fleet: Resume and SavedTick are both set; want only one")
	case c.SavedTick.Time < 0 || c.SavedTick.Time > match.Furthest:
		return fmt.Errorf("fleet: SavedTick.Time is %v; want from 0 to 2^62 ns", c.SavedTick.Time)
	}
	rate := rateOrDefault(c.TickRate)
	if err := checkRate(rate); err != nil {
		return err
	}
	most := int64(match.Furthest)
	if c.SavedTick.Time == 0 {
		most = rate.Ticks(match.Furthest)
	}
	if c.SavedTick.Index < 0 || c.SavedTick.Index > most {
		return fmt.Errorf("fleet: SavedTick.Index is %d; want from 0 to %d", c.SavedTick.Index, most)
	}
	return nil
}

func checkRate(rate takt.Rate) error {
	if rate.Interval() == 0 {
		return fmt.Errorf("fleet: TickRate is %v; want from 1/3600 Hz (one an hour) to 1000000 Hz", rate)
	}
	return nil
}

func rateOrDefault(rate takt.Rate) takt.Rate { return cmp.Or(rate, takt.Hz(60)) }
