package capture

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/wide"
)

// Ring keeps a game's latest frames in memory, to be saved on a key press or a hitch.
// Observe, Input, Checksum and Checkpoint belong to the loop's goroutine. Save,
// WriteTo, Latest and SetTarget are safe from any. On a nil Ring, Input, Checksum and Checkpoint do nothing.
//
// Once its loop has ended, a Ring may be given to another. If that goes on from the last tick, as a
// resumed match does, the ring keeps its frames. If not, it starts afresh, and can be replayed from its next checkpoint.
type Ring struct {
	scribe
	loop   takt.Config
	save   func() ([]byte, error) // or nil
	saveAt time.Duration          // the UITime at which to call save next
	// saveFailure is from the latest call of save, or nil if that worked.
	saveFailure atomic.Pointer[error]
	// holdsGame is set once the ring has been given a header, a checkpoint, input or a checksum. Until then it serves only reports.
	holdsGame atomic.Bool
	start     checkpoint // for the start of the frame in progress
	end       checkpoint // for the end of that frame
	record    record
	store     store
}

// checkpoint is a saved game.
type checkpoint struct {
	state []byte // nil if there is none
	// precedes is the Index of the frame that follows the state. If the ring did not know
	// its loop yet, precedes is 0, which stands for whichever frame is observed next.
	precedes int64
	loop     int64 // the one that counts those frames: see scribe.loops
}

const checkpointsPerLength = 6

var errEmptyRing = errors.New("capture: the ring has no frames; want it among the loop's observers")

// NewRing returns a Ring that keeps at least so much real time, as far as 128 MiB allows.
// cfg.Header stands for the game before the ring's first frame, and cfg.Save gives the later checkpoints
// that a replay starts from. Buffer and Lossless are ignored.
// A ring that is removed from its loop and added again starts afresh.
func NewRing(length time.Duration, cfg Config) (*Ring, error) {
	if length <= 0 {
		return nil, fmt.Errorf("capture: the ring's length is %v; want more than 0", length)
	}
	if err := cfg.prepare(); err != nil {
		return nil, err
	}
	r := &Ring{loop: cfg.Loop, save: cfg.Save, start: checkpoint{state: append([]byte{}, cfg.Header...)}, store: store{length: length}}
	r.init(&cfg)
	r.holdsGame.Store(len(cfg.Header) > 0)
	r.store.checkpointed = cfg.Save != nil
	return r, nil
}

// SetTarget changes [Config.Target], for all that is read or saved from now on.
func (r *Ring) SetTarget(target takt.Rate) error {
	if err := checkTarget(target); err != nil {
		return fmt.Errorf("capture: %w", err)
	}
	r.target.Store(&target)
	return nil
}

// Input is as [Recorder.Input].
func (r *Ring) Input(tick int64, data []byte) error {
	if r == nil {
		return nil
	}
	return errors.Join(r.discardEarlyCheckpoint(), r.input(tick, data))
}

// discardEarlyCheckpoint is called when input is about to change the game. A checkpoint that was already taken for the
// end of this frame would lack that change, so it is discarded.
func (r *Ring) discardEarlyCheckpoint() error {
	r.catchUp()
	if r.end.state == nil {
		return nil
	}
	r.end = checkpoint{}
	return errors.New("capture: input came after a checkpoint in its frame, so the checkpoint was discarded; want Config.Save, or Checkpoint after all of a frame's ticks")
}

// Message is as [Recorder.Message].
func (r *Ring) Message(data []byte) error {
	if r == nil {
		return nil
	}
	return errors.Join(r.discardEarlyCheckpoint(), r.message(data))
}

// Checksum is as [Recorder.Checksum].
func (r *Ring) Checksum(tick int64, sum uint64) {
	if r != nil {
		r.checksum(tick, sum)
	}
}

// Checkpoint keeps a copy of the game's state, as it is after this frame's ticks. A saved ring starts at a
// checkpoint, which becomes its header. A game that sets [Config.Save] need not call this.
func (r *Ring) Checkpoint(state []byte) error {
	if r == nil {
		return nil
	}
	if len(state) > maxHeaderBytes {
		return fmt.Errorf("capture: the checkpoint has %d bytes; want at most %d", len(state), maxHeaderBytes)
	}
	r.catchUp()
	r.followLoop()
	r.unsaved, r.stale = false, false
	r.holdsGame.Store(true)
	r.end, r.store.checkpointed = checkpoint{state: append(make([]byte, 0, len(state)), state...), loop: r.loops.Load()}, true
	if frame, known := r.currentFrame(); known {
		r.end.precedes = frame + 1
		if frame == 0 { // the state shows the messages so far, so the first frame must not give them again
			r.miss()
		}
	}
	return nil
}

// catchUp handles a checkpoint that was taken in a frame which the ring did not observe, such as the frame that called
// AddObserver. That checkpoint becomes the start of the next frame. A checkpoint from after an earlier loop's last
// frame is discarded, since it could be of either loop's game.
func (r *Ring) catchUp() {
	if r.end.loop != r.loops.Load() {
		r.end = checkpoint{}
	}
	if frame, known := r.currentFrame(); known && r.end.state != nil && r.end.precedes <= frame {
		r.start, r.end = r.end, checkpoint{}
	}
}

// Observe keeps a frame. It allocates only while the ring is growing, and for a checkpoint.
func (r *Ring) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 {
		return
	}
	joint := r.jointOf(&frame)
	start, inherited := r.startOf(frame.Index, joint)
	notes := r.describe(&frame, &timing, joint, &r.record)
	if r.record.broken != nil {
		r.saveAt = 0
		if inherited {
			start = nil
		}
	}
	if len(notes.given) > 0 && !r.holdsGame.Load() {
		r.holdsGame.Store(true)
	}
	r.store.add(&r.record, notes, start, cap(r.end.state))
	if now := r.record.frame.UITime; r.save != nil && now >= r.saveAt && !r.record.panicked {
		r.saveAt = wide.Add(now, r.store.length/checkpointsPerLength)
		if state, err := savedGame(r.save); err != nil {
			r.saveFailure.Store(new(fmt.Errorf("after tick %d, %w", frame.LastTick, err)))
		} else {
			r.end.state = append([]byte{}, state...)
			r.saveFailure.Store(nil)
		}
	}
	r.start, r.end = checkpoint{r.end.state, frame.Index + 1, r.splicer.loop}, checkpoint{}
}

// startOf returns the saved game from just before a frame, or nil. Inherited is set if an earlier loop left that state,
// which is then right only if this frame continues that loop's game.
func (r *Ring) startOf(frame int64, joint joint) (state []byte, inherited bool) {
	r.catchUp()
	r.followLoop()
	stale := r.stale
	r.stale = false // the frame is kept with no start, and none of its own input is lost
	// A Stepper's owner may not have called Attach, so the start can be an earlier loop's though the count of loops has not changed.
	inherited = joint == laterLoop && r.start.loop <= r.splicer.loop
	if inherited {
		frame = r.splicer.index + 1
	}
	// In the middle of a game, an empty header is no saved game, and a header from Save may have been taken before some ticks.
	doubtful := r.start.precedes == 0 && frame > 1 && (len(r.start.state) == 0 || r.save != nil)
	if stale || doubtful || r.start.precedes != 0 && r.start.precedes != frame {
		return nil, false
	}
	return r.start.state, inherited
}
