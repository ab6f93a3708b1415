package netsync

import (
	"fmt"
	"reflect"
	"time"
)

// Guesser is an input that says how it is guessed. When a player's input for a tick has not come, a server's
// [Inputs], a [Prediction] and a [Rollback] all run the Guess of the latest input that has. Keep what is
// held, and clear what lasts for one tick:
//
//	func (last Input) Guess() Input { last.Jump = false; return last }
//
// The method is optional. Without it the latest input is repeated, unless that input starts a press: a field has
// just left zero, or an unsigned one has gained a bit. A press may be for one tick, so the input before it is repeated.
type Guesser[T any] interface {
	Guess() T
}

// guessRule is how inputs of one type are guessed. The zero value is the default rule.
type guessRule[T any] struct {
	method func(T) T
}

// guessRuleFor finds T's Guess method. A call through [Guesser] would move each input to the heap, so the rule
// keeps the method as a function. A Guess of another shape would never be called, so it is an error.
func guessRuleFor[T any]() (guessRule[T], error) {
	t := reflect.TypeFor[T]()
	if method, ok := t.MethodByName("Guess"); ok && t.Kind() != reflect.Interface {
		if guess, ok := method.Func.Interface().(func(T) T); ok {
			return guessRule[T]{guess}, nil
		}
	} else if _, onPointer := reflect.PointerTo(t).MethodByName("Guess"); !ok && !onPointer {
		return guessRule[T]{}, nil
	}
	return guessRule[T]{}, fmt.Errorf("netsync: %[1]v has a Guess method of the wrong shape; want func (%[1]v) Guess() %[1]v, on a concrete type", t)
}

// after returns the guess for the ticks that follow the input last. The argument before is the input of the tick before
// that, or last again if there is none. The game's Guess method may run, so the caller must hold no lock.
//
// The default rule never mixes the fields of two inputs, since the mix might be an input that no player can give.
func (r guessRule[T]) after(before, last T) T {
	if r.method != nil {
		return r.method(last)
	}
	older, newer := reflect.ValueOf(&before).Elem(), reflect.ValueOf(&last).Elem()
	switch {
	case !startsPress(older, newer, true):
		return last
	case !startsPress(newer, older, false):
		return before
	}
	var idle T // each has a press that the other lacks
	return idle
}

// startsPress reports whether some part is zero in from and not in to. With bits, an unsigned number
// counts as a set of buttons too.
func startsPress(from, to reflect.Value, bits bool) bool {
	switch {
	case from.Kind() == reflect.Struct:
		for i := range from.NumField() {
			if startsPress(from.Field(i), to.Field(i), bits) {
				return true
			}
		}
		return false
	case from.Kind() == reflect.Array || from.Kind() == reflect.Slice:
		for i := range min(from.Len(), to.Len()) {
			if startsPress(from.Index(i), to.Index(i), bits) {
				return true
			}
		}
		return to.Len() > from.Len()
	case bits && from.CanUint():
		return from.Uint() != to.Uint() && from.Uint()&^to.Uint() == 0
	}
	return from.IsZero() && !to.IsZero()
}

// holdByDefault stands for a number of ticks that [defaultHold] gives.
const holdByDefault = -1

// defaultHold returns for how many ticks a guess is used: a second's worth. A server's queue learns the length of a tick
// from its player, who may lie, so the result is bounded.
func defaultHold(interval time.Duration) int64 {
	const unknown, most = 30, 1000
	if interval <= 0 {
		return unknown
	}
	return min(max(int64(time.Second/interval), 1), most)
}
