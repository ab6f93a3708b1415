package capture

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/headroom"
	"github.com/takt/takt/internal/quirk"
)

// state is the part of a frame that a stepper works out from all the frames before. A
// recording that starts in the middle of a game lacks those, so each of its rows has this.
type state struct {
	lastTick, owed                           int64
	gameTime, gameDelta, uiTime, smoothDelta time.Duration
	alpha                                    float64
	exact                                    quirk.Exact
	demand                                   headroom.Demand
	accumulated                              uint8
	skipInput, fixedClock, timed, early      bool
}

const stateFlags = "ncte"

func (s *state) set(f *takt.Frame) {
	facts := quirk.OfFrame(&f.Quirks)
	*s = state{
		lastTick: f.LastTick, owed: f.OwedTicks, gameTime: f.GameTime, gameDelta: f.GameDelta, uiTime: f.UITime, smoothDelta: f.SmoothDelta,
		alpha: f.Alpha, exact: facts.Exact, demand: facts.Demand, accumulated: facts.Accumulated,
		skipInput: f.SkipInput, fixedClock: facts.FixedClock, timed: facts.Timed, early: facts.Early,
	}
}

// frame puts together the frame of a row that has its state.
func (r *Row) frame() takt.Frame {
	s := &r.state
	f := takt.Frame{
		Index: r.Index, Stamp: r.Stamp, Delta: r.Delta, SmoothDelta: s.smoothDelta, UITime: s.uiTime, GameTime: s.gameTime, GameDelta: s.gameDelta,
		TickCount: r.TickCount, LastTick: s.lastTick, OwedTicks: s.owed, DroppedTicks: r.DroppedTicks, Alpha: s.alpha,
		TickRate: r.TickRate, FrameRate: r.FrameRate, Scale: r.Scale, Paused: r.Paused, Forced: r.Forced, Reset: r.Reset, Limited: r.limited, Frozen: r.frozen,
		RunningSlowly: r.runningSlowly, SkipDraw: r.skipDraw, SkipInput: s.skipInput,
	}
	*quirk.OfFrame(&f.Quirks) = quirk.Frame{
		Skipped: r.gap.Skipped, Waited: r.gap.Waited, Draining: r.gap.Draining, Pacing: uint8(r.Pacing), ForcedOne: r.forcedOne,
		Exact: s.exact, Demand: s.demand, Accumulated: s.accumulated, FixedClock: s.fixedClock, Timed: s.timed, Early: s.early,
	}
	return f
}

func (s *state) flags() [4]*bool { return [...]*bool{&s.skipInput, &s.fixedClock, &s.timed, &s.early} }

func (s *state) numbers() [8]*int64 {
	return [...]*int64{
		&s.lastTick, &s.owed, (*int64)(&s.gameTime), (*int64)(&s.gameDelta), (*int64)(&s.uiTime), (*int64)(&s.smoothDelta),
		&s.exact.Part, &s.exact.RoundedUp,
	}
}

func (s *state) encode(cell []byte) []byte {
	for _, n := range s.numbers() {
		cell = append(strconv.AppendInt(cell, *n, 10), ' ')
	}
	cell = append(strconv.AppendFloat(cell, s.alpha, 'g', -1, 64), ' ')
	cell = append(strconv.AppendInt(cell, int64(s.demand), 10), ' ')
	flags := s.flags()
	return appendFlags(append(strconv.AppendInt(cell, int64(s.accumulated), 10), ':'), stateFlags, flags[:])
}

func (s *state) decode(cell []byte) bool {
	numbers, letters, ok := bytes.Cut(cell, []byte(":"))
	fields, flags := bytes.Fields(numbers), s.flags()
	if !ok || len(fields) != len(s.numbers())+3 || !setFlags(letters, stateFlags, flags[:]) {
		return false
	}
	for i, n := range s.numbers() {
		var err error
		*n, err = strconv.ParseInt(string(fields[i]), 10, 64)
		if err != nil || *n < 0 {
			return false
		}
	}
	fields = fields[len(s.numbers()):]
	alpha, alphaErr := strconv.ParseFloat(string(fields[0]), 64)
	demand, demandErr := strconv.ParseUint(string(fields[1]), 10, 2)
	accumulated, err := strconv.ParseUint(string(fields[2]), 10, 8)
	s.alpha, s.demand, s.accumulated = alpha, headroom.Demand(demand), uint8(accumulated)
	return alphaErr == nil && demandErr == nil && err == nil && alpha >= 0 && alpha < 1 && !math.Signbit(alpha)
}

// checkFollows stands in for the stepper's check of each row.
func (r *Row) checkFollows(previous *takt.Frame) error {
	s := &r.state
	switch {
	case !r.hasState:
		return fmt.Errorf("frame %d has no state, which a recording that starts in the middle of a game needs", r.Index)
	case s.lastTick < int64(r.TickCount) || s.timed && r.Scale < 1e-9:
		return fmt.Errorf("the state of frame %d does not fit its row", r.Index)
	case previous.Index > 0 && (s.lastTick-int64(r.TickCount) != previous.LastTick || s.uiTime-r.Delta != previous.UITime):
		return fmt.Errorf("the ticks or the delta of frame %d do not follow from the frame before", r.Index)
	}
	return nil
}
