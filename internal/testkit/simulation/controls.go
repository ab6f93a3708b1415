package simulation

import (
	"math"
	"time"

	"github.com/takt/takt"
)

// asked is what the controls have asked for, and how many ticks that is worth.
type asked struct {
	paused, unfocused   bool
	tickRate, frameRate takt.Rate // the second is zero if none is set
	pacing              takt.Pacing
	wait                takt.Wait
	scale, ramp         float64 // the most that each can be
	limit, loosest      int64   // of ticks: the latest, and the highest since the last frame

	controls int   // how many have come
	latest   int64 // the Index of the frame in which the last one came

	since time.Duration
	ticks float64 // from the last frame's stamp to since
}

// controllable is the controls that a Loop and a Stepper share.
type controllable interface {
	Pause()
	Resume()
	Reset()
	Step(int) error
	Sprint(int) error
	RampScale(string, float64, time.Duration) error
	SetTickRate(takt.Rate) error
	SetFrameRate(takt.Rate) error
	ClearFrameRate()
	SetPacing(takt.Pacing) error
	SetTickLimit(int64)
	Freeze(time.Duration) error
	Thaw()
}

type control func(controllable) error

func plainly(do func(controllable)) control {
	return func(c controllable) error { do(c); return nil }
}

// controlSoon fires a control before the next frame, and often more before the one after.
func (w *world) controlSoon(interval time.Duration) {
	at := w.sim.Now() - w.origin
	for more := true; more; more = w.oneIn(2) {
		at += w.upTo(pick(w, 0, interval, time.Second))
		w.sim.At(at, w.control)
	}
}

func (w *world) control() {
	a := &w.asked
	w.passTime(w.sim.Now())
	a.controls, a.latest = a.controls+1, w.loop.Latest().Index
	var do control
	switch w.IntN(5) {
	case 0, 1:
		do = w.stopOrGo()
	case 2, 3:
		do = w.changeSpeed()
	default:
		w.changeSurroundings()
		return
	}
	w.must(do(w.loop))
	if !w.isTwin {
		w.must(do(w.shadow))
		w.checkNextTick()
	}
}

func (w *world) stopOrGo() control {
	a, count := &w.asked, w.IntN(20)
	switch w.IntN(12) {
	case 0:
		a.paused = true
		return plainly(controllable.Pause)
	case 1:
		a.paused = true
		return func(c controllable) error { return c.Step(1 + count%5) }
	case 2:
		return func(c controllable) error { return c.Sprint(count) }
	case 3:
		return plainly(controllable.Reset)
	case 4:
		return func(c controllable) error { return c.Freeze(time.Duration(count*count) * ms) }
	case 5:
		return plainly(controllable.Thaw)
	case 6, 7, 8:
		last := w.loop.Latest().LastTick
		limit := pick(w, math.MaxInt64, math.MaxInt64, last+int64(count), last+int64(count%3)-1)
		a.limit, a.loosest = limit, max(a.loosest, limit)
		return plainly(func(c controllable) { c.SetTickLimit(limit) })
	}
	a.paused = false
	return plainly(controllable.Resume)
}

// changeSpeed asks no more ticks a second of a healthy game than it began with, unless they cost nothing.
func (w *world) changeSpeed() control {
	a, rate, mostScale := &w.asked, w.rate(), math.Inf(1)
	if w.game.healthy && w.game.update > 0 {
		mostScale = 1
		if rate.Hz() > w.tickRate().Hz() {
			rate = w.tickRate()
		}
	}
	switch w.IntN(7) {
	case 0:
		return rampScale("", &a.scale, min(pick(w, 0, 0.5, 1, 1, 50, w.Float64()*3), mostScale), pick(w, 0, 0, 0, w.upTo(time.Second)))
	case 1:
		return rampScale("ramp", &a.ramp, min(pick(w, 0, 1, w.Float64()*2, w.Float64()*2), mostScale), w.upTo(time.Second))
	case 2, 3:
		a.tickRate = rate
		return func(c controllable) error { return c.SetTickRate(rate) }
	case 4:
		a.frameRate = rate
		if w.isDestiny() {
			a.tickRate = rate
		}
		return func(c controllable) error { return c.SetFrameRate(rate) }
	case 5:
		a.frameRate = takt.Rate{}
		return plainly(controllable.ClearFrameRate)
	}
	pacing := takt.Pacing(w.IntN(5))
	a.pacing = pacing
	return func(c controllable) error { return c.SetPacing(pacing) }
}

func rampScale(name string, most *float64, to float64, over time.Duration) control {
	if over == 0 {
		*most = to
	}
	*most = max(*most, to)
	return func(c controllable) error { return c.RampScale(name, to, over) }
}

// changeSurroundings uses the controls that only a Loop has.
func (w *world) changeSurroundings() {
	a := &w.asked
	switch choice := w.IntN(8); {
	case choice == 0:
		a.wait = takt.Wait(w.IntN(3))
		w.must(w.loop.SetWait(a.wait))
	case choice == 1 && w.forceOne != nil:
		w.forceOne.Store(!w.forceOne.Load())
	default:
		a.unfocused = !a.unfocused
		w.loop.SetFocused(!a.unfocused)
	}
}

// passTime adds the ticks that the game asked for until now.
func (w *world) passTime(now time.Duration) {
	a := &w.asked
	if stopped := a.paused || a.unfocused && w.cfg.Unfocused.Pause; now > a.since && !stopped {
		a.ticks += (now - a.since).Seconds() * a.tickRate.Hz() * a.scale * a.ramp
	}
	a.since = max(a.since, now)
}
