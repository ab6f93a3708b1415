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
	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/latest"
	"github.com/takt/takt/internal/probe"
	"github.com/takt/takt/internal/pump"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/sys/stacks"
)

// Loop is a [Stepper] with a clock: it waits for each frame, then hands it to the game
// on the caller's goroutine. Range over [Loop.Frames], or call [Loop.Run] or
// [Loop.Next], and Close it when done.
//
// Every other method is safe from any goroutine. Controls wake the loop if it is
// asleep, and take effect from the next frame.
type Loop struct {
	clock     clock.Clock
	ownClock  io.Closer // nil if the clock is the user's
	display   Observer  // Vblank.Display, if it is one
	vblank    VblankConfig
	rules     *quirk.Rules
	unfocused UnfocusedConfig

	meter      meter
	latest     latest.Value[Frame]
	headroom   atomic.Uint64 // the bits of a float64
	replan     atomic.Bool   // a control has come since the outlook was read
	waitingFor atomic.Int64  // the Index of the last frame that the loop had to wait for

	ready  atomic.Pointer[readySignal] // nil until Ready is called
	zones  atomic.Pointer[zoneSink]
	zoning atomic.Bool

	owner   atomic.Int32
	closing atomic.Bool
	closed  chan struct{} // closed once observers have been told of the last frame

	// The owner's alone.
	pacer      pacer
	pump       pump.Pump
	outlook    outlook
	plan       plan // for the next frame
	planned    bool // plan is for the present outlook
	wait       Wait // as of the outlook
	current    currentFrame
	load       headroom.Load
	fit        tickFit
	watch      contextWatch
	rangeEnded bool          // so the time until the next frame is to be forgiven
	reading    time.Duration // the clock's latest
	clockSteps int64         // since the last frame
	sprintDraw time.Duration // the stamp of the last frame drawn
	audience   audience      // of the current frame
	findings   probe.Findings
	sampler    *probe.Sampler // nil until an observer wants stacks
	goroutine  stacks.ID      // the owner's; zero until the sampler needs it
	scratch    [64]byte

	// mu guards what follows. No user's code runs under it: not the game, an observer,
	// the display, the clock or a context.
	mu           sync.Mutex
	stepper      *Stepper
	conditions   conditions
	gap          gapLog
	nextAudience audience
	chosenWait   Wait
	pacing       Pacing
	started      bool
	frames       int64 // made so far
	err          error
}

// New returns a Loop, or an error that names what is wrong with cfg.
func New(cfg Config) (*Loop, error) {
	stepper, err := NewStepper(cfg)
	if err != nil {
		return nil, err
	}
	rules := quirk.Of(&cfg.Quirks).Rules()
	cfg, _ = cfg.resolved(rules)
	if i := slices.Index(cfg.Observers, nil); i >= 0 {
		return nil, fmt.Errorf("takt: Observers[%d] is nil; want an observer", i)
	}
	l := &Loop{
		clock:      cfg.Clock,
		vblank:     cfg.Vblank,
		rules:      rules,
		reading:    math.MinInt64,
		chosenWait: cfg.Wait,
		pacing:     cfg.Pacing,
		unfocused:  cfg.Unfocused,
		closed:     make(chan struct{}),
		stepper:    stepper,
		fit:        tickFit{longest: cfg.MinFrameRate.Interval()},
		pacer: pacer{
			rules:    rules,
			idleRate: cfg.Unfocused.FrameRate,
			vblank:   vblankPacer{VblankConfig: cfg.Vblank, timeout: rules.VblankTimeout},
		},
	}
	if cfg.Pacing == PaceVblank {
		if err := cfg.Vblank.check(); err != nil {
			return nil, err
		}
	}
	l.display, _ = cfg.Vblank.Display.(Observer)
	if l.clock == nil {
		system := clock.NewSystem()
		l.clock, l.ownClock = system, system
	}
	l.zones.Store(&zoneSink{clock: l.clock})
	for _, observer := range cfg.Observers {
		l.AddObserver(observer)
	}
	l.followTracer()
	l.meter.clock = l.clock
	l.pump = pump.New(l.clock, pump.Eco)
	l.latest.Init()
	l.replan.Store(true)
	l.headroom.Store(math.Float64bits(1))
	return l, nil
}
