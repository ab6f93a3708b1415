package framelog

import (
	"bytes"
	"errors"
	"strconv"
)

// commas finds a list whose commas may well not be part of its numbers.
type commas struct {
	doubted, firstDoubted int // the rows such as 1,050, and the line of the first
	counting, count       int // the rows whose parts before a comma count up, and the last such part
}

func (c *commas) add(line int, cell []byte) {
	before, _, found := bytes.Cut(cell, []byte(","))
	if !found {
		return
	}
	if c.doubted == 0 {
		c.firstDoubted = line
	}
	c.doubted++
	if number, err := strconv.Atoi(string(before)); err == nil && (c.counting == 0 || number == c.count+1) {
		c.counting, c.count = c.counting+1, number
	}
}

func (c *commas) check(t *table) error {
	switch rows := t.drafts[0].values.len(); {
	case t.format == List && !t.numbers.proven && c.doubted > 0 && 2*c.doubted < rows:
		return lineError(t.in.name, c.firstDoubted, errors.New(
			"the frame time is ambiguous: among whole numbers, its comma may mark decimals or thousands; write it with a point or with neither"))
	case t.separator == wholeLine && c.counting == rows && rows >= 4:
		return t.in.fail(errors.New("the list is ambiguous: the part before each comma counts up like a frame number; add a header such as Frame,FrameTime"))
	}
	return nil
}
