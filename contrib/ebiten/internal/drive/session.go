package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/stats"
	"github.com/takt/takt/vblank"
)

// Config is taktebiten.Options, and what only tests or the platform choose.
type Config struct {
	Controls, Overlay, LogLateFrames bool
	Record, Replay, Ring             string
	Loaded                           func() bool
	Seed                             func(uint64)
	Checksum                         func() uint64
	Save                             func() []byte
	Load                             func([]byte) error
	Observers                        []takt.Observer

	Keys       Keys
	StartsLate bool // the engine can be held back before its poll
	NoFiles    bool // as in a browser
	Clock      clock.Clock
	Logger     *log.Logger
}

// session is a game's loop, and all that watches, records or replays it.
type session struct {
	Loop    *takt.Loop
	Readout Readout

	cfg     Config
	display *vblank.Display // nil unless frames start late
	input   tickinput.State
	seed    uint64

	recorder     *capture.Recorder
	ring         *capture.Ring
	replay       *replay
	changes      []byte
	early        []earlyTick
	checkpointAt time.Duration

	background sync.WaitGroup
	stopLog    context.CancelFunc
	closeOnce  sync.Once
	closeErr   error
}

// earlyTick is what to record of a tick that ran before its frame, once that frame comes.
type earlyTick struct {
	index   int64
	changes []byte
	sum     uint64
}

const (
	ringLength      = time.Minute
	checkpointEvery = 5 * time.Second
	// Fewer frames a second than this mean a slow game, however steady they are.
	slowestDisplay = 23
)

func newSession(cfg Config, tickRate takt.Rate) (*session, error) {
	s := &session{cfg: cfg, seed: rand.Uint64(), stopLog: func() {}}
	switch {
	case cfg.Replay != "" && (cfg.Record != "" || cfg.Ring != ""):
		return nil, errors.New("takt: Replay is set together with Record or Ring; want only one, or the replay could overwrite its own file")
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
	s.Readout.follow(s.Loop)
	return s, nil
}

func (s *session) open(loop takt.Config) (err error) {
	if err := errors.Join(s.monitor(&loop), s.record(&loop)); err != nil {
		return err
	}
	if s.cfg.Replay == "" {
		s.Loop, err = takt.New(loop)
		return err
	}
	s.replay, err = openReplay(s.cfg.Replay, &s.cfg)
	if err != nil {
		return err
	}
	s.Loop, err = s.replay.reader.Watch(loop)
	return err
}

func (s *session) monitor(loop *takt.Config) error {
	if !s.cfg.Overlay && !s.cfg.LogLateFrames {
		return nil
	}
	monitor, err := stats.New(stats.Config{Stacks: true, Target: takt.Hz(slowestDisplay)})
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

func (s *session) record(loop *takt.Config) (err error) {
	cfg := capture.Config{Loop: *loop, Header: header{Seed: s.seed}.encode(), Stacks: true}
	if s.cfg.Record != "" {
		s.recorder, err = capture.Create(s.cfg.Record, cfg)
		if err != nil {
			return err
		}
		loop.Observers = append(loop.Observers, s.recorder)
	}
	if s.cfg.Ring != "" {
		s.ring, err = capture.NewRing(ringLength, cfg)
		loop.Observers = append(loop.Observers, s.ring)
	}
	return err
}

// start readies the game for its first tick.
func (s *session) start() error {
	from := header{Seed: s.seed}
	if s.replay != nil {
		from = s.replay.header
		s.input.Now = slices.Clone(from.Input)
	}
	if s.cfg.Seed != nil {
		s.cfg.Seed(from.Seed)
	}
	if from.State != nil {
		return s.cfg.Load(*from.State)
	}
	return nil
}

func (s *session) recording() bool { return s.recorder != nil || s.ring != nil }

func (s *session) beforeTick(index int64, early bool) {
	if !s.recording() {
		return
	}
	s.changes = s.input.Now.AppendChanges(s.changes[:0], s.input.Before)
	if early {
		s.early = append(s.early, earlyTick{index: index, changes: slices.Clone(s.changes)})
	} else {
		s.recordInput(index, s.changes)
	}
}

// afterTick does not check a tick that ends the game, which may be for a reason that no recording holds.
func (s *session) afterTick(index int64, early, ends bool) {
	switch {
	case ends && early:
		s.early = s.early[:0]
	case ends:
	case s.cfg.Checksum == nil:
	case s.replay != nil:
		s.replay.reader.Verify(index, s.cfg.Checksum())
	case !s.recording():
	case early:
		s.early[len(s.early)-1].sum = s.cfg.Checksum()
	default:
		s.recordChecksum(index, s.cfg.Checksum())
	}
}

func (s *session) recordEarlyTicks(last int64) {
	for len(s.early) > 0 && s.early[0].index <= last {
		s.recordInput(s.early[0].index, s.early[0].changes)
		if s.cfg.Checksum != nil {
			s.recordChecksum(s.early[0].index, s.early[0].sum)
		}
		s.early = slices.Delete(s.early, 0, 1)
	}
}

func (s *session) recordInput(index int64, changes []byte) {
	if len(changes) == 0 {
		return
	}
	if err := cmp.Or(s.recorder.Input(index, changes), s.ring.Input(index, changes)); err != nil {
		s.cfg.Logger.Print("takt: ", err)
	}
}

func (s *session) recordChecksum(index int64, sum uint64) {
	s.recorder.Checksum(index, sum)
	s.ring.Checksum(index, sum)
}

// checkpoint is called when all of a frame's ticks have run, and no others.
func (s *session) checkpoint(f *takt.Frame) {
	if s.ring == nil || s.cfg.Save == nil || f.UITime < s.checkpointAt+checkpointEvery {
		return
	}
	s.checkpointAt = f.UITime
	state := append([]byte{}, s.cfg.Save()...)
	if err := s.ring.Checkpoint(header{Seed: s.seed, Input: s.input.Now, State: &state}.encode()); err != nil {
		s.cfg.Logger.Print("takt: ", err)
	}
}

func (s *session) saveRing() {
	if s.ring == nil {
		return
	}
	s.background.Go(func() {
		if err := s.ring.Save(s.cfg.Ring); err != nil {
			s.cfg.Logger.Print("takt: ", err)
			return
		}
		s.cfg.Logger.Printf("takt: saved the last minute to %s", s.cfg.Ring)
	})
}

// Close finishes the recording or the replay, and says how that went. It may be called again.
func (s *session) Close() error {
	s.closeOnce.Do(func() {
		s.closeErr = errors.Join(s.Loop.Close(), s.release())
		if (s.recording() || s.replay != nil) && !s.input.Read {
			s.cfg.Logger.Print("takt: the game never read its input through takt's inpututil; a replay cannot steer one that reads the engine's")
		}
		if s.replay != nil && s.closeErr == nil {
			s.closeErr = s.replay.report(&s.cfg)
		}
	})
	return s.closeErr
}

func (s *session) release() error {
	s.stopLog()
	s.background.Wait()
	if s.display != nil {
		s.display.Close()
	}
	if s.replay != nil {
		return s.replay.file.Close()
	}
	if err := s.recorder.Close(); err != nil {
		return fmt.Errorf("takt: recording to %s: %w", s.cfg.Record, err)
	}
	return nil
}
