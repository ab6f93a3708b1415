package capture

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/takt/takt"
)

// This file reads the rows of versions 1 and 2. Those rows have each frame's stamp, controls and tick count, and
// legacy_clocks.go adds up the rest. Only a recording of version 2 that starts after frame 1 has a state in its rows.
//
// Version 1 has no column after spin, and only the flags dpfrsko. Version 2 adds the flags xizh, and w for a backlog
// limit kept wide for ticks already owed. It has no shown, and between spin and zones it has:
//
//	skipped  as K in state.go
//	waited   the part of the delta that the loop chose to wait, if that widened the backlog limit
//	pacing   never empty
//	limit    the tick limit, if it held back a tick
//	cause    as in version 3
//	state    LastTick, O, G, D, U, S, P, R, Alpha, M and C in full, in decimal with spaces between; a colon; any of ncte

// oldCells are the cells of an old row that have no place in a frame.
type oldCells struct {
	waited   time.Duration
	draining bool
	limit    int64 // set only if the frame is Limited
	hasState bool
}

const version2StateFlags = "ncte"

func (c *codec) decodeVersion2(in *cells, r *record) {
	f := &r.frame
	f.Skipped = time.Duration(in.integer(0, math.MaxInt64))
	c.old.waited = time.Duration(in.integer(0, int64(f.Delta)))
	in.pacing(r)
	f.Limited = !in.skipEmpty()
	if f.Limited {
		c.old.limit = in.integer(0, math.MaxInt64)
	}
	r.cause = in.cause()
	c.old.hasState = !in.skipEmpty()
	if c.old.hasState && !c.readVersion2State(in.next(), r) {
		in.reject("11 numbers, a colon and letters of " + version2StateFlags)
	}
}

func (c *codec) readVersion2State(cell []byte, r *record) bool {
	f := &r.frame
	whole := []*int64{
		&f.LastTick, &f.OwedTicks, (*int64)(&f.GameTime), (*int64)(&f.GameDelta), (*int64)(&f.UITime), (*int64)(&f.SmoothDelta),
		&f.Remainders.NextTick, &f.Remainders.GameTime,
	}
	numbers, letters, ok := bytes.Cut(cell, []byte(":"))
	fields := bytes.Fields(numbers)
	if !ok || len(fields) != len(whole)+3 || !c.setFlags(r, letters, version2StateFlags) {
		return false
	}
	for i, number := range whole {
		value, err := strconv.ParseUint(string(fields[i]), 10, 63)
		if err != nil {
			return false
		}
		*number = int64(value)
	}
	fields = fields[len(whole):]
	shown, alphaErr := strconv.ParseFloat(string(fields[0]), 64)
	kind, demandErr := strconv.ParseUint(string(fields[1]), 10, 2)
	count, err := strconv.ParseUint(string(fields[2]), 10, 8)
	f.Alpha, f.TickSource, f.Destiny.Accumulated = shown, takt.TickSource(kind), uint8(count)
	return errors.Join(alphaErr, demandErr, err) == nil && shown >= 0 && shown < 1 && !math.Signbit(shown)
}
