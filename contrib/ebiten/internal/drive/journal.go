package drive

import (
	"cmp"
	"encoding/json"
	"errors"
	"log"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// journal writes the engine's calls to a recorder, a ring, both or neither.
type journal struct {
	recorder *capture.Recorder
	ring     *capture.Ring
	logger   *log.Logger

	started bool
	steps   []byte // not yet written
	gameRan bool   // in those steps
	changes []byte
	sums    []checksum // not yet written

	checkpointAt time.Duration
}

type checksum struct {
	tick int64
	sum  uint64
}

const (
	ringLength      = time.Minute
	checkpointEvery = 5 * time.Second
)

func (j *journal) recording() bool { return j.recorder != nil || j.ring != nil }

func (j *journal) addUpdate(before engineState, input tickinput.Sample) {
	if !j.recording() {
		return
	}
	if !j.started {
		j.started = true
		text, _ := json.Marshal(before) // a sample has only finite numbers
		j.steps = appendStep(j.steps, engineStarts, text)
	}
	j.changes = input.AppendChanges(j.changes[:0], before.Input)
	j.steps = appendStep(j.steps, engineUpdates, j.changes)
}

// add is called before the call that it stands for, so that the step is kept if that panics.
func (j *journal) add(kind stepKind) {
	if j.started {
		j.steps, j.gameRan = appendStep(j.steps, kind, nil), j.gameRan || kind >= gameTicks
	}
}

// write gives the steps to the loop's frame in progress, with the checksums of its ticks. That of an early tick waits for its frame.
func (j *journal) write(f *takt.Frame) {
	if len(j.steps) > 0 {
		if err := cmp.Or(j.recorder.Message(j.steps), j.ring.Message(j.steps)); err != nil {
			j.logger.Print("takt: ", err)
		}
		j.steps, j.gameRan = j.steps[:0], false
	}
	for len(j.sums) > 0 && j.sums[0].tick <= f.LastTick {
		j.recorder.Checksum(j.sums[0].tick, j.sums[0].sum)
		j.ring.Checksum(j.sums[0].tick, j.sums[0].sum)
		j.sums = slices.Delete(j.sums, 0, 1)
	}
}

// checkpoint is called when all of a frame's ticks have run, and no others, and its steps have been written.
func (s *Session) checkpoint(engine engineState) {
	j := &s.journal
	if j.ring == nil || s.cfg.Save == nil || s.frame.UITime < j.checkpointAt+checkpointEvery {
		return
	}
	j.checkpointAt = s.frame.UITime
	state := append([]byte{}, s.cfg.Save()...)
	if err := j.ring.Checkpoint(header{Seed: s.seed, engineState: engine, State: &state}.encode()); err != nil {
		j.logger.Print("takt: ", err)
	}
}

func (s *Session) saveRing() {
	if s.journal.ring == nil {
		return
	}
	s.background.Go(func() {
		switch err := s.journal.ring.Save(s.cfg.Ring); {
		case err == nil:
			s.cfg.Logger.Printf("takt: saved the last minute to %s", s.cfg.Ring)
		case errors.Is(err, capture.ErrIncomplete) && s.cfg.Save == nil:
			s.cfg.Logger.Printf("takt: saved the last minute to %s, for a report only: to replay from the middle of a game, set Save and Load", s.cfg.Ring)
		default:
			s.cfg.Logger.Print("takt: Ring: ", err)
		}
	})
}
