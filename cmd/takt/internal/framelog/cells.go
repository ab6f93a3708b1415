package framelog

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// wholeLine is the separator of a file with one column, where a comma can only
// be part of a number.
const wholeLine = 0

// row splits lines into cells without allocating. encoding/csv would make a
// string of every line, and stops at the padded quotes that editors leave.
type row struct {
	separator byte
	text      []byte
	ends      []int // where in text each cell ends
}

func (r *row) len() int { return len(r.ends) }

// cell returns cell i without padding or quotes, or nil if there is none.
func (r *row) cell(i int) []byte {
	if i < 0 || i >= len(r.ends) {
		return nil
	}
	start := 0
	if i > 0 {
		start = r.ends[i-1] + 1
	}
	cell := r.text[start:r.ends[i]]
	if len(cell) == 0 || isPlain(cell[0]) && isPlain(cell[len(cell)-1]) {
		return cell
	}
	cell = bytes.TrimSpace(cell)
	if n := len(cell); n >= 2 && cell[0] == '"' && cell[n-1] == '"' {
		cell = bytes.TrimSpace(cell[1 : n-1])
		if bytes.IndexByte(cell, '"') >= 0 {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
	}
	return cell
}

// isPlain is false of a quote and of every byte of a space.
func isPlain(b byte) bool { return '"' < b && b < utf8.RuneSelf }

// split reports false if the line ends inside quotes.
func (r *row) split(line []byte) bool {
	if r.separator == wholeLine {
		line = bytes.TrimLeft(bytes.TrimRight(line, ",;\t "), ";\t ")
	}
	r.text = line
	if bytes.IndexByte(line, '"') >= 0 {
		return r.splitQuoted()
	}
	// This is most of the time of reading, so eight bytes are compared at once: each separator leaves its top bit in found.
	const ones, low7 = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	ends, separators, i := r.ends[:0], ones*uint64(r.separator), 0
	for ; i+8 <= len(line); i += 8 {
		other := binary.LittleEndian.Uint64(line[i:]) ^ separators
		for found := ^(other&low7 + low7 | other | low7); found != 0; found &= found - 1 {
			ends = append(ends, i+bits.TrailingZeros64(found)/8)
		}
	}
	for ; i < len(line); i++ {
		if line[i] == r.separator {
			ends = append(ends, i)
		}
	}
	ends = append(ends, len(line))
	r.ends = ends
	return true
}

// splitQuoted honours a quote only at the start of a cell: 27" is a monitor.
func (r *row) splitQuoted() bool {
	r.ends = r.ends[:0]
	inQuotes, mayOpen := false, true
	for i, b := range r.text {
		switch {
		case b == '"' && (inQuotes || mayOpen):
			inQuotes, mayOpen = !inQuotes, true // A doubled quote closes and opens again.
		case inQuotes:
		case b == r.separator:
			r.ends = append(r.ends, i)
			mayOpen = true
		case b != ' ':
			mayOpen = false
		}
	}
	r.ends = append(r.ends, len(r.text))
	return !inQuotes
}
