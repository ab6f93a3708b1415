// Package engine is the arithmetic of a game loop: given the time of each frame, it decides the frame's ticks and
// alpha. It has no clock, lock or goroutine, and only integers decide a tick, so every platform gets the same
// frames.
//
// Package takt documents the behaviour, and wraps these types. Start reading at [Stepper.Advance], which passes
// each frame's time through these stages:
//
//	measure        the time since the last stamp, filtered under PaceHost (host.go, motion.go)
//	withhold       less the time that was frozen, skipped or forgiven by a Reset (withhold.go)
//	rescale        the time scale for this frame (scale.go)
//	holdPhase      a small shift that keeps ticks in step with frames, for LowLatency (phase.go)
//	limitBacklog   how many ticks may be due before some are dropped (backlog.go)
//	makeTicks      the ticks to run, and alpha (policy.go)
//
// To play time is to turn it into game time. A tick is owed once it is due, until it runs or is dropped.
package engine
