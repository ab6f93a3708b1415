package drive

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// script reads a recording of any version as steps.
type script struct {
	file   *os.File
	reader *capture.Reader
	header header
	// start is the engine's state before the first step.
	start engineState

	nextFrame func() (takt.Frame, bool)
	stop      func()
	frame     takt.Frame
	steps     []step // the rest of that frame's
	input     tickinput.Sample
	hasTicked bool
	damage    error
}

type step struct {
	kind  stepKind
	input tickinput.Sample // for engineUpdates
}

func openScript(path string) (*script, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("takt: Replay: %w", err)
	}
	s := &script{file: file, stop: func() {}}
	if err := s.begin(); err != nil {
		return nil, errors.Join(fmt.Errorf("takt: %s: %w", path, err), s.close())
	}
	return s, nil
}

func (s *script) begin() (err error) {
	if s.reader, err = capture.NewReader(s.file); err != nil {
		return err
	}
	if s.header, err = decodeHeader(s.reader.Header()); err != nil {
		return err
	}
	s.startFrom(s.header.engineState)
	s.nextFrame, s.stop = pullFrames(s.reader)
	if _, ok := s.peek(); !ok {
		return cmp.Or(s.err(), errors.New("the recording has no frame"))
	}
	if s.header.Version == 1 { // it has no count, but the engine must have held each control for as long
		s.start.Updates = 1
		for _, r := range s.start.Input {
			s.start.Updates = max(s.start.Updates, int64(r.Ticks))
		}
	}
	return nil
}

// pullFrames does what iter.Pull does. iter.Pull cannot be used here: its calls must come from the thread that made it,
// and the engine locks the main thread.
func pullFrames(reader *capture.Reader) (next func() (takt.Frame, bool), stop func()) {
	wanted, frames := make(chan struct{}), make(chan takt.Frame)
	go func() {
		defer close(frames)
		for frame := range reader.Replay() {
			frames <- frame
			if _, more := <-wanted; !more {
				return
			}
		}
	}()
	holdsOne := false // the reader is waiting at the frame that it gave
	next = func() (frame takt.Frame, ok bool) {
		if holdsOne {
			wanted <- struct{}{}
		}
		frame, holdsOne = <-frames
		return frame, holdsOne
	}
	return next, sync.OnceFunc(func() { close(wanted) })
}

func (s *script) startFrom(state engineState) {
	s.start, s.input = state, nil
	for _, r := range state.Input {
		s.input.Set(r.Control, r.Value)
	}
}

// peek returns the next step, or false at the end or at an error. It moves the reader on if the frame has no more.
func (s *script) peek() (step, bool) {
	if len(s.steps) == 0 && s.damage == nil {
		s.readFrame()
	}
	if len(s.steps) == 0 {
		return step{}, false
	}
	return s.steps[0], true
}

func (s *script) take() (step, bool) {
	next, ok := s.peek()
	if ok {
		s.steps = s.steps[1:]
	}
	return next, ok
}

// skipTo takes steps up to the next of a kind, and returns that, or the zero step at the end.
func (s *script) skipTo(kind stepKind) step {
	for {
		if next, ok := s.take(); !ok || next.kind == kind {
			return next
		}
	}
}

// goesOn takes all the steps that are left, and reports whether the game was updated in any.
func (s *script) goesOn() (updated bool) {
	if s.header.Version == 1 { // it has all the ticks of a frame, even those after the game's last
		s.steps = nil
	}
	for next, ok := s.take(); ok; next, ok = s.take() {
		updated = updated || next.kind == gameTicks || next.kind == gameUpdatesPaused
	}
	return updated
}

func (s *script) readFrame() {
	frame, ok := s.nextFrame()
	if !ok {
		return
	}
	s.frame, s.steps = frame, []step{{kind: frameBegins}}
	read := s.readSteps
	if s.header.Version == 1 {
		read = s.readTicks
	}
	if err := read(); err != nil {
		s.steps, s.damage = nil, fmt.Errorf("the input of frame %d is damaged: %w", frame.Index, err)
	}
}

func (s *script) readSteps() error {
	for steps := slices.Concat(s.reader.Messages()...); len(steps) > 0; {
		kind, data, rest, err := cutStep(steps)
		switch {
		case err != nil:
		case kind == engineStarts:
			var state engineState
			err = json.Unmarshal(data, &state)
			s.startFrom(state)
		case kind == engineUpdates:
			err = s.addUpdate(data)
		default:
			s.steps = append(s.steps, step{kind: kind})
		}
		if err != nil {
			return err
		}
		steps = rest
	}
	return nil
}

// readTicks is for version 1. It gives each tick an Update of the engine's, and each frame a Draw.
func (s *script) readTicks() error {
	const mostTicks = 1 << 20
	if s.frame.TickCount > mostTicks {
		return fmt.Errorf("it has over %d ticks", mostTicks)
	}
	for tick := range s.frame.Ticks() {
		if err := s.addUpdate(s.reader.Input(tick.Index)); err != nil {
			return err
		}
		s.steps, s.hasTicked = append(s.steps, step{kind: gameTicks}), true
	}
	if s.hasTicked {
		s.steps = append(s.steps, step{kind: engineDraws}, step{kind: gameDraws})
	}
	return nil
}

func (s *script) addUpdate(changes []byte) (err error) {
	if len(changes) > 0 {
		s.input = slices.Clone(s.input) // earlier steps keep theirs
		err = s.input.ApplyChanges(changes)
	}
	s.steps = append(s.steps, step{kind: engineUpdates, input: s.input})
	return err
}

func (s *script) err() error { return cmp.Or(s.damage, s.reader.Err()) }

func (s *script) close() error {
	s.stop()
	return s.file.Close()
}
