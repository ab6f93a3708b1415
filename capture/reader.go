package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"
	"time"

	"github.com/takt/takt"
)

const (
	maxLineBytes = maxInputText + keptBytes
	bufferBytes  = 64 << 10
)

// Reader reads a recording once, in bounded memory. Range over [Reader.Rows] or
// [Reader.Replay], then check [Reader.Err].
type Reader struct {
	in   *bufio.Reader
	line int

	codec     codec
	config    takt.Config
	header    []byte
	target    takt.Rate
	startLost bool
	notes     tickNotes
	long      []byte // a line that is longer than the buffer

	watcher  *watcher      // nil until Watch
	fromRing iter.Seq[Row] // nil unless the Reader is from Ring.Latest

	silence Silence

	index     int64 // of the last row
	verified  int64
	lost      int64
	done      bool
	truncated bool
	err       error
}

// NewReader reads the head of a recording. It refuses any other file, and a
// recording in a newer version of the format.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{in: bufio.NewReaderSize(in, bufferBytes)}
	first, whole := r.nextLine()
	found, ok := bytes.CutPrefix(bytes.TrimPrefix(first, []byte("\ufeff")), []byte(versionPrefix))
	switch number, err := strconv.Atoi(string(found)); {
	case r.err != nil:
	case !ok || err != nil || number < 1 || !whole:
		r.fail(fmt.Errorf("not a takt recording: it starts with %.40q; want %q", first, versionPrefix+strconv.Itoa(version)))
	case number > version:
		r.fail(fmt.Errorf("the recording is of version %d, and this takt reads up to version %d: use a newer takt", number, version))
	default:
		r.readHead(number)
	}
	if r.err != nil {
		return nil, r.err
	}
	return r, nil
}

func (r *Reader) readHead(version int) {
	config, ok := r.expect(configPrefix)
	if !ok {
		return
	}
	cfg, stored, err := decodeConfig(config, version)
	gameBytes := stored.GameBytes
	r.config, r.target, r.startLost = cfg, stored.Target, stored.StartLost
	if err != nil {
		r.fail(fmt.Errorf("bad config: %w", err))
	}
	r.codec = newCodec(version, &r.config)
	for r.err == nil && len(r.header) < gameBytes {
		text, _ := r.expect(gamePrefix)
		r.header, err = bytesAsText.Strict().AppendDecode(r.header, text)
		if err != nil || len(r.header) > gameBytes {
			r.fail(fmt.Errorf("the game's header is damaged; want %d bytes in base64", gameBytes))
		}
	}
	if r.err == nil {
		if extra, _ := r.expect(r.codec.columns); len(extra) > 0 {
			r.fail(fmt.Errorf("unknown columns %.40q", extra))
		}
	}
}

// expect returns the rest of the next line, which must start with prefix.
func (r *Reader) expect(prefix string) ([]byte, bool) {
	line, whole := r.nextLine()
	rest, ok := bytes.CutPrefix(line, []byte(prefix))
	if !whole {
		r.fail(errors.New("the recording is cut off before its first frame"))
	} else if !ok {
		r.fail(fmt.Errorf("the line starts with %.40q; want %q", line, prefix))
	}
	return rest, r.err == nil
}

// nextLine passes over blank lines. It reports false at an error, and at a line
// with no end, which is cut short.
func (r *Reader) nextLine() (line []byte, whole bool) {
	for {
		line, whole = r.readLine()
		if len(line) > 0 || !whole {
			return line, whole
		}
	}
}

func (r *Reader) readLine() (line []byte, whole bool) {
	r.line++
	line, err := r.in.ReadSlice('\n')
	for r.long = emptied(r.long); errors.Is(err, bufio.ErrBufferFull) && len(r.long)+len(line) < maxLineBytes; {
		if r.line > 1 && line[len(line)-1] == 0 { // a crash can leave zeros where the last blocks should be
			return nil, false
		}
		r.long = append(r.long, line...)
		line, err = r.in.ReadSlice('\n')
	}
	if len(r.long) > 0 {
		r.long = append(r.long, line...)
		line = r.long
	}
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		r.fail(fmt.Errorf("longer than the limit of %d bytes", maxLineBytes))
	case err != nil && !errors.Is(err, io.EOF):
		r.fail(err)
	}
	return bytes.TrimSpace(line), err == nil
}

func (r *Reader) fail(cause error) {
	r.done = true
	if r.err == nil {
		r.err = fmt.Errorf("capture: %w", fmt.Errorf("line %d: %w", r.line, cause)) // unwraps to a message without the prefix
	}
}

// Config returns the config of the recorded loop, without its clock, display
// and observers.
func (r *Reader) Config() takt.Config { return r.config }

// Target returns the [Config.Target] of the recording, or the zero Rate.
func (r *Reader) Target() takt.Rate { return r.target }

// Rows yields the recorded frames in order. Where frames were lost, Index jumps.
func (r *Reader) Rows() iter.Seq[Row] {
	if r.fromRing != nil {
		return r.fromRing
	}
	return func(yield func(Row) bool) {
		var rec record
		for r.next(&rec) {
			if !yield(rec.row()) {
				return
			}
		}
	}
}

func (r *Reader) next(rec *record) bool {
	for !r.done {
		line, whole := r.nextLine()
		count, isLost := bytes.CutPrefix(line, []byte(lostPrefix))
		length, isStuck := bytes.CutPrefix(line, []byte(stuckPrefix))
		switch {
		case string(line) == endLine:
			r.finish()
		case !whole:
			r.done, r.truncated = true, r.err == nil
		case isLost:
			r.lost += r.count("the count of lost frames", count, math.MaxInt64-r.lost)
		case isStuck:
			r.readStuck(length)
		default:
			err := r.decode(line, rec)
			if err == nil {
				return true
			}
			r.fail(err)
		}
	}
	return false
}

func (r *Reader) decode(line []byte, rec *record) error {
	if err := r.codec.decode(line, rec, &r.notes); err != nil {
		return err
	}
	if rec.frame.Index <= r.index {
		return fmt.Errorf("frame %d comes after frame %d; want each frame once, and in order", rec.frame.Index, r.index)
	}
	r.index, r.silence = rec.frame.Index, Silence{}
	return nil
}

// finish refuses what follows the end, such as a second recording, rather than ignore it.
func (r *Reader) finish() {
	r.done = true
	if line, _ := r.nextLine(); len(line) > 0 {
		r.fail(errors.New("the file goes on after the end of the recording"))
	}
}

func (r *Reader) readStuck(text []byte) {
	length, stack, _ := bytes.Cut(text, []byte(" "))
	in := cells{rest: stack, names: "stack"}
	r.silence = Silence{time.Duration(r.count("the time that a frame was stuck", length, math.MaxInt64)), true, in.stack()}
	if in.err != nil {
		r.fail(in.err)
	}
}

func (r *Reader) count(what string, text []byte, most int64) int64 {
	count, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil || count < 1 || count > most {
		r.fail(fmt.Errorf("%s is %.40q; want 1 or more", what, text))
		return 0
	}
	return count
}

// Err returns what stopped Rows or Replay, or nil at the end of the file, even
// of one that is [Reader.Truncated].
func (r *Reader) Err() error { return r.err }

// Lost returns how many frames the recorder marked as lost in the part read so far.
func (r *Reader) Lost() int64 { return r.lost }

// Truncated reports whether reading came to the end of a recording that was never
// closed, as after a crash or a full disk. Every whole row before the cut is read.
func (r *Reader) Truncated() bool { return r.truncated }

// Silence is a time after the last row in which no frame ended.
type Silence struct {
	// Length is zero unless it was over a second and over three frames.
	Length time.Duration
	// Stuck is set if the loop was inside a frame all that time, as in a hang. A file keeps only such a silence.
	Stuck bool
	// Stack is where that frame was. It needs [Config.Stacks].
	Stack takt.Stack
}

// Silence returns what followed the last row. For a file, call it once the rows have been read.
func (r *Reader) Silence() Silence { return r.silence }
