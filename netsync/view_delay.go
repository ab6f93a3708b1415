package netsync

import (
	"math"
	"slices"
)

// delayFinder finds the least delay at which few recent frames would have starved. That is a
// quantile of the newest snapshot's age, counted from the line of the quickest snapshots.
//
// A frame is judged only some time after it, by the lower of the lines from before and after.
// So a delay that has passed counts, and a new route or a pause does not. A stall, which ends in a
// burst, counts whole even if the server dropped a part of it. Times are in seconds.
type delayFinder struct {
	starve float64

	waiting     []frameSample
	sampledAt   float64
	long, short ageWindow

	judged  frameSample // the latest
	inStall bool        // it was in one
	stall   stall       // the latest
}

type stall struct {
	at, length float64
	// lull is about the longest recent time from one stall to the next. It is zero if the long window had no other.
	lull    float64
	leftOut bool // of the windows, because it has not come again
}

type frameSample struct{ at, length, newest, quickest float64 }

const (
	// Fast frames are sampled on a grid that no common rate divides, or the same ones would always be missed.
	sampleEvery = 0.0047
	// firstDelay is used until a second has been judged.
	firstDelay = 0.1
	// guard keeps the view short of the newest snapshot on a link that repeats exactly.
	guard = 0.001
	// The long window lasts for this much starving, within bounds. The short one is a third of it.
	starvedInWindow, shortestWindow, longestWindow = 0.3, 15, 90
	// A stall is a wait this much longer than usual.
	leastStall = 0.1
	// The delay that a lone stall adds is steered away by this long after it, but for the last few milliseconds.
	loneStallLasts = 12
	// Stalls that come again are expected until there has been none for so many lulls.
	lullsToWait = 1.25
)

// seconds goes by the long window, which is the more exact, unless the short one
// shows that the link has changed.
func (d *delayFinder) seconds() float64 {
	delay := max(d.long.exceededBy(d.starve), d.short.exceededBy(4*d.starve))
	if math.Abs(d.judged.at-d.stall.at) >= lullsToWait*d.stall.lull {
		delay = min(delay, d.short.exceededBy(0))
	}
	delay += guard
	if d.long.covered < 1 {
		return max(delay, firstDelay)
	}
	return delay
}

// expireLoneStall stops expecting a stall that has not come again. Early in a game it would be a large share of
// the windows, and keep the delay up for a minute. A longer stall takes longer to steer away, so it expires sooner.
func (d *delayFinder) expireLoneStall(a *arrivals) {
	s := &d.stall
	steeringTakes := (s.length - a.usualGap) / (viewSteer * maxSteer)
	if s.length > 0 && s.lull == 0 && !d.inStall && a.newestAt-s.at+steeringTakes > loneStallLasts {
		d.leaveOutStall(true)
	}
}

// leaveOutStall takes the latest stall's frames out of the windows, or puts them back.
func (d *delayFinder) leaveOutStall(out bool) {
	if s := &d.stall; s.leftOut != out {
		s.leftOut = out
		d.long.leaveOut(s.at, s.at+s.length, out)
		d.short.leaveOut(s.at, s.at+s.length, out)
	}
}

func (d *delayFinder) sample(at, newest, quickest float64) {
	const most = 2000 // in case no snapshot comes to judge them
	if math.Floor(at/sampleEvery) == math.Floor(d.sampledAt/sampleEvery) {
		return
	}
	if at > d.sampledAt && len(d.waiting) < most {
		d.waiting = append(d.waiting, frameSample{at, min(at-d.sampledAt, paceSpan), newest, quickest})
	}
	d.sampledAt = at
}

func (d *delayFinder) forgetAfter(at float64) {
	d.waiting = slices.DeleteFunc(d.waiting, func(f frameSample) bool { return f.at > at })
}

// learn judges the frames that are old enough. At first it does so sooner, having nothing else to go by.
func (d *delayFinder) learn(a *arrivals) {
	window := min(max(starvedInWindow/d.starve, shortestWindow), longestWindow)
	count, wait := 0, min(paceSpan+d.long.covered, memory)
	for ; count < len(d.waiting) && d.waiting[count].at+wait < a.newestAt; count++ {
		f := d.waiting[count]
		if f.newest != d.judged.newest && !d.judgeWait(a, d.waiting[count:]) {
			break
		}
		d.judged = f
		line := f.quickest
		if !d.inStall {
			line = min(line, a.quickest(f.at, f.at+memory, f.at))
		}
		if age := (line - f.newest) / a.pace.speed(); age >= -paceSpan {
			judged := judgedFrame{at: f.at, age: max(age, 0), length: f.length}
			d.long.add(judged, window)
			d.short.add(judged, window/3)
		}
	}
	d.waiting = slices.Delete(d.waiting, 0, count)
	d.expireLoneStall(a)
}

// judgeWait finds whether the frames that had the first one's snapshot were in a stall.
// It reports false if it is too soon to tell.
func (d *delayFinder) judgeWait(a *arrivals, frames []frameSample) bool {
	first, last := frames[0], frames[0]
	for i := 1; i < len(frames) && frames[i].newest == first.newest; i++ {
		last = frames[i]
	}
	if last.at+paceSpan >= a.newestAt {
		return false
	}
	madeUp := a.quickest(last.at, last.at+memory, last.at) - last.newest
	d.inStall = min(madeUp, last.at-first.at) > a.usualGap+leastStall
	if d.inStall {
		var lull float64
		if since := first.at - d.stall.at; d.stall.length > 0 && since > 0 && since < d.long.covered {
			lull = max(since, d.stall.lull*(1-since/d.long.covered/2))
			d.leaveOutStall(false)
		}
		d.stall = stall{at: first.at, length: last.at - first.at + first.length, lull: lull}
	}
	return true
}
