package capture

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/takt/takt"
)

// cells reads a line from left to right, and keeps its first fault.
type cells struct {
	rest, cell []byte
	names      string
	taken      int
	err        error
}

func (c *cells) next() []byte {
	if len(c.rest) > 0 && c.rest[0] == ',' { // most cells at the end of a row are empty
		return c.take(0)
	}
	return c.take(bytes.IndexByte(c.rest, ','))
}

// take takes the cell that ends at a comma, or all the rest if that is -1.
func (c *cells) take(comma int) []byte {
	c.taken++
	if comma < 0 {
		c.cell, c.rest = c.rest, nil
	} else {
		c.cell, c.rest = c.rest[:comma], c.rest[comma+1:]
	}
	return c.cell
}

// skipEmpty takes the next cell if it is empty.
func (c *cells) skipEmpty() bool {
	empty := len(c.rest) == 0 || c.rest[0] == ','
	if empty {
		c.next()
	}
	return empty
}

func (c *cells) reject(want string) {
	if c.err == nil {
		c.err = fmt.Errorf("%s is %.40q; want %s", strings.Split(c.names, ",")[c.taken-1], c.cell, want)
	}
}

// integer reads a plain number as it looks for the comma, since a day's recording has 80 million of them. It leaves any other cell to strconv.
func (c *cells) integer(least, most int64) int64 {
	const safeDigits = 18
	var n int64
	for i, digit := range c.rest[:min(len(c.rest), safeDigits+1)] {
		if digit == ',' && i > 0 && n >= least && n <= most {
			c.take(i)
			return n
		} else if digit < '0' || digit > '9' {
			break
		}
		n = 10*n + int64(digit-'0')
	}
	n, err := strconv.ParseInt(string(c.next()), 10, 64)
	if err != nil || n < least || n > most {
		c.reject(fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return n
}

func (c *cells) rate(known *rateText) takt.Rate {
	rate, ok := known.parse(c.next())
	if !ok {
		c.reject("a rate such as 60Hz")
	}
	return rate
}

func (c *cells) scale() float64 {
	if string(c.next()) == "1" {
		return 1
	}
	scale, err := strconv.ParseFloat(string(c.cell), 64)
	if err != nil || !(scale >= 0 && scale <= math.MaxFloat64) {
		c.reject("a number, 0 or more")
	}
	return scale
}

// rateText remembers the spelling of a rate, which seldom changes between rows.
type rateText struct {
	rate takt.Rate
	text string
}

func (c *rateText) spell(rate takt.Rate) string {
	if rate != c.rate || c.text == "" {
		c.rate, c.text = rate, rate.String()
	}
	return c.text
}

func (c *rateText) parse(text []byte) (takt.Rate, bool) {
	if string(text) != c.text || c.text == "" {
		rate, err := takt.ParseRate(string(text))
		if err != nil {
			return rate, false
		}
		c.rate, c.text = rate, string(text)
	}
	return c.rate, true
}
