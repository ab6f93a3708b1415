package capture

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/probe"
	"github.com/takt/takt/internal/quirk"
	"github.com/takt/takt/internal/verdict"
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
	// Pacing is the one in force.
	Pacing takt.Pacing

	runningSlowly, skipDraw, forcedOne bool
	gap                                quirk.Gap
	limited                            bool
	limit                              int64 // set only if limited

	panicked, inputLost, stackSkipped, frozen bool
	hasState                                  bool
	state                                     state

	// Cause is why the frame was late, as a stats.Cause is spelt, or empty if it was on time.
	// It is always empty in version 1.
	Cause string
	// Timing is how the frame really went.
	Timing takt.Timing
}

func (r *Row) set(f *takt.Frame, t *takt.Timing) {
	r.Index, r.Stamp, r.Delta, r.TickCount, r.DroppedTicks = f.Index, f.Stamp, f.Delta, f.TickCount, f.DroppedTicks
	r.TickRate, r.FrameRate, r.Scale = f.TickRate, f.FrameRate, f.Scale
	r.Paused, r.Forced, r.Reset = f.Paused, f.Forced, f.Reset
	facts := quirk.OfFrame(&f.Quirks)
	r.runningSlowly, r.skipDraw, r.forcedOne = f.RunningSlowly, f.SkipDraw, facts.ForcedOne
	r.Pacing = takt.Pacing(facts.Pacing)
	r.gap = quirk.Gap{Skipped: facts.Skipped, Waited: facts.Waited, Draining: facts.Draining}
	r.limited, r.limit = f.Limited, 0
	if f.Limited {
		r.limit = f.LastTick + f.OwedTicks + f.DroppedTicks
	}
	r.frozen = f.Frozen
	r.state.set(f)
	r.Timing = *t
	r.Timing.Quirks = probe.Sealed{} // the notes have those
}

func (r *Row) flags() [12]*bool {
	return [...]*bool{
		&r.Timing.Drawn, &r.Paused, &r.Forced, &r.Reset, &r.runningSlowly, &r.skipDraw, &r.forcedOne,
		&r.gap.Draining, &r.panicked, &r.inputLost, &r.stackSkipped, &r.frozen,
	}
}

func appendFlags(cell []byte, letters string, flags []*bool) []byte {
	for i, flag := range flags {
		if *flag {
			cell = append(cell, letters[i])
		}
	}
	return cell
}

func setFlags(cell []byte, letters string, flags []*bool) bool {
	for _, letter := range cell {
		i := strings.IndexByte(letters, letter)
		if i < 0 {
			return false
		}
		*flags[i] = true
	}
	return true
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

// encode adds a row up to its notes. The caller adds those, and then calls endRow.
func (c *codec) encode(line []byte, r *Row) []byte {
	for _, n := range [...]int64{r.Index, int64(r.Stamp), int64(r.Delta), int64(r.TickCount), r.DroppedTicks} {
		line = append(strconv.AppendInt(line, n, 10), ',')
	}
	line = append(append(line, c.tickRate.spell(r.TickRate)...), ',')
	line = append(append(line, c.frameRate.spell(r.FrameRate)...), ',')
	line = append(strconv.AppendFloat(line, r.Scale, 'g', -1, 64), ',')
	flags := r.flags()
	line = appendFlags(line, c.flags, flags[:])
	for _, d := range r.timings() {
		line = strconv.AppendInt(append(line, ','), int64(*d), 10)
	}
	for _, d := range [...]time.Duration{r.gap.Skipped, r.gap.Waited} {
		line = strconv.AppendInt(append(line, ','), int64(d), 10)
	}
	line = append(append(append(line, ','), r.Pacing.String()...), ',')
	if r.limited {
		line = strconv.AppendInt(line, r.limit, 10)
	}
	line = append(append(append(line, ','), r.Cause...), ',')
	if r.hasState {
		line = r.state.encode(line)
	}
	return append(line, ',')
}

// endRow takes the length of the row's notes.
func endRow(line []byte, notes int) []byte {
	if notes == 0 {
		line = append(line, ",,,"...)
	}
	return append(line, '\n')
}

func (c *codec) decode(line []byte, r *Row, notes *tickNotes) error {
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
	if flags := r.flags(); !setFlags(in.next(), c.flags, flags[:]) {
		in.reject("letters of " + c.flags)
	}
	// A clock that goes back can make any of these negative.
	for _, d := range r.timings() {
		*d = time.Duration(in.integer(math.MinInt64, math.MaxInt64))
	}
	if c.columns != version1Columns {
		r.decodeVersion2(&in)
		notes.read(&in, r)
	}
	return in.err
}

func (r *Row) decodeVersion2(in *cells) {
	r.gap.Skipped, r.gap.Waited = time.Duration(in.integer(0, math.MaxInt64)), time.Duration(in.integer(0, int64(r.Delta)))
	if r.Pacing.UnmarshalText(in.next()) != nil {
		in.reject("a pacing such as capped")
	}
	r.limited = !in.skipEmpty()
	if r.limited {
		r.limit = in.integer(0, math.MaxInt64)
	}
	if !in.skipEmpty() {
		if i := slices.Index(verdict.Names[:], string(in.next())); i >= 0 {
			r.Cause = verdict.Names[i]
		} else {
			in.reject("a cause such as update")
		}
	}
	r.hasState = !in.skipEmpty()
	if r.hasState && !r.state.decode(in.next()) {
		in.reject("11 numbers, a colon and letters of " + stateFlags)
	}
}
