package drive_test

import (
	"errors"
	"log"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// stage behaves as Ebitengine does as a guest, with its host, on the simulated clock.
type stage struct {
	*drive.Player
	devices
	sim     *clock.Sim
	display takt.Rate
	log     strings.Builder
	fed     tickinput.Sample

	draw   func()
	viewer func(*tickinput.Sample)
}

func newStage(hz int, cfg drive.Config, update func(*stage) error) (s *stage, err error) {
	s = &stage{sim: clock.NewSim(clock.SimConfig{}), display: takt.Hz(hz), draw: func() {}, viewer: func(*tickinput.Sample) {}}
	cfg.Clock, cfg.Logger, cfg.Keys = s.sim, log.New(&s.log, "", 0), testKeys
	s.Player, err = drive.NewPlayer(func() error { return update(s) }, cfg)
	return s, err
}

func (s *stage) playToEnd() error { return errors.Join(s.Play(s), s.Close()) }

func (s *stage) Update(input tickinput.Sample, run func(tickinput.Sample)) error {
	for button, down := range input.Strokes(s.fed) {
		s.stroke(button.Code, down)
	}
	s.fed, s.pending.wheel = slices.Clone(input), input.Get(wheel).Value
	for _, r := range input {
		if r.Kind == tickinput.Char {
			s.pending.chars = append(s.pending.chars, rune(r.Value))
		}
	}
	s.update(func() {
		var seen tickinput.Sample
		s.Sample(&seen)
		run(seen)
	})
	return nil
}

func (s *stage) Idle(updates int) error {
	s.tick += int64(updates)
	return nil
}

func (s *stage) Draw(run func(draw func())) error {
	run(s.draw)
	return nil
}

func (s *stage) Show(*drive.Readout) (viewer tickinput.Sample, err error) {
	if s.sim.Now() > time.Hour {
		return nil, errors.New("the replay does not end")
	}
	s.sim.Advance(s.display.Duration(s.display.Ticks(s.sim.Now()+time.Microsecond)+1) - s.sim.Now())
	s.viewer(&viewer)
	return viewer, nil
}

func (s *stage) expectLog(t *testing.T, want string) {
	t.Helper()
	if !strings.Contains(s.log.String(), want) {
		t.Errorf("the log is %q; want %q in it", s.log.String(), want)
	}
}
