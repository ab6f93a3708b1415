package netsync

import (
	"math"
	"slices"
)

// delayFinder finds the shortest delay at which few recent frames would have starved. That delay is a percentile of the
// newest snapshot's age, measured from the line of the quickest snapshots (see arrivals).
//
// When snapshots become late, the cause may be jitter, which needs more delay. It may also be a new route or a pause,
// which moves the line and needs none. Only later snapshots show which. So each frame is judged a few seconds
// afterwards, against the lower of the lines from before and after the frame.
//
// A stall is the exception. It ends in a burst of snapshots, and counts in full even if the server dropped some ticks.
// Times are in seconds.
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
	// spacing is about the longest recent time from one stall to the next. It is zero if the long window has no other
	// stall.
	spacing float64
	leftOut bool // of the windows, because it has not come again
}

type frameSample struct{ at, length, newest, quickest float64 }

const (
	// At high frame rates only some frames are sampled. No common rate is a multiple of this grid, or the samples would
	// always fall at the same phase of the snapshots.
	sampleEvery = 0.0047
	// firstDelay is used until a second has been judged.
	firstDelay = 0.1
	// guard keeps the view short of the newest snapshot on a link that repeats exactly.
	guard = 0.001
	// The long window is as long as it takes to see starvedInWindow seconds of starved frames, within these bounds. That
	// is a minute by default. The short window is a third as long.
	starvedInWindow, shortestWindow, longestWindow = 0.3, 15, 90
	// A wait for a snapshot is a stall if it is leastStall longer than usual.
	leastStall = 0.1
	// The delay that a single stall adds is gone loneStallLasts seconds after the stall, but for a few milliseconds.
	loneStallLasts = 12
	// Stalls that recur are expected until there has been none for spacingsToWait times their spacing.
	spacingsToWait = 1.25
)

// seconds returns the delay to keep. The long window decides, since it is more precise. The short window raises the
// result if the link has become worse, and lowers it if the link has become better and no stall is expected.
func (d *delayFinder) seconds() float64 {
	delay := max(d.long.exceededBy(d.starve), d.short.exceededBy(4*d.starve))
	if math.Abs(d.judged.at-d.stall.at) >= spacingsToWait*d.stall.spacing {
		delay = min(delay, d.short.exceededBy(0))
	}
	delay += guard
	if d.long.covered < 1 {
		return max(delay, firstDelay)
	}
	return delay
}

// expireLoneStall stops counting a stall that has not recurred. Early in a game, one stall is a large share of the
// windows, and would keep the delay up for a minute. A longer stall takes longer to steer away, so it expires sooner.
func (d *delayFinder) expireLoneStall(a *arrivals) {
	s := &d.stall
	steeringTakes := (s.length - a.usualGap) / (viewSteer * maxSteer)
	if s.length > 0 && s.spacing == 0 && !d.inStall && a.newestAt-s.at+steeringTakes > loneStallLasts {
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

// learn adds the frames that are old enough to be judged to the windows. At the start of a game there is no other
// evidence, so frames are judged sooner.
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

// judgeWait looks at the frames that all had the same newest snapshot as frames[0], and decides whether that wait was a
// stall. It reports false if it is too soon to tell.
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
		var spacing float64
		if since := first.at - d.stall.at; d.stall.length > 0 && since > 0 && since < d.long.covered {
			spacing = max(since, d.stall.spacing*(1-since/d.long.covered/2))
			d.leaveOutStall(false)
		}
		d.stall = stall{at: first.at, length: last.at - first.at + first.length, spacing: spacing}
	}
	return true
}
