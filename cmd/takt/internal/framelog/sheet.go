package framelog

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"
)

// unsheet undoes what a spreadsheet does to a recording: padding, quotes, and another separator
// or decimal mark. A recording as takt wrote it is returned as it is.
func unsheet(r *bufio.Reader) io.Reader {
	head, _ := r.Peek(r.Size()) // An error comes again at the next read.
	first, _, _ := bytes.Cut(head, []byte("\n"))
	var separator byte
	if i := bytes.IndexAny(first, ",;\t"); i >= 0 {
		separator = first[i]
	} else if found := otherColumns.FindSubmatch(head); found != nil {
		separator = found[1][0]
	} else if head[0] == '"' || bytes.Contains(head, []byte("\n\"")) || bytes.Contains(head, []byte(",pacing:")) {
		separator = ','
	} else {
		return r
	}
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, 2*maxLineBytes)
	scanner.Split(new(lines).split)
	return &sheet{lines: scanner, row: row{separator: separator}}
}

var (
	otherColumns = regexp.MustCompile(`\n"?frame"?([;\t])"?stamp`)
	// A key of the config starts a cell, so a spreadsheet takes its quotes off.
	bareKey = regexp.MustCompile(`,(\w+):`)
)

type sheet struct {
	lines   *bufio.Scanner
	row     row
	columns int
	pending []byte
}

func (s *sheet) Read(p []byte) (int, error) {
	if len(s.pending) == 0 {
		if !s.lines.Scan() {
			return 0, cmp.Or(s.lines.Err(), io.EOF)
		}
		s.pending = append(s.restore(s.lines.Bytes()), '\n')
	}
	n := copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}

func (s *sheet) restore(line []byte) []byte {
	if bytes.HasPrefix(line, []byte(`# config {"`)) && bytes.Contains(line, []byte(`,"`)) { // it was never split
		return bytes.TrimRight(line, ",;\t ")
	}
	s.row.split(line)
	var cells [][]byte
	for i := range s.row.len() {
		cells = append(cells, s.row.cell(i))
	}
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	switch {
	case len(cells) == 0:
		return nil
	case bytes.HasPrefix(cells[0], []byte("#")):
		return bareKey.ReplaceAll(bytes.Join(cells, []byte(",")), []byte(`,"$1":`))
	case s.columns == 0:
		s.columns = len(cells)
	}
	for i, cell := range cells {
		cells[i] = bytes.ReplaceAll(cell, []byte(","), []byte("."))
	}
	// Only empty cells that were there are put back, so a row that is cut short stays so.
	cells = append(cells, make([][]byte, max(min(s.columns, s.row.len())-len(cells), 0))...)
	return bytes.Join(cells, []byte(","))
}
