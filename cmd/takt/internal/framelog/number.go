package framelog

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

var errNotNumber = errors.New("is not a number")

// numbers reads a file's numbers in whichever locale it was saved. A file has
// one decimal mark: the first number that shows a mark settles which.
type numbers struct {
	mark   byte // '.', ',' or 0 while unknown
	proven bool // some number could be read only with this mark
	digits []byte
}

// shape is what a number's punctuation says by itself.
type shape struct {
	mark     byte // its decimal mark, or the one its grouping implies; 0 for neither
	doubtful bool // like 1,234: the mark may be grouping thousands instead
}

// parse reads a finite decimal number. A number such as 1,234 in a file whose decimal mark
// is a point is read as thousands if large is set, and is otherwise an error.
func (n *numbers) parse(cell []byte, large bool) (float64, error) {
	if value, ok := n.parsePlain(cell); ok {
		return value, nil
	}
	if !n.keepDigits(cell) {
		return 0, errNotNumber
	}
	s := shapeOf(n.digits)
	against := s.mark != 0 && n.mark != 0 && s.mark != n.mark
	if against && s.doubtful && large && n.proven {
		s, against = shape{mark: n.mark}, false
	}
	plain, ok := ungroup(n.digits, s.mark)
	if !ok {
		return 0, errNotNumber
	}
	value, err := strconv.ParseFloat(string(plain), 64)
	if err != nil || math.IsInf(value, 0) {
		return 0, errNotNumber
	}
	if against {
		return 0, fmt.Errorf("is ambiguous: earlier numbers have %q as their decimal mark; save the file with one mark and no thousands separators", n.mark)
	}
	if s.mark != 0 {
		n.mark, n.proven = s.mark, n.proven || !s.doubtful
	}
	return value, nil
}

// parsePlain is the quick way for nearly every number: digits, and at most the mark that the file is known to use.
func (n *numbers) parsePlain(cell []byte) (value float64, ok bool) {
	cell, negative := bytes.CutPrefix(cell, []byte("-"))
	doubtful := len(cell) >= 5 && len(cell) <= 7 && cell[len(cell)-4] == n.mark && cell[0] != '0' // as in [shape]: it proves nothing new
	digits, scale, marked := int64(0), int64(1), false
	for _, b := range cell {
		switch {
		case b-'0' <= 9:
			digits, scale = 10*digits+int64(b-'0'), 10*scale
		case b == n.mark && !marked && (n.proven || doubtful):
			scale, marked = 1, true
		default:
			return 0, false
		}
	}
	value = float64(digits)
	if marked {
		value /= float64(scale)
	}
	if negative {
		value = -value
	}
	return value, len(cell) > oneIf(marked) && len(cell)-oneIf(marked) <= 18 // More digits would overflow.
}

// keepDigits copies cell to n.digits, with each of the spaces and apostrophes
// that group thousands as '_'. It refuses the rest of what ParseFloat takes:
// NaN, Inf and hexadecimal.
func (n *numbers) keepDigits(cell []byte) bool {
	n.digits = n.digits[:0]
	for _, r := range string(cell) {
		switch {
		case '0' <= r && r <= '9', r == '.', r == ',', r == '-', r == '+', r == 'e', r == 'E':
			n.digits = append(n.digits, byte(r))
		case r == ' ', r == '\u00a0', r == '\u202f', r == '\'', r == '’':
			n.digits = append(n.digits, '_')
		case r == '−':
			n.digits = append(n.digits, '-')
		default:
			return false
		}
	}
	return len(n.digits) > 0
}

func shapeOf(number []byte) shape {
	last := max(bytes.LastIndexByte(number, '.'), bytes.LastIndexByte(number, ','))
	if last < 0 {
		return shape{}
	}
	mark, whole, fraction := number[last], number[:last], number[last+1:]
	if bytes.IndexByte(whole, mark) >= 0 {
		return shape{mark: '.' + ',' - mark} // A repeated mark groups thousands, so the other one is the decimal mark.
	}
	if len(fraction) != 3 {
		return shape{mark: mark}
	}
	whole = bytes.TrimLeft(whole, "+-")
	return shape{mark: mark, doubtful: len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && allDigits(fraction)}
}

// ungroup rewrites number in place with a decimal point and no grouping. It
// reports false if a group does not have three digits.
func ungroup(number []byte, mark byte) ([]byte, bool) {
	plain, inFraction := number[:0], false
	for i, b := range number {
		switch b {
		case mark:
			plain, inFraction = append(plain, '.'), true
		case '.', ',', '_':
			rest := number[i+1:]
			if i == 0 || inFraction || len(rest) < 3 || !allDigits(rest[:3]) || len(rest) > 3 && allDigits(rest[3:4]) {
				return nil, false
			}
		default:
			plain = append(plain, b)
		}
	}
	return plain, true
}

func allDigits(text []byte) bool {
	for _, b := range text {
		if b < '0' || b > '9' {
			return false
		}
	}
	return true
}

// absent reports whether a cell says that it has no value.
func absent(cell []byte) bool {
	return len(cell) == 0 || len(cell) <= 3 && (bytes.EqualFold(cell, []byte("NA")) || bytes.EqualFold(cell, []byte("N/A")))
}

func isNumber(cell []byte) bool {
	_, err := new(numbers).parse(cell, false)
	return err == nil
}
