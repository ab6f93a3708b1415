package history

import (
	"iter"

	"github.com/takt/takt"
)

// Teleports keeps an object from being drawn, or shot, on the way to a place that it reached at once,
// as by a respawn or a portal. Embed it in the object, and send it with the object's position.
//
// A flag that is set for one tick would be lost with its snapshot, and a count would start again when a
// respawn resets the object. So each state carries the tick of the latest teleport, and two states
// that disagree about that tick are never blended.
//
// [Blend], [BlendMap] and [BlendSlice] apply that rule to each object of a world. A [Buffer]
// applies it to a whole state, if the state is a struct that embeds Teleports.
type Teleports struct {
	// LastTeleport is the tick's Index. It is only compared, so a packet may carry just its low bits.
	LastTeleport int64
}

// Teleport notes that the object was put in a new place in this tick.
func (t *Teleports) Teleport(tick takt.Tick) { t.LastTeleport = tick.Index }

func (t Teleports) teleports() Teleports { return t }

type teleporter interface{ teleports() Teleports }

// Object is a part of a state that moves, such as a player. It embeds [Teleports].
type Object[T any] interface {
	teleporter
	// Lerp returns the object a fraction of the way to a later state of itself.
	Lerp(to T, fraction float64) T
}

// Blend returns an object a fraction of the way from one state to the next.
// An object that teleported between them stays where it was until the later state's tick.
func Blend[T Object[T]](from, to T, fraction float64) T {
	switch {
	case !teleported(from, to):
		return from.Lerp(to, fraction)
	case fraction < 1:
		return from
	}
	return to
}

// BlendMap is [Blend] for each object in from. An object that is not in to stays where it was,
// so objects appear and vanish at the later state's tick.
func BlendMap[K comparable, T Object[T]](from, to map[K]T, fraction float64) iter.Seq2[K, T] {
	return func(yield func(K, T) bool) {
		for key, object := range from {
			if later, stays := to[key]; stays {
				object = Blend(object, later, fraction)
			}
			if !yield(key, object) {
				return
			}
		}
	}
}

// BlendSlice is [BlendMap] for objects that keep their index, such as numbered players.
func BlendSlice[T Object[T]](from, to []T, fraction float64) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i, object := range from {
			if i < len(to) {
				object = Blend(object, to[i], fraction)
			}
			if !yield(i, object) {
				return
			}
		}
	}
}

func teleported[T teleporter](from, to T) bool { return from.teleports() != to.teleports() }

// wholeStateTeleported is false for a state that does not embed Teleports.
func wholeStateTeleported[T any](from, to *T) bool {
	earlier, embeds := any(from).(teleporter)
	return embeds && teleported(earlier, any(to).(teleporter))
}
