package netsync

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/takt/takt"
)

// timeline keeps a game's latest ticks, each with its input and the state after it, and runs them
// again when one turns out different. A [Prediction] and a [Rollback] each have one.
type timeline[S, I any] struct {
	step      func(*S, takt.Tick, I)
	copyState func(to, from *S)
	played    []playedTick[S, I] // by Index
	newest    int64
	frame     int64 // the Index of the latest
}

type playedTick[S, I any] struct {
	tick  takt.Tick
	input I
	after S
}

func newTimeline[S, I any](length int, step func(*S, takt.Tick, I), copyState func(to, from *S)) (timeline[S, I], error) {
	if copyState == nil {
		state := reflect.TypeFor[S]()
		if part, shares := sharedPart(state, state.String()); shares {
			return timeline[S, I]{}, fmt.Errorf("netsync: Copy is nil, and assignment would share %s; want a function that copies the state", part)
		}
		copyState = func(to, from *S) { *to = *from }
	}
	return timeline[S, I]{step: step, copyState: copyState, played: make([]playedTick[S, I], length)}, nil
}

func required(field string, given bool) error {
	if !given {
		return fmt.Errorf("netsync: %s is nil; want a function", field)
	}
	return nil
}

// accept returns an error for a frame whose ticks could not be kept.
func (t *timeline[S, I]) accept(f *takt.Frame) error {
	switch {
	case f.TickSource == takt.EveryFrame && !f.Destiny.FixedClock && !f.Forced && f.TickCount > 0:
		return errors.New("netsync: the game's Policy is Variable; want one with a fixed step")
	case f.Index == t.frame && f.Index > 0:
		return fmt.Errorf("netsync: frame %d has come twice; want Advance called once for each", f.Index)
	}
	t.frame = f.Index
	return nil
}

// sharedPart names a part of a value that its copies would have in common.
func sharedPart(t reflect.Type, name string) (string, bool) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Chan, reflect.UnsafePointer:
		return fmt.Sprintf("%s, of type %v", name, t), true
	case reflect.Array:
		return sharedPart(t.Elem(), name+"[i]")
	case reflect.Struct:
		for field := range t.Fields() {
			if part, shares := sharedPart(field.Type, name+"."+field.Name); shares {
				return part, true
			}
		}
	default:
	}
	return "", false
}

func (t *timeline[S, I]) at(index int64) *playedTick[S, I] {
	return &t.played[uint64(index)%uint64(len(t.played))]
}

// oldest returns the first tick that is still kept.
func (t *timeline[S, I]) oldest() int64 { return max(t.newest-int64(len(t.played))+1, 0) }

// play runs the tick after the newest, whose input has been set.
func (t *timeline[S, I]) play(tick takt.Tick) {
	t.at(tick.Index).tick, t.newest = tick, tick.Index
	t.playAfter(tick.Index - 1)
}

// playAfter works out every state after that of a tick.
func (t *timeline[S, I]) playAfter(index int64) {
	before := t.at(index)
	for ; index < t.newest; index++ {
		next := t.at(index + 1)
		t.copyState(&next.after, &before.after)
		t.step(&next.after, next.tick, next.input)
		before = next
	}
}

// lastTwo returns the states before and after the newest tick.
func (t *timeline[S, I]) lastTwo() (previous, latest *S) {
	return &t.at(max(t.newest-1, 0)).after, &t.at(t.newest).after
}
