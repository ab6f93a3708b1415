package owner

import "sync/atomic"

// ChangeFlag is embedded in a loop. It is a dirty bit, so that a host need not encode a sleeping match every second
// only to find it the same. It covers only a match that is paused or asleep: the ticks of one that is awake do not set it.
type ChangeFlag struct{ unchanged atomic.Bool }

func (f *ChangeFlag) flag() *ChangeFlag { return f }

// Loop is whatever embeds a ChangeFlag.
type Loop interface{ flag() *ChangeFlag }

// NoteChange is called by the fleet for each control, each posted function and each tick that ends a sleep.
func NoteChange(l Loop) { l.flag().unchanged.Store(false) }

// ClearChange is called by the host as it takes a checkpoint.
func ClearChange(l Loop) { l.flag().unchanged.Store(true) }

// HasChanged reports whether NoteChange has been called since ClearChange.
func HasChanged(l Loop) bool { return !l.flag().unchanged.Load() }
