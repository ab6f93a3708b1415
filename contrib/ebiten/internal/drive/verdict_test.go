package drive_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
	"github.com/takt/takt/internal/testkit/simtest"
)

var errTermination, errFault = errors.New("regular termination"), errors.New("the game's own fault")

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want %q in it", err, want)
	}
}

func TestAGameThatEndsBeforeItsRecordingFailsTheReplay(t *testing.T) {
	endAt := func(last int64, s *drive.Session, with error) error {
		return map[bool]error{true: with}[s.Tick().Index == last]
	}
	for _, hz := range []int{24, 60, 144} {
		path := tempRecording(t)
		e := newEngine(t, hz, 60, drive.Config{Record: path}, func(e *engine) error { return endAt(101, e.Session, errTermination) })
		simtest.Equal(t, "the live game's error", e.try(time.Minute), errTermination)
		simtest.Must(t, e.Close())
		replayUntil := func(last int64, with error) (logged string, err error) {
			s, err := newStage(60, drive.Config{Replay: path, Termination: errTermination}, func(s *stage) error { return endAt(last, s.Session, with) })
			simtest.Must(t, err)
			err = s.playToEnd()
			return s.log.String(), err
		}

		_, err := replayUntil(101, errTermination)
		simtest.Must(t, err)
		_, err = replayUntil(101, errFault)
		simtest.Equal(t, "a fault in the last tick", fmt.Sprint(err), errFault.Error())
		for _, last := range []int64{40, 100} {
			for _, with := range []error{errTermination, errFault} {
				logged, err := replayUntil(last, with)
				expectError(t, err, fmt.Sprintf("the game ended at tick %d, but the recording goes on to tick 10", last))
				simtest.Equal(t, fmt.Sprint("the error wraps ", with), errors.Is(err, with), errors.Is(with, errFault))
				simtest.Equal(t, "log", logged, "")
			}
		}
	}
}

func TestAGameThatEndsWhileLoadingOrPausedFailsTheReplay(t *testing.T) {
	path := tempRecording(t)
	e := newEngine(t, 60, 60, drive.Config{Record: path, Controls: true, UpdatePaused: func() error { return nil }}, idle)
	e.play(time.Second)
	e.tap(pauseKey)
	simtest.Must(t, e.Close())
	for _, loads := range []bool{false, true} {
		cfg := drive.Config{
			Replay: path, Termination: errTermination,
			Loaded: func() bool { return !loads }, UpdatePaused: func() error { return errTermination },
		}
		s, err := newStage(60, cfg, func(*stage) error { return map[bool]error{true: errTermination}[loads] })
		simtest.Must(t, err)
		expectError(t, s.playToEnd(), "but the recording goes on")
	}
}

func TestAMismatchNamesAMissingSeedFirstAndNoLock(t *testing.T) {
	path := tempRecording(t)
	e := newEngine(t, 60, 60, drive.Config{Record: path, Checksum: func() uint64 { return 1 }}, idle)
	e.window.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.CapsLockOn), true)
	e.window.SetIf(tickinput.Of(tickinput.Status, 0, tickinput.NumLockOff), true)
	e.play(time.Second)
	simtest.Must(t, e.Close())
	for _, seed := range []func(uint64){nil, func(uint64) {}} {
		s, err := newStage(60, drive.Config{Replay: path, Seed: seed, Checksum: func() uint64 { return 2 }}, func(*stage) error { return nil })
		simtest.Must(t, err)
		err = s.playToEnd()
		_, differs := errors.AsType[*capture.MismatchError](err)
		simtest.Equal(t, "it is a mismatch", differs, true)
		simtest.Equal(t, err.Error(), strings.HasPrefix(err.Error(), "takt: "+path+": Options.Seed is not set"), seed == nil)
		simtest.Equal(t, err.Error(), strings.Contains(err.Error(), "could not reproduce"), false)
	}
}

func TestARingThatCannotBeSavedIsNamed(t *testing.T) {
	e := record(t, 60, drive.Config{Ring: t.TempDir() + "/missing/bug.takt"}, time.Second)
	e.tap(ringKey)
	simtest.Must(t, e.Close())
	simtest.Equal(t, e.log.String(), strings.HasPrefix(e.log.String(), "takt: Ring: "), true)
}
