package capture

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"time"

	"github.com/takt/takt/internal/sys/replace"
)

// WriteTo writes what the ring holds as a recording. The frame in progress is not in it yet. The loop does not wait.
//
// If the ring was given a game to replay, but has lost that game's start or some input, WriteTo still writes every frame,
// and returns an error that wraps [ErrIncomplete].
// If the latest call of [Config.Save] failed, the error wraps ErrIncomplete and that failure, even if an older checkpoint keeps the recording whole.
func (r *Ring) WriteTo(w io.Writer) (written int64, err error) {
	written, flaw, err := r.write(w)
	return written, cmp.Or(err, r.verdict(flaw))
}

// verdict returns the error for a recording that has been written, with a flaw or with none.
func (r *Ring) verdict(flaw error) error {
	switch failure := r.saveFailure.Load(); {
	case failure == nil:
		return incomplete(flaw)
	case flaw == nil:
		return fmt.Errorf("capture: the recording was written and can be replayed, but the ring is getting no checkpoints: %w%.0w", *failure, ErrIncomplete)
	case errors.Is(flaw, errStartLost):
		return incomplete(fmt.Errorf("the ring had no saved game for its first frame: %w", *failure))
	default:
		return incomplete(errors.Join(flaw, *failure))
	}
}

// Latest returns a Reader of the latest frames that cover length. It is for [Reader.Rows], and cannot be replayed.
func (r *Ring) Latest(length time.Duration) *Reader {
	reader := &Reader{config: r.loop, target: *r.target.Load(), done: true}
	if silence := r.store.silence(); !r.store.empty() && silence > time.Duration(r.patience.Load()) {
		reader.silence = Silence{Length: silence, Stuck: r.stuck(silence)}
	}
	if reader.silence.Stuck {
		reader.silence.Stack = r.stuckIn()
	}
	reader.fromRing = func(yield func(Row) bool) {
		blocks, from := r.store.borrowLatest(length)
		defer r.store.giveBack()
		for record, notes := range rowsFrom(blocks, from) {
			if notes.readFindings(record); !yield(record.row()) {
				return
			}
		}
	}
	return reader
}

// rowsFrom yields the frames from the one that was in progress at a UITime. That frame may have
// started long before, and it is then the very hang that the ring is being read for.
func rowsFrom(blocks []block, from time.Duration) iter.Seq2[*record, notes] {
	return func(yield func(*record, notes) bool) {
		var held record
		var heldNotes notes
		for _, b := range blocks {
			for record, notes := range b.rows() {
				if held.frame.Index > 0 && record.frame.UITime > from && !yield(&held, heldNotes) {
					return
				}
				held, heldNotes = *record, notes
				if held.inputLost {
					held.loss = b.loss
				}
			}
		}
		if held.frame.Index > 0 {
			yield(&held, heldNotes)
		}
	}
}

// write also returns the first flaw that would stop a replay.
func (r *Ring) write(w io.Writer) (written int64, flaw, err error) {
	silence := r.store.silence()
	blocks, from := r.store.borrow()
	defer r.store.giveBack()
	if len(blocks) == 0 {
		return 0, nil, errEmptyRing
	}
	if blocks[0].checkpoint == nil && r.holdsGame.Load() {
		flaw = errStartLost
	}
	text, err := encodeHeader(r.loop, *r.target.Load(), blocks[0].checkpoint, flaw != nil)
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
	for record, notes := range rowsFrom(blocks, from) {
		flaw = cmp.Or(flaw, record.loss)
		row := c.encode(text, record)
		text = notes.appendText(row)
		text = endRow(text, len(text)-len(row))
		if len(text) >= batchBytes {
			flush()
		}
	}
	if r.stuck(silence) {
		text = r.appendStuck(text, silence)
	}
	text = append(text, endLine+"\n"...)
	flush()
	return written, flaw, err
}

// Save is WriteTo for a file at path, in place of any that is there. If writing fails, the earlier file stays as it was.
func (r *Ring) Save(path string) error {
	if r.store.empty() { // checked first, so that no file is made
		return errEmptyRing
	}
	var flaw error
	err := replace.File(path, func(w io.Writer) (err error) {
		_, flaw, err = r.write(w)
		return err
	})
	if err != nil {
		return &fs.PathError{Op: "save", Path: path, Err: err}
	}
	return r.verdict(flaw)
}
