package framelog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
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

func tooManyLines(limit int) error {
	return fmt.Errorf("over the limit of %d lines: split the file", limit)
}

// CheckLength refuses a file with too many lines. Counting line ends is far quicker than
// reading rows up to the limit, which is what refuses a pipe.
func CheckLength(name string, file io.ReaderAt, size int64) error {
	block, count := make([]byte, 256<<10), 0
	// Counting stops once the lines so far are too long for the file to hold even half the limit.
	for at := int64(0); at < size && float64(count)*float64(size) >= maxLines/2*float64(at); at += int64(len(block)) {
		n, _ := file.ReadAt(block, at) // An error comes again when the rows are read.
		count += max(bytes.Count(block[:n], []byte("\n")), bytes.Count(block[:n], []byte("\r")))
		if count > maxLines {
			return fileError(name, tooManyLines(maxLines))
		}
	}
	return nil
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

// indexLineEnd is bytes.IndexAny for LF and CR, many times faster.
func indexLineEnd(data []byte) int {
	lf := bytes.IndexByte(data, '\n')
	if lf >= 0 {
		data = data[:lf]
	}
	if cr := bytes.IndexByte(data, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

// next moves to the next line that is not blank. When it returns false, err
// says why, or is nil at the end of the file.
func (l *lines) next() bool {
	for l.scanner.Scan() {
		l.text = l.scanner.Bytes()
		l.number++
		switch {
		case l.number > l.limit:
			l.err = l.fail(tooManyLines(l.limit))
			return false
		case bytes.IndexByte(l.text, 0) >= 0:
			l.err = l.fail(errors.New("binary data, not a text log: unpack an archive such as zip or gzip, save a workbook as CSV, " +
				"and save UTF-32, or UTF-16 with no byte-order mark, as UTF-8"))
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

// sheetError matches what a spreadsheet leaves for a formula that failed.
var sheetError = regexp.MustCompile(`(?i)^#(N/A|[A-Z/0]+[!?])\W*($|[,;\t])`)

func isComment(line []byte) bool {
	line = bytes.TrimLeft(line, "\" \ufeff") // A byte-order mark is left where one file was joined to another.
	return bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("#")) && !sheetError.Match(line)
}

// isDivider is true of a line such as ---PROFILEDATA---.
func isDivider(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte(`"---`))
}
