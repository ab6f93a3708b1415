// Package owner is what a fleet shares with the durable host that runs it, without adding to the fleet's API.
// It leads from a fleet to its host, so that whatever shows a fleet can show its saves too, with nothing for the user to pass.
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
