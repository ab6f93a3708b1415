package capture

import "sync/atomic"

// queue passes rows and their notes from the loop to the writer. The loop must never wait for a lock that the writer
// holds, so this is a lock-free queue for one producer and one consumer. The rows in it are those from read up to
// written, and each side moves only its own count.
type queue struct {
	slots         []slot
	written, read atomic.Uint64

	// The notes lie end to end in text, which is made when a row first has some.
	text        []byte
	textWritten uint64
	textRead    atomic.Uint64
	// Notes of over keptBytes stay in their own buffers, which have so many bytes in all.
	longBytes atomic.Int64
}

type slot struct {
	record     record
	notes      int    // the length of the row's text
	long       []byte // the text, if it is over keptBytes
	lostBefore int64
}

// textSize has room for notes of keptBytes, and for a kilobyte a frame.
func (q *queue) textSize() uint64 { return uint64(min(max(len(q.slots)<<10, keptBytes), 64<<20)) }

func (q *queue) hasRoom(notes int) bool {
	fits := q.textWritten-q.textRead.Load()+uint64(notes) <= q.textSize()
	if notes > keptBytes {
		fits = q.longBytes.Load()+int64(notes) <= 2*maxLineBytes
	}
	return fits && q.written.Load()-q.read.Load() < uint64(len(q.slots))
}

// push adds a row, for which there must be room, and keeps notes of over keptBytes without a copy. It reports whether the queue has just become half full.
func (q *queue) push(r *record, notes []byte, lostBefore int64) (filling bool) {
	written, size := q.written.Load(), uint64(len(q.slots))
	s := &q.slots[written%size]
	s.record, s.notes, s.lostBefore = *r, len(notes), lostBefore
	if len(notes) > keptBytes {
		s.long, filling = notes, true
		q.longBytes.Add(int64(len(notes)))
	} else if len(notes) > 0 {
		if q.text == nil {
			q.text = make([]byte, q.textSize())
		}
		copy(q.text, notes[copy(q.text[q.textWritten%q.textSize():], notes):])
		q.textWritten += uint64(len(notes))
		filling = q.textWritten-q.textRead.Load() > q.textSize()/2
	}
	q.written.Store(written + 1)
	return filling || written-q.read.Load() == size/2
}

// first returns the oldest slot, or nil.
func (q *queue) first() *slot {
	if read := q.read.Load(); read != q.written.Load() {
		return &q.slots[read%uint64(len(q.slots))]
	}
	return nil
}

// appendNotes adds the oldest row's notes to text.
func (q *queue) appendNotes(text []byte) []byte {
	length := q.first().notes
	if length == 0 || length > keptBytes {
		return append(text, q.first().long...)
	}
	head := q.text[q.textRead.Load()%q.textSize():]
	head = head[:min(len(head), length)]
	return append(append(text, head...), q.text[:length-len(head)]...)
}

func (q *queue) pop() {
	if s := q.first(); s.long != nil {
		q.longBytes.Add(-int64(s.notes))
		s.long = nil
	} else {
		q.textRead.Add(uint64(s.notes))
	}
	q.read.Add(1)
}
