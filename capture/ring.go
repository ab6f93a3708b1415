package capture

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/sys/replace"
)

// Ring keeps a game's latest frames in memory, to be saved on a key press or a hitch.
// Observe, Input, Checksum and Checkpoint belong to the loop's goroutine. Save,
// WriteTo and WriteLatest are safe from any. On a nil Ring, Input, Checksum and Checkpoint do nothing.
type Ring struct {
	scribe
	loop   takt.Config
	start  checkpoint // for the start of the frame in progress
	end    checkpoint // for its end
	record record
	store  store
}

// checkpoint is a state of the game. It is nil if there is none.
type checkpoint struct {
	state []byte
	// precedes is the Index of the frame after it. It is 0 for whichever frame is observed
	// next, if the ring did not know its loop yet.
	precedes int64
}

var errEmptyRing = errors.New("capture: the ring has no frames; want it among the loop's observers")

// NewRing returns a Ring that keeps at least so much real time, as far as 128 MiB allows.
// cfg.Header stands for the game before the ring's first frame. Buffer and Lossless are ignored.
// A ring that is removed from its loop and added again starts afresh.
func NewRing(length time.Duration, cfg Config) (*Ring, error) {
	if length <= 0 {
		return nil, fmt.Errorf("capture: the ring's length is %v; want more than 0", length)
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	r := &Ring{loop: cfg.Loop, start: checkpoint{state: append([]byte{}, cfg.Header...)}, store: store{length: length}}
	r.init(&cfg)
	return r, nil
}

// Input is as [Recorder.Input].
func (r *Ring) Input(tick int64, data []byte) error {
	if r == nil {
		return nil
	}
	r.catchUp()
	if r.end.state != nil {
		r.end = checkpoint{}
		return errors.Join(r.input(tick, data), fmt.Errorf("capture: tick %d came after a checkpoint in its frame, so that was discarded; want Checkpoint after all of a frame's ticks", tick))
	}
	return r.input(tick, data)
}

// Message is as [Recorder.Message].
func (r *Ring) Message(data []byte) error {
	if r == nil {
		return nil
	}
	return r.message(data)
}

// Checksum is as [Recorder.Checksum].
func (r *Ring) Checksum(tick int64, sum uint64) {
	if r != nil {
		r.checksum(tick, sum)
	}
}

// Checkpoint keeps a copy of the game's state, as it is after this frame's ticks. Call it every few
// seconds. A saved ring starts at a checkpoint, which becomes its header, so a replay can load it.
// Without checkpoints, a ring that has lost its first frame has no header, and suits only a report.
func (r *Ring) Checkpoint(state []byte) error {
	if r == nil {
		return nil
	}
	if len(state) > maxHeaderBytes {
		return fmt.Errorf("capture: the checkpoint has %d bytes; want at most %d", len(state), maxHeaderBytes)
	}
	r.catchUp()
	r.end, r.store.checkpointed = checkpoint{state: append(make([]byte, 0, len(state)), state...)}, true
	if frame, known := r.currentFrame(); known {
		r.end.precedes = frame + 1
	}
	return nil
}

// catchUp deals with a checkpoint from a frame that was not observed, such as that of AddObserver.
func (r *Ring) catchUp() {
	if frame, known := r.currentFrame(); known && r.end.state != nil && r.end.precedes <= frame {
		r.start, r.end = r.end, checkpoint{}
	}
}

// Observe keeps a frame. It allocates only while the ring is growing.
func (r *Ring) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 {
		return
	}
	r.catchUp()
	start := r.start
	if start.precedes != 0 && start.precedes != frame.Index {
		start.state = nil
	}
	r.start, r.end = checkpoint{r.end.state, frame.Index + 1}, checkpoint{}
	r.store.add(&r.record, r.describe(&frame, &timing, &r.record), start.state, cap(r.start.state))
}

// WriteTo writes what the ring holds as a recording. The frame in progress is not in it yet.
// The loop does not wait for it.
func (r *Ring) WriteTo(w io.Writer) (written int64, err error) { return r.write(w, r.store.borrow) }

// WriteLatest is WriteTo for only the latest frames that cover length. That has no header, so it suits only a report.
func (r *Ring) WriteLatest(w io.Writer, length time.Duration) (written int64, err error) {
	return r.write(w, func() ([]block, time.Duration) { return r.store.borrowLatest(length) })
}

func (r *Ring) write(w io.Writer, borrow func() ([]block, time.Duration)) (written int64, err error) {
	blocks, from := borrow()
	defer r.store.giveBack()
	if len(blocks) == 0 {
		return 0, errEmptyRing
	}
	text, err := encodeHeader(r.loop, blocks[0].checkpoint)
	text = slices.Grow(text, 2*batchBytes)
	flush := func() {
		if err == nil {
			var n int
			n, err = w.Write(text)
			written += int64(n)
		}
		text = text[:0]
	}
	c := newCodec(version, &r.loop)
	for _, b := range blocks {
		for record, notes := range b.rows() {
			if record.frame.UITime > from {
				row := c.encode(text, record)
				text = notes.appendText(row)
				text = endRow(text, len(text)-len(row))
			}
		}
		if len(text) >= batchBytes {
			flush()
		}
	}
	text = append(text, endLine+"\n"...)
	flush()
	return written, err
}

// Save is WriteTo for a file at path, in place of any that is there. If it fails, that one stays as it was.
func (r *Ring) Save(path string) error {
	if r.store.empty() { // first, so that it costs no file
		return errEmptyRing
	}
	err := replace.File(path, func(w io.Writer) error {
		_, err := r.WriteTo(w)
		return err
	}, nil)
	if err != nil {
		return &fs.PathError{Op: "save", Path: path, Err: err}
	}
	return nil
}
