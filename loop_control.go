package takt

import (
	"time"

	"github.com/takt/takt/internal/engine"
)

// Pause stops game time. Frames go on, and so does the UI clock.
func (l *Loop) Pause() {
	defer l.endControl(l.beginControl())
	l.stepper.Pause()
}

// Resume ends a pause, and cancels any ticks of [Loop.Step] that have not run. The game does not catch up on the
// pause.
func (l *Loop) Resume() {
	defer l.endControl(l.beginControl())
	l.stepper.Resume()
}

// Step pauses the game and runs n more ticks. See [Stepper.Step].
func (l *Loop) Step(n int) error {
	defer l.endControl(l.beginControl())
	return l.stepper.Step(n)
}

// Sprint runs the next n ticks as fast as possible; see [Stepper.Sprint]. Frames then come faster than the frame
// rate, and the extra ones have SkipDraw set.
func (l *Loop) Sprint(n int) error {
	defer l.endControl(l.beginControl())
	return l.stepper.Sprint(n)
}

// Freeze stops game time for a length of real time, as hit-stop does. See [Stepper.Freeze].
func (l *Loop) Freeze(length time.Duration) error {
	defer l.endControl(l.beginControl())
	return l.stepper.Freeze(length)
}

// Thaw ends a [Loop.Freeze] now, as when a move cancels a hit-stop. It does nothing if there is none.
func (l *Loop) Thaw() {
	now, before := l.beginControl()
	defer l.endControl(now, before)
	l.gap.Control(now, before, before)
	l.gap.Thaw(l.stepper.FrozenFor())
	l.stepper.Thaw()
}

// SetTickLimit allows no tick beyond this Index, from the next frame. See [Stepper.SetTickLimit].
func (l *Loop) SetTickLimit(last int64) {
	defer l.endControl(l.beginControl())
	l.stepper.SetTickLimit(last)
}

// SetScale sets the speed of game time: 0.5 is slow motion. See [Stepper.SetScale].
func (l *Loop) SetScale(scale float64) error {
	defer l.endControl(l.beginControl())
	return l.stepper.RampScale("", scale, 0)
}

// RampScale eases the time scale called name to a value, over a length of real time. Game time runs at the product
// of all named scales. See [Stepper.RampScale].
func (l *Loop) RampScale(name string, to float64, over time.Duration) error {
	defer l.endControl(l.beginControl())
	return l.stepper.RampScale(name, to, over)
}

// SetTickRate changes the tick rate, and the frame rate if none has been set.
func (l *Loop) SetTickRate(rate Rate) error {
	defer l.endControl(l.beginControl())
	return l.stepper.SetTickRate(rate.inner())
}

// SetFrameRate changes the frame rate, or under [PaceHost] the cap.
func (l *Loop) SetFrameRate(rate Rate) error {
	defer l.endControl(l.beginControl())
	return l.stepper.SetFrameRate(rate.inner())
}

// ClearFrameRate removes the cap under [PaceHost]. See [Stepper.ClearFrameRate].
func (l *Loop) ClearFrameRate() {
	defer l.endControl(l.beginControl())
	l.stepper.ClearFrameRate()
}

// SetPacing changes [Config.Pacing]; ask [Loop.WantsVsync] again afterwards. [PaceVblank]
// needs a [Config.Vblank], which a loop can be given under any pacing.
func (l *Loop) SetPacing(pacing Pacing) error {
	if err := l.vblank.check(); err != nil && pacing == PaceVblank {
		return err
	}
	if err := pacingNames.check(pacing); err != nil {
		return err
	}
	defer l.endControl(l.beginControl())
	l.stepper.SetPacing(engine.Pacing(pacing))
	l.pacing = pacing
	return nil
}

// SetWait changes [Config.Wait].
func (l *Loop) SetWait(wait Wait) error {
	if err := waitNames.check(wait); err != nil {
		return err
	}
	defer l.endControl(l.beginControl())
	l.chosenWait = wait
	return nil
}

// Reset stops the game from catching up on time that it has just lost. Call it after a load. See [Stepper.Reset].
func (l *Loop) Reset() {
	defer l.endControl(l.beginControl())
	l.stepper.Reset()
}

// SetFocused tells the loop whether its window has the focus. Without it, the
// loop follows [Config.Unfocused].
func (l *Loop) SetFocused(focused bool) {
	defer l.endControl(l.beginControl())
	l.conditions.Unfocused = nil
	if !focused {
		l.conditions.Unfocused = &l.unfocused
	}
}

// beginControl locks the loop for a control. It returns the time, and the game's speed before the control.
//
// The stepper applies a control to all the time since the last frame, so resuming late in a long wait would cause
// a burst of ticks. endControl therefore notes when the speed changed, and the next frame skips the time before
// that. A change within a tick of the last frame counts from that frame, as a pause or a lower speed always does.
func (l *Loop) beginControl() (now time.Duration, before engine.Tempo) {
	now = l.clock.Now()
	l.mu.Lock()
	return now, l.stepper.Tempo(&l.conditions)
}

// endControl unlocks the loop, and wakes it to plan its frame again.
func (l *Loop) endControl(now time.Duration, before engine.Tempo) {
	l.gap.Control(now, before, l.stepper.Tempo(&l.conditions))
	l.replan.Store(true)
	waiting := l.waitingFor.Load() > l.frames
	l.mu.Unlock()
	if waiting {
		l.clock.Wake()
	}
	l.ready.Load().reconsider()
}
