package framelog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lines yields the lines of a text file that hold something, whatever its line ends.
type lines struct {
	name    string
	scanner *bufio.Scanner
	limit   int

	text   []byte // valid until the next call of next
	number int
	ended  bool // the line has a line end, so it was written whole
	err    error
}

func newLines(name string, text io.Reader) *lines {
	l := &lines{name: name, scanner: bufio.NewScanner(text), limit: maxLines}
	l.scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
	l.scanner.Split(l.split)
	return l
}

// decode obeys and removes a byte-order mark. The bytes of a file without one are left as they are.
func decode(r *bufio.Reader) (io.Reader, error) {
	head, err := r.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts("PK\x03\x04"), starts("\xd0\xcf\x11\xe0"):
		return nil, errors.New("a binary file (a workbook or an archive), not a log: save or extract it as CSV")
	case starts("\x1f\x8b"):
		return nil, errors.New("a binary file (gzip), not a log: decompress it first")
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// split is a bufio.SplitFunc for LF, CRLF and CR alike.
func (l *lines) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := indexLineEnd(data)
	if end < 0 {
		if !atEOF || len(data) == 0 {
			return 0, nil, nil
		}
		l.ended = false
		// A crash can leave zeros where the last block should be.
		if text := bytes.TrimRight(data, "\x00"); l.number > 0 {
			return len(data), text, nil
		}
		return len(data), data, nil
	}
	advance = end + 1
	if data[end] == '\r' {
		if advance == len(data) && !atEOF {
			return 0, nil, nil
		}
		if advance < len(data) && data[advance] == '\n' {
			advance++
		}
	}
	l.ended = true
	return advance, data[:end], nil
}

// indexLineEnd searches a window at a time, so that a file without one kind of
// line end is not searched to the end of the buffer for it on every line.
func indexLineEnd(data []byte) int {
	const window = 512
	for start := 0; start < len(data); start += window {
		part := data[start:min(start+window, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return -1
}

// next moves to the next line that is not blank. When it returns false, err
// says why, or is nil at the end of the file.
func (l *lines) next() bool {
	for l.scanner.Scan() {
		l.text = l.scanner.Bytes()
		l.number++
		switch {
		case l.number > l.limit:
			l.err = l.fail(fmt.Errorf("over the limit of %d lines: split the file", l.limit))
			return false
		case bytes.IndexByte(l.text, 0) >= 0:
			l.err = l.fail(errors.New("binary data, not a text log; if it is UTF-16 with no byte-order mark, or UTF-32, save it as UTF-8"))
			return false
		case !blank(l.text):
			return true
		}
	}
	if err := l.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		l.err = lineError(l.name, l.number+1, fmt.Errorf("longer than the limit of %d bytes: a binary file, or not a log", maxLineBytes))
	} else if err != nil {
		l.err = fileError(l.name, err)
	}
	return false
}

func (l *lines) fail(cause error) error { return lineError(l.name, l.number, cause) }

// blank is true of an empty line, an empty spreadsheet row and a code fence.
func blank(line []byte) bool {
	for _, b := range line {
		switch b {
		case ' ', '\t', ',', ';', '"':
		default:
			return b == '`' && bytes.HasPrefix(line, []byte("```"))
		}
	}
	return true
}
