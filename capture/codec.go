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
	"github.com/takt/takt/internal/measure"
)

// version is the one that is written.
const version = 4

// layout is what differs between the rows of one version and another.
type layout struct {
	version int
	columns string
	flags   string // the letters that its rows can have
}

const (
	firstColumns = "frame,stamp,delta,ticks,dropped,tick_rate,frame_rate,scale,flags,ready,deadline,start,end,interval,update,draw,present,spin"
	notesColumns = ",zones,stack,inputs,checksums"
)

var layouts = [...]layout{
	1: {1, firstColumns, "dpfrsko"},
	2: {2, firstColumns + ",skipped,waited,pacing,limit,cause,state" + notesColumns, "dpfrskowxizh"},
	3: {3, firstColumns + ",last_tick,pacing,cause,state" + notesColumns + ",shown", "dpfrskoxizhlnctebj"},
	4: {4, firstColumns + ",last_tick,pacing,cause,target,state" + notesColumns + ",shown", "dpfrskoxizhlnctebju"},
}

// codec turns the records of one file into lines, or its lines into records. Each row depends on the one before, so they must come in order.
type codec struct {
	layout
	cells               int
	pacing              takt.Pacing // the config's, for which an empty cell stands
	tickRate, frameRate rateText

	previous takt.Frame
	begins   bool     // the latest row's state does not count on the row before
	old      oldCells // of the latest row, before version 3
}

func newCodec(version int, cfg *takt.Config) codec {
	return codec{layout: layouts[version], cells: strings.Count(layouts[version].columns, ",") + 1, pacing: cfg.Pacing}
}

// flagLetters name what flagsOf returns, in order.
const flagLetters = "dpfrskoxizhlnctebwju"

func (c *codec) flagsOf(r *record) [len(flagLetters)]*bool {
	f := &r.frame
	return [...]*bool{
		&r.timing.Drawn, &f.Paused, &f.Forced, &f.Reset, &f.RunningSlowly, &f.SkipDraw, &f.Destiny.ForcedOne,
		&r.panicked, &r.inputLost, &r.stackSkipped, &f.Frozen,
		&f.Limited, &f.SkipInput, &f.Destiny.FixedClock, &r.timed, &f.Early, &c.begins, &c.old.draining, &r.slept, &f.Unfocused,
	}
}

// setFlags reports false if the cell has a letter that is not allowed.
func (c *codec) setFlags(r *record, cell []byte, allowed string) bool {
	flags := c.flagsOf(r)
	for _, letter := range cell {
		if strings.IndexByte(allowed, letter) < 0 {
			return false
		}
		*flags[strings.IndexByte(flagLetters, letter)] = true
	}
	return true
}

// timingsOf gives the columns after the flags, in order.
func timingsOf(t *takt.Timing) [9]*time.Duration {
	return [...]*time.Duration{&t.Ready, &t.Deadline, &t.Start, &t.End, &t.Interval, &t.Update, &t.Draw, &t.Present, &t.Spin}
}

// encode adds a row up to its notes. The caller adds those, and then calls endRow.
func (c *codec) encode(line []byte, r *record) []byte {
	f := &r.frame
	c.begins = c.previous.Index == 0 || f.Index != c.previous.Index+1
	r.slept = !c.begins && r.broken == nil && f.LastTick-int64(f.TickCount) > c.previous.LastTick
	for _, n := range [...]int64{f.Index, int64(f.Stamp), int64(f.Delta), int64(f.TickCount), f.DroppedTicks} {
		line = append(strconv.AppendInt(line, n, 10), ',')
	}
	line = append(append(line, c.tickRate.spell(f.TickRate)...), ',')
	line = append(append(line, c.frameRate.spell(f.FrameRate)...), ',')
	line = append(strconv.AppendFloat(line, f.Scale, 'g', -1, 64), ',')
	for i, flag := range c.flagsOf(r) {
		if *flag {
			line = append(line, flagLetters[i])
		}
	}
	for _, d := range timingsOf(&r.timing) {
		line = strconv.AppendInt(append(line, ','), int64(*d), 10)
	}
	line = append(strconv.AppendInt(append(line, ','), f.LastTick, 10), ',')
	if pacing := f.Pacing; pacing != c.pacing {
		line = append(line, pacing.String()...)
	}
	line = append(append(append(line, ','), r.cause...), ',')
	if r.target != 0 {
		line = strconv.AppendInt(line, int64(r.target), 10)
	}
	line = appendState(append(line, ','), r, c.frameBefore())
	c.previous = *f
	return append(line, ',')
}

// frameBefore returns the frame that the latest row's state counts on.
func (c *codec) frameBefore() *takt.Frame {
	if c.begins {
		c.previous = takt.Frame{}
	}
	return &c.previous
}

// endRow finishes a row whose notes have so many bytes. A row with no notes gets empty cells for them.
func endRow(line []byte, notes int) []byte {
	if notes == 0 {
		line = append(line, ",,,,"...)
	}
	return append(line, '\n')
}

func (c *codec) decode(line []byte, r *record, notes *tickNotes) error {
	if got := bytes.Count(line, []byte(",")) + 1; got != c.cells {
		return fmt.Errorf("the row has %d cells; want %d", got, c.cells)
	}
	in := cells{rest: line, names: c.columns}
	c.begins, c.old = false, oldCells{}
	*r = record{frame: takt.Frame{
		Index:        in.integer(1, math.MaxInt64),
		Stamp:        time.Duration(in.integer(math.MinInt64, math.MaxInt64)),
		Delta:        time.Duration(in.integer(0, math.MaxInt64)),
		TickCount:    int(in.integer(0, math.MaxInt32)),
		DroppedTicks: in.integer(0, math.MaxInt64),
		TickRate:     in.rate(&c.tickRate),
		FrameRate:    in.rate(&c.frameRate),
		Scale:        in.scale(),
	}}
	r.frame.Pacing = c.pacing
	if !c.setFlags(r, in.next(), c.flags) {
		in.reject("letters of " + c.flags)
	}
	// A clock that goes back can make any of these negative.
	for _, d := range timingsOf(&r.timing) {
		*d = time.Duration(in.integer(math.MinInt64, math.MaxInt64))
	}
	switch c.version {
	case 1:
		return in.err
	case 2:
		c.decodeVersion2(&in, r)
	default:
		c.decodeWholeFrame(&in, r)
	}
	notes.read(&in, r, c.version)
	return in.err
}

func (c *codec) decodeWholeFrame(in *cells, r *record) {
	r.frame.LastTick = in.integer(int64(r.frame.TickCount), math.MaxInt64)
	if !in.skipEmpty() {
		in.pacing(r)
	}
	r.cause = in.cause()
	if c.version >= 4 && !in.skipEmpty() {
		r.target = time.Duration(in.integer(1, math.MaxInt64))
	}
	in.state(r, c.frameBefore())
	c.previous = r.frame
}

func (c *cells) pacing(r *record) {
	var pacing takt.Pacing
	if pacing.UnmarshalText(c.next()) != nil {
		c.reject("a pacing such as capped")
	}
	r.frame.Pacing = pacing
}

func (c *cells) cause() string {
	if c.skipEmpty() {
		return ""
	}
	i := slices.Index(measure.CauseNames[:], string(c.next()))
	if i < 0 {
		c.reject("a cause such as update")
		return ""
	}
	return measure.CauseNames[i]
}
