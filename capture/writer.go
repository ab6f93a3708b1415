package capture

import (
	"fmt"
	"io"
	"strconv"
	"time"
)

const batchBytes = 64 << 10

// writer is the recorder's goroutine.
type writer struct {
	*Recorder
	out io.Writer

	batch   []byte
	rowEnds []int // where in batch each row ends, to count those that a failed write loses

	lastRowAt time.Time     // when the latest row was taken from the queue
	stuckFor  time.Duration // as written since that row
}

func (r *Recorder) run(out io.Writer, header []byte) {
	defer close(r.stopped)
	w := writer{Recorder: r, out: out, batch: header}
	w.flush()
	ticker := time.NewTicker(flushEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-r.filling:
		case <-r.stop:
			w.drain()
			w.markLost(r.unmarked.Swap(0))
			w.batch = append(w.batch, endLine+"\n"...)
			w.flush()
			w.closeFile()
			return
		}
		w.drain()
	}
}

// drain empties the queue. It goes on doing so after a failure, so that a
// lossless loop is not left waiting.
func (w *writer) drain() {
	if w.queue.first() != nil {
		w.lastRowAt, w.stuckFor = time.Now(), 0
	} else {
		w.markStuck()
	}
	for s := w.queue.first(); s != nil; s = w.queue.first() {
		w.markLost(s.lostBefore)
		w.batch = endRow(w.queue.appendNotes(w.codec.encode(w.batch, &s.record)), s.notes)
		w.rowEnds = append(w.rowEnds, len(w.batch))
		w.queue.pop()
		if len(w.batch) >= batchBytes {
			signal(w.drained)
			w.flush()
		}
	}
	signal(w.drained)
	w.flush()
	w.flushed.Store(w.queue.read.Load())
	signal(w.drained)
}

// markStuck writes for how long a frame has not ended. It does so ever less often, since a hidden window can hold a frame for days.
func (w *writer) markStuck() {
	if silence := time.Since(w.lastRowAt); w.stuck(silence) && silence-w.stuckFor > max(time.Second, silence/16) {
		w.batch, w.stuckFor = w.appendStuck(w.batch, silence), silence
	}
}

func (w *writer) closeFile() {
	if w.file == nil {
		return
	}
	if err := w.file.Close(); err != nil && w.Err() == nil {
		w.failure.Store(new(fmt.Errorf("capture: %w", err)))
	}
}

func (w *writer) markLost(count int64) {
	if count > 0 {
		w.batch = append(strconv.AppendInt(append(w.batch, lostPrefix...), count, 10), '\n')
	}
}

// flush writes nothing after a failure: the file may end in half a row, which
// is readable only as its last.
func (w *writer) flush() {
	written := 0
	if len(w.batch) > 0 && w.Err() == nil {
		var err error
		written, err = w.out.Write(w.batch)
		if err == nil && written < len(w.batch) {
			err = io.ErrShortWrite
		}
		if err != nil {
			w.failure.Store(new(fmt.Errorf("capture: recording stopped: %w", err)))
		}
	}
	for _, end := range w.rowEnds {
		if end > written {
			w.lost.Add(1)
		}
	}
	w.batch, w.rowEnds = emptied(w.batch), w.rowEnds[:0]
}
