package takt

import (
	"errors"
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
	"github.com/takt/takt/internal/pump"
	"github.com/takt/takt/internal/quirk"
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
	observers []Observer
	vsync     bool
	unfocused UnfocusedConfig

	meter      meter
	latest     latest.Value[Frame]
	headroom   atomic.Uint64 // the bits of a float64
	replan     atomic.Bool   // a control has come since the outlook was read
	waitingFor atomic.Int64  // the Index of the last frame that the loop had to wait for

	owner   atomic.Int32
	closing atomic.Bool
	closed  chan struct{} // closed once observers have been told of the last frame

	// The owner's alone.
	pacer      pacer
	pump       pump.Pump
	outlook    outlook
	current    currentFrame
	load       headroom.Load
	watch      contextWatch
	running    bool          // false before the first frame, and after a range has ended
	reading    time.Duration // the clock's latest
	clockSteps int64         // since the last frame
	sprintDraw time.Duration // the stamp of the last frame drawn

	// mu guards what follows. No user's code runs under it: not the game, an observer,
	// the display, the clock or a context.
	mu         sync.Mutex
	stepper    *Stepper
	conditions conditions
	gap        gapLog
	started    bool
	frames     int64 // made so far
	err        error
}

// The values of Loop.owner. One goroutine at a time owns the loop, to make frames or to close it.
const (
	unowned int32 = iota
	makingFrames
	shutDown
)

// ErrClosed is what [Loop.Next] returns after Close.
var ErrClosed = errors.New("takt: the loop is closed")

var errRunning = errors.New("takt: the loop is already running")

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
		clock:     cfg.Clock,
		observers: slices.Clone(cfg.Observers),
		vsync:     cfg.Pacing == PaceCapped || cfg.Pacing == PaceVblank || rules.AlwaysVsync,
		unfocused: cfg.Unfocused,
		closed:    make(chan struct{}),
		stepper:   stepper,
		pacer: pacer{
			rules:  rules,
			pacing: cfg.Pacing,
			vblank: vblankPacer{VblankConfig: cfg.Vblank, timeout: rules.VblankTimeout},
		},
	}
	if cfg.Pacing == PaceVblank {
		if err := cfg.Vblank.check(); err != nil {
			return nil, err
		}
		if observer, ok := cfg.Vblank.Display.(Observer); ok {
			l.observers = append(l.observers, observer)
		}
	}
	if l.clock == nil {
		system := clock.NewSystem()
		l.clock, l.ownClock = system, system
	}
	l.meter.clock = l.clock
	l.pump = pump.New(l.clock, pumpMode(cfg, rules))
	l.latest.Init()
	l.headroom.Store(math.Float64bits(1))
	return l, nil
}

func pumpMode(cfg Config, rules *quirk.Rules) pump.Mode {
	switch {
	case rules.FixedMargins:
		return pump.Fixed
	case cfg.Wait == WaitEco || cfg.Pacing == PaceServer:
		return pump.Eco
	case cfg.Wait == WaitPrecise:
		return pump.Precise
	}
	return pump.Balanced
}

// acquire makes the caller the loop's owner.
func (l *Loop) acquire() error {
	for !l.owner.CompareAndSwap(unowned, makingFrames) {
		switch l.owner.Load() {
		case makingFrames:
			return errRunning
		case shutDown:
			<-l.closed // the caller may go on to close an observer
			return ErrClosed
		}
	}
	return nil
}

// release gives up the loop, and shuts it down if Close has been called meanwhile.
func (l *Loop) release() error {
	l.owner.Store(unowned)
	if l.closing.Load() && l.owner.CompareAndSwap(unowned, shutDown) {
		return l.shutDown()
	}
	return nil
}

// Close ends the loop and frees its clock. A closed loop makes no more frames, and
// closing it again does nothing.
//
// Frames and Run finish their current frame, and Close does not wait for that. If the
// last frame came from [Loop.Next], Close ends it and tells the observers.
func (l *Loop) Close() error {
	if l.closing.Swap(true) {
		return nil
	}
	if l.owner.CompareAndSwap(unowned, shutDown) {
		return l.shutDown()
	}
	l.clock.Wake()
	return nil
}

func (l *Loop) shutDown() (err error) {
	defer func() {
		if close(l.closed); l.ownClock != nil {
			err = l.ownClock.Close()
		}
	}()
	l.watch.stop()
	l.endFrame()
	return nil
}
