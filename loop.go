package takt

import (
	"fmt"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/engine"
	"github.com/takt/takt/internal/pace"
	"github.com/takt/takt/internal/ring"
	"github.com/takt/takt/internal/sys/stacks"
)

// Loop is a [Stepper] with a clock: it waits for each frame, then hands it to the game
// on the caller's goroutine. Range over [Loop.Frames], or call [Loop.Run] or
// [Loop.Next], and Close it when done.
//
// Every other method is safe from any goroutine. Controls wake the loop if it is
// asleep, and take effect from the next frame.
type Loop struct {
	loopSettings
	loopShared
	loopOwned
	loopGuarded
}

// loopSettings are fixed by New.
type loopSettings struct {
	clock     clock.Clock
	ownClock  io.Closer // nil if the clock is the user's
	display   Observer  // Vblank.Display, if it is one
	vblank    VblankConfig
	rules     *engine.Rules
	unfocused engine.Unfocused
}

// loopShared is what any goroutine may use with no lock.
type loopShared struct {
	meter      meter
	latest     latestFrame
	headroom   atomic.Uint64 // the bits of a float64
	swapQueue  atomic.Uint32 // a pace.Reading
	replan     atomic.Bool   // a control has come since the outlook was read
	reported   atomic.Bool   // Presented has been called since the reports were taken in
	waitingFor atomic.Int64  // the Index of the last frame that the loop had to wait for

	ready  atomic.Pointer[readySignal] // nil until Ready is called
	zones  atomic.Pointer[zoneSink]
	zoning atomic.Bool // something wants zones

	owner   atomic.Int32  // who may use loopOwned
	closing atomic.Bool   // Close has been called
	closed  chan struct{} // closed once no goroutine can become the owner
	ending  atomic.Bool   // then one goroutine has begun to end the last frame
	told    chan struct{} // closed once it has told the observers
}

// loopOwned needs no lock, because one goroutine at a time owns it: the one that is making frames, waiting for
// Ready or closing the loop. See acquire.
type loopOwned struct {
	// Planning the next frame.
	pacer      pace.Pacer
	waiter     pace.Waiter
	outlook    engine.Outlook
	plan       pace.Plan
	planned    bool // plan is for the present outlook
	wait       Wait // as of the outlook
	watch      pace.Watch
	rangeEnded bool          // a range over Frames has ended, so the next frame begins with a Reset
	reading    time.Duration // the clock's latest reading
	clockSteps int64         // since the last frame

	// The frame that was made last, and what the frames so far have cost.
	current    currentFrame
	load       engine.Load
	fit        pace.Fit
	sprintDraw time.Duration // the stamp of the last frame drawn
	runner     stacks.Runner // the goroutine that Next gave it to, if it is observed
	leftOpen   bool          // the loop was shut down before its observers had been told

	// What its observers are told.
	observers     observerSet
	findings      Findings
	shown         []Shown                        // since the last frame ended
	sampler       *stacks.Sampler                // nil until an observer wants stacks
	sharedSampler atomic.Pointer[stacks.Sampler] // the same, for other goroutines
	goroutine     stacks.ID                      // the owner's; zero until the sampler needs it
	scratch       [64]byte
}

// loopGuarded is what controls change. No user's code runs under mu: not the game, an
// observer, the display, the clock or a context.
type loopGuarded struct {
	mu            sync.Mutex
	stepper       *engine.Stepper
	conditions    engine.Conditions
	gap           pace.Gap
	reports       ring.Ring[pace.Report]
	stampCheck    pace.StampCheck
	nextObservers observerSet
	chosenWait    Wait
	pacing        Pacing
	started       bool
	frames        int64 // made so far
	err           error
}

// New returns a Loop, or an error that names what is wrong with cfg.
func New(cfg Config) (*Loop, error) {
	settings, err := cfg.settings()
	if err != nil {
		return nil, err
	}
	if i := slices.Index(cfg.Observers, nil); i >= 0 {
		return nil, fmt.Errorf("takt: Observers[%d] is nil; want an observer", i)
	}
	cfg.Vblank.Display = cfg.Vblank.display()
	if err := cfg.Vblank.check(); err != nil && cfg.Pacing == PaceVblank {
		return nil, err
	}
	l := new(Loop)
	l.clock, l.vblank, l.rules, l.unfocused = cfg.Clock, cfg.Vblank, settings.Rules, cfg.Unfocused.resolved()
	l.display, _ = cfg.Vblank.Display.(Observer)
	if l.clock == nil {
		system := clock.NewSystem()
		l.clock, l.ownClock = system, system
	}

	l.meter.clock = l.clock
	l.latest.init()
	l.headroom.Store(math.Float64bits(1))
	l.replan.Store(true)
	l.zones.Store(&zoneSink{clock: l.clock})
	l.closed, l.told = make(chan struct{}), make(chan struct{})

	l.pacer = pace.New(l.rules, l.unfocused.FrameRate, cfg.forPacer(l.rules))
	l.publishSwapQueue(l.pacer.FirstReading())
	l.waiter = pace.NewWaiter(l.clock, pace.Eco)
	l.reading, l.fit.Longest = math.MinInt64, cfg.MinFrameRate.Interval()

	l.reports = ring.New[pace.Report](pace.MostReports)
	l.stepper, l.chosenWait, l.pacing = engine.New(&settings), cfg.Wait, cfg.Pacing
	for _, observer := range cfg.Observers {
		l.AddObserver(observer)
	}
	l.followTracer(len(cfg.Observers) > 0)
	return l, nil
}

// Now reads the loop's clock, the one that stamps its frames.
func (l *Loop) Now() time.Duration { return l.clock.Now() }

// EndWork marks the end of this frame's work. Call it just before the buffer swap, so that time blocked in vsync
// does not count against the headroom. Under [PaceHost], call it when the frame is drawn. The time from there to
// the next frame is the host's.
//
// A loop needs EndWork to empty the [SwapQueue]. If the call is left out, or comes after the swap, the wait for
// the screen looks like work. The game then has the full lag of plain vsync, and [Loop.SwapQueue] says why.
func (l *Loop) EndWork() { l.meter.endWork() }

// SuppressDraw skips this frame's draw: [Loop.Run] leaves out Draw and Present,
// and observers do not count one. Call it from Update.
func (l *Loop) SuppressDraw() { l.meter.suppressed.Store(l.meter.frame.Load()) }

// WantsVsync reports whether the renderer should wait for the display when it
// presents. It is false for servers and for loops that are meant to run flat out.
func (l *Loop) WantsVsync() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.pacing != PaceServer && l.pacing != PaceUncapped || l.rules.AlwaysVsync
}

// Latest returns the frame that is running, or the last that ran; its Index is 0
// before the first. It never holds up the loop, so render, audio and network
// goroutines can call it freely.
func (l *Loop) Latest() Frame { return l.latest.load() }

// Headroom returns the share of real time that recent frames would leave free at
// the configured rates and scale:
//
//	1 − (cost of a tick × ticks a second + cost of a draw × frames a second)
//
// It is the same under every pacing, and negative under overload.
func (l *Loop) Headroom() float64 { return math.Float64frombits(l.headroom.Load()) }

// Ledger returns the account of time up to the latest frame.
func (l *Loop) Ledger() Ledger {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Ledger(l.stepper.Ledger())
}
