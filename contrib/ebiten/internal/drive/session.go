package drive

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/stats"
	"github.com/takt/takt/vblank"
)

// Config is taktebiten.Options, and what only tests or the platform choose.
type Config struct {
	Controls, Overlay, LogLateFrames bool
	Record, Replay, Ring             string
	Target                           takt.Rate
	Loaded                           func() bool
	UpdatePaused                     func() error
	Seed                             func(uint64)
	Checksum                         func() uint64
	Save                             func() []byte
	Load                             func([]byte) error
	Observers                        []takt.Observer

	Termination error // what a game returns to end without a fault
	Keys        Keys
	StartsLate  bool // the engine can be held back before its poll
	NoFiles     bool // as in a browser
	Clock       clock.Clock
	Logger      *log.Logger
}

// Session is what a live game and a replay share: the loop, all that watches it, and how far the game has come.
type Session struct {
	progress
	Loop    *takt.Loop
	Readout Readout

	cfg     Config
	display *vblank.Display // nil unless frames start late
	seed    uint64
	journal journal
	speed   int // an index of speeds

	background sync.WaitGroup
	stopLog    context.CancelFunc
	closeOnce  sync.Once
	closeErr   error
}

func newSession(cfg Config, tickRate takt.Rate) (*Session, error) {
	s := &Session{cfg: cfg, seed: rand.Uint64(), journal: journal{logger: cfg.Logger}, stopLog: func() {}}
	switch {
	case (cfg.Save == nil) != (cfg.Load == nil):
		return nil, errors.New("takt: only one of Save and Load is set; want both or neither")
	case cfg.NoFiles && (cfg.Record != "" || cfg.Ring != ""):
		cfg.Logger.Print("takt: a browser has no files, so the game runs without Record and Ring")
		s.cfg.Record, s.cfg.Ring = "", ""
	}
	loop := takt.Config{
		TickRate: tickRate, Pacing: takt.PaceHost, LowLatency: true,
		Unfocused: takt.UnfocusedConfig{FrameRate: takt.Hz(60)}, Clock: cfg.Clock, Observers: slices.Clone(cfg.Observers),
	}
	if cfg.StartsLate {
		s.display = vblank.Open()
		loop.Vblank.Display = s.display
	}
	if err := s.open(loop); err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

func (s *Session) open(loop takt.Config) (err error) {
	if err := errors.Join(s.shareTarget(), s.monitor(&loop), s.record(&loop)); err != nil {
		return err
	}
	s.Loop, err = takt.New(loop)
	return err
}

// shareTarget gives the target to the user's own rings, such as the live page's.
func (s *Session) shareTarget() (err error) {
	for _, observer := range s.cfg.Observers {
		if ring, ok := observer.(*capture.Ring); ok && ring != nil && s.cfg.Target != (takt.Rate{}) {
			err = ring.SetTarget(s.cfg.Target)
		}
	}
	return err
}

func (s *Session) monitor(loop *takt.Config) error {
	if !s.cfg.Overlay && !s.cfg.LogLateFrames {
		return nil
	}
	monitor, err := stats.New(stats.Config{Stacks: true, Target: s.cfg.Target})
	if err != nil {
		return err
	}
	loop.Observers = append(loop.Observers, monitor)
	if s.cfg.Overlay {
		s.Readout.monitor = monitor
	}
	if s.cfg.LogLateFrames {
		ctx, stop := context.WithCancel(context.Background())
		s.stopLog = stop
		s.background.Go(func() { monitor.LogLateFrames(ctx, s.cfg.Logger) })
	}
	return nil
}

func (s *Session) record(loop *takt.Config) (err error) {
	cfg := capture.Config{Loop: *loop, Target: s.cfg.Target, Header: header{Seed: s.seed}.encode(), Stacks: true}
	if s.cfg.Record != "" {
		s.journal.recorder, err = capture.Create(s.cfg.Record, cfg)
		if err != nil {
			return fmt.Errorf("takt: Record: %w", err)
		}
		loop.Observers = append(loop.Observers, s.journal.recorder)
	}
	if s.cfg.Ring != "" {
		s.journal.ring, err = capture.NewRing(ringLength, cfg)
		loop.Observers = append(loop.Observers, s.journal.ring)
	}
	return err
}

// start readies the game for its first tick.
func (s *Session) start(from *header) error {
	if s.cfg.Seed != nil {
		s.cfg.Seed(from.Seed)
	}
	if from.State != nil {
		return s.cfg.Load(*from.State)
	}
	return nil
}

// Close ends the loop and finishes the recording. It may be called again.
func (s *Session) Close() error {
	s.closeOnce.Do(func() {
		s.journal.write(&s.frame)
		s.closeErr = errors.Join(s.Loop.Close(), s.release())
	})
	return s.closeErr
}

func (s *Session) release() error {
	s.stopLog()
	s.background.Wait()
	if s.display != nil {
		s.display.Close()
	}
	if err := s.journal.recorder.Close(); err != nil {
		return fmt.Errorf("takt: recording to %s: %w", s.cfg.Record, err)
	}
	return nil
}
