// Package owner leads from a fleet to the durable host that runs it. Whatever shows a fleet can then
// show its saves too, with nothing for the user to pass or to forget, and no method in the fleet's API.
package owner

import "sync/atomic"

// Slot is embedded in a fleet. Its method is unexported, so only this package can reach it there.
type Slot struct{ owner atomic.Pointer[any] }

func (s *Slot) slot() *Slot { return s }

// Fleet is whatever embeds a Slot.
type Fleet interface{ slot() *Slot }

// Set gives a fleet its owner.
func Set(f Fleet, owner any) { f.slot().owner.Store(&owner) }

// Of returns the fleet's owner, if it has one that is a T.
func Of[T any](f Fleet) (owner T, ok bool) {
	if stored := f.slot().owner.Load(); stored != nil {
		owner, ok = (*stored).(T)
	}
	return owner, ok
}
