package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Ring keeps a game's latest frames in memory, to be saved on a key press or a hitch.
// Observe, Input, Checksum and Checkpoint belong to the loop's goroutine. Save and
// WriteTo are safe from any. On a nil Ring, Input, Checksum and Checkpoint do nothing.
type Ring struct {
	scribe
	loop        takt.Config
	length      time.Duration
	checkpoint  []byte // for the end of the frame in progress
	afterFrame  []byte // for the start of the next
	checkpoints bool   // the game makes them

	mu     sync.Mutex
	frames []kept // those before first have been forgotten
	first  int
	unseen int    // the first frame that forget has not looked at
	notes  []byte // of all the frames, end to end
	size   int    // of those not forgotten, in bytes
}

type kept struct {
	row        Row
	notes      int    // their length
	checkpoint []byte // the game before this frame, or nil
}

const (
	maxRingBytes = 128 << 20
	keptBytes    = 320 // roughly, apart from the notes and the checkpoint
)

var errEmptyRing = errors.New("capture: the ring has no frames; want it among the loop's observers")

func (k *kept) size() int { return keptBytes + k.notes + len(k.checkpoint) }

// NewRing returns a Ring that keeps at least so much real time, as far as 128 MiB allows.
// cfg.Header stands for the game before the ring's first frame. Buffer and Lossless are ignored.
func NewRing(length time.Duration, cfg Config) (*Ring, error) {
	if length <= 0 {
		return nil, fmt.Errorf("capture: the ring's length is %v; want more than 0", length)
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	return &Ring{scribe: newScribe(&cfg), loop: cfg.Loop, afterFrame: append([]byte{}, cfg.Header...), length: length}, nil
}

// Input is as [Recorder.Input].
func (r *Ring) Input(tick int64, data []byte) error {
	if r == nil {
		return nil
	}
	if r.checkpoint != nil {
		r.checkpoint = nil
		return errors.Join(r.input(tick, data), fmt.Errorf("capture: tick %d came after a checkpoint in its frame, so that was discarded; want Checkpoint after all of a frame's ticks", tick))
	}
	return r.input(tick, data)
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
	r.checkpoint, r.checkpoints = append(make([]byte, 0, len(state)), state...), true
	return nil
}

// Observe keeps a frame. It allocates only while the ring is growing.
func (r *Ring) Observe(frame takt.Frame, timing takt.Timing) {
	if frame.Index == 0 {
		return
	}
	var k kept
	notes := r.describe(&frame, &timing, &k.row)
	k.notes, k.checkpoint = len(notes), r.afterFrame
	r.afterFrame, r.checkpoint = r.checkpoint, nil

	r.mu.Lock()
	defer r.mu.Unlock()
	r.frames, r.notes, r.size = append(r.frames, k), append(r.notes, notes...), r.size+k.size()
	r.forget(frame.UITime - r.length)
}

// forget drops the frames that began before a time, as far as it can and still start at a checkpoint.
func (r *Ring) forget(before time.Duration) {
	start := r.first
	for r.unseen = max(r.unseen, r.first); r.unseen < len(r.frames); r.unseen++ {
		if k := &r.frames[r.unseen]; k.row.state.uiTime-k.row.Delta > before {
			break
		} else if k.checkpoint != nil || !r.checkpoints {
			start = r.unseen
		}
	}
	for ; r.first < start || r.size > maxRingBytes && r.first+1 < len(r.frames); r.first++ {
		r.size -= r.frames[r.first].size()
		r.frames[r.first].checkpoint = nil
	}
	if gone := r.first; gone > len(r.frames)/2 {
		r.notes = slices.Delete(r.notes, 0, r.notesBefore(gone))
		r.frames, r.first, r.unseen = slices.Delete(r.frames, 0, gone), 0, r.unseen-gone
	}
}

func (r *Ring) notesBefore(frame int) (length int) {
	for i := range r.frames[:frame] {
		length += r.frames[i].notes
	}
	return length
}

// WriteTo writes what the ring holds as a recording. The frame in progress is not in it yet.
// The loop waits only while the frames are copied.
func (r *Ring) WriteTo(w io.Writer) (written int64, err error) {
	header, frames, notes := r.snapshot()
	if len(frames) == 0 {
		return 0, errEmptyRing
	}
	text, err := encodeHeader(r.loop, header)
	flush := func() {
		if err == nil {
			var n int
			n, err = w.Write(text)
			written += int64(n)
		}
		text = text[:0]
	}
	c := codec{layout: layoutOf(version)}
	for _, k := range frames {
		k.row.hasState = frames[0].row.Index > 1
		text, notes = endRow(append(c.encode(text, &k.row), notes[:k.notes]...), k.notes), notes[k.notes:]
		if len(text) >= batchBytes {
			flush()
		}
	}
	text = append(text, endLine+"\n"...)
	flush()
	return written, err
}

// snapshot starts at the first frame that a game can be loaded for, if there is one.
func (r *Ring) snapshot() (header []byte, frames []kept, notes []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first := r.first + slices.IndexFunc(r.frames[r.first:], func(k kept) bool { return k.checkpoint != nil })
	if first < r.first {
		first = r.first
	} else {
		header = r.frames[first].checkpoint
	}
	return header, slices.Clone(r.frames[first:]), bytes.Clone(r.notes[r.notesBefore(first):])
}

// Save is WriteTo for a new file at path, in place of any that is there.
func (r *Ring) Save(path string) error {
	r.mu.Lock()
	empty := len(r.frames) == 0
	r.mu.Unlock()
	if empty { // first, so that it costs no file
		return errEmptyRing
	}
	file, err := os.Create(path)
	if err != nil {
		return err // it names the path
	}
	_, err = r.WriteTo(file)
	return errors.Join(err, file.Close())
}
