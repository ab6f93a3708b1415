package capture

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/quirk"
)

// Row is what a recording holds of one frame. Its fields mean what those of
// [takt.Frame] do.
type Row struct {
	Index        int64
	Stamp, Delta time.Duration
	TickCount    int
	DroppedTicks int64

	TickRate, FrameRate   takt.Rate
	Scale                 float64
	Paused, Forced, Reset bool

	runningSlowly, skipDraw, forcedOne bool
	pacing                             takt.Pacing
	gap                                quirk.Gap
	limited                            bool
	limit                              int64 // set only if limited

	// Timing is how the frame really went.
	Timing takt.Timing
}

func (r *Row) set(f *takt.Frame, t *takt.Timing) {
	r.Index, r.Stamp, r.Delta, r.TickCount, r.DroppedTicks = f.Index, f.Stamp, f.Delta, f.TickCount, f.DroppedTicks
	r.TickRate, r.FrameRate, r.Scale = f.TickRate, f.FrameRate, f.Scale
	r.Paused, r.Forced, r.Reset = f.Paused, f.Forced, f.Reset
	facts := quirk.OfFrame(&f.Quirks)
	r.runningSlowly, r.skipDraw, r.forcedOne = f.RunningSlowly, f.SkipDraw, facts.ForcedOne
	r.pacing = takt.Pacing(facts.Pacing)
	r.gap = quirk.Gap{Skipped: facts.Skipped, Waited: facts.Waited, Draining: facts.Draining}
	if r.limited, r.limit = f.Limited, 0; f.Limited {
		r.limit = f.LastTick + f.OwedTicks + f.DroppedTicks
	}
	r.Timing = *t
}

func (r *Row) flags() [8]*bool {
	return [...]*bool{&r.Timing.Drawn, &r.Paused, &r.Forced, &r.Reset, &r.runningSlowly, &r.skipDraw, &r.forcedOne, &r.gap.Draining}
}

// timings gives the columns after the flags, in order.
func (r *Row) timings() [9]*time.Duration {
	t := &r.Timing
	return [...]*time.Duration{&t.Ready, &t.Deadline, &t.Start, &t.End, &t.Interval, &t.Update, &t.Draw, &t.Present, &t.Spin}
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

// codec turns rows into lines and back.
type codec struct {
	layout
	tickRate, frameRate rateText
}

func (c *codec) encode(line []byte, r *Row) []byte {
	for _, n := range [...]int64{r.Index, int64(r.Stamp), int64(r.Delta), int64(r.TickCount), r.DroppedTicks} {
		line = append(strconv.AppendInt(line, n, 10), ',')
	}
	line = append(append(line, c.tickRate.spell(r.TickRate)...), ',')
	line = append(append(line, c.frameRate.spell(r.FrameRate)...), ',')
	line = append(strconv.AppendFloat(line, r.Scale, 'g', -1, 64), ',')
	for i, flag := range r.flags() {
		if *flag {
			line = append(line, c.flags[i])
		}
	}
	for _, d := range r.timings() {
		line = strconv.AppendInt(append(line, ','), int64(*d), 10)
	}
	for _, d := range [...]time.Duration{r.gap.Skipped, r.gap.Waited} {
		line = strconv.AppendInt(append(line, ','), int64(d), 10)
	}
	if line = append(append(append(line, ','), r.pacing.String()...), ','); r.limited {
		line = strconv.AppendInt(line, r.limit, 10)
	}
	return append(line, '\n')
}

func (c *codec) decode(line []byte, r *Row) error {
	if got, want := bytes.Count(line, []byte(","))+1, strings.Count(c.columns, ",")+1; got != want {
		return fmt.Errorf("the row has %d cells; want %d", got, want)
	}
	in := cells{rest: line, names: c.columns}
	*r = Row{
		Index:        in.integer(1, math.MaxInt64),
		Stamp:        time.Duration(in.integer(math.MinInt64, math.MaxInt64)),
		Delta:        time.Duration(in.integer(0, math.MaxInt64)),
		TickCount:    int(in.integer(0, math.MaxInt32)),
		DroppedTicks: in.integer(0, math.MaxInt64),
		TickRate:     in.rate(&c.tickRate),
		FrameRate:    in.rate(&c.frameRate),
		Scale:        in.scale(),
	}
	flags := r.flags()
	for _, letter := range in.next() {
		if i := strings.IndexByte(c.flags, letter); i >= 0 {
			*flags[i] = true
		} else {
			in.reject("letters of " + c.flags)
		}
	}
	// A clock that goes back can make any of these negative.
	for _, d := range r.timings() {
		*d = time.Duration(in.integer(math.MinInt64, math.MaxInt64))
	}
	if c.columns != version1Columns {
		r.gap.Skipped, r.gap.Waited = time.Duration(in.integer(0, int64(r.Delta))), time.Duration(in.integer(0, int64(r.Delta)))
		if r.pacing.UnmarshalText(in.next()) != nil {
			in.reject("a pacing such as capped")
		}
		if r.limited = !in.skipEmpty(); r.limited {
			r.limit = in.integer(0, math.MaxInt64)
		}
	}
	return in.err
}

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
