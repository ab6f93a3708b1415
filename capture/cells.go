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
	c.cell, c.rest, _ = bytes.Cut(c.rest, []byte(","))
	c.taken++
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

func (c *cells) integer(least, most int64) int64 {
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
	scale, err := strconv.ParseFloat(string(c.next()), 64)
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
