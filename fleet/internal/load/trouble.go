package load

import "time"

// trouble notices that ticks are being dropped or are late, whatever the cause. The load that is worked out from
// costs stays low on a machine that is starved of CPU, or when matches queue for a database, and more matches would be admitted.
type trouble struct {
	// The counts are of the window that started at began. The latest drop or late tick was at latest.
	began, latest      time.Duration
	ran, late, dropped int64

	overrunning int // the matches whose last tick outlasted its interval

	until time.Duration
	load  float64 // until then: the ticks that fell due, for each that ran
}

const (
	troubleWindow, troubleLasts = 500 * time.Millisecond, 2 * time.Second
	// Trouble is over one tick in mostDropped being dropped, or over one match in mostStuck being hung.
	// A single bad match is an incident, and does not mean that the fleet is full.
	mostDropped, mostStuck = 100, 10
	highestTroubleLoad     = 10
)

func (t *trouble) countTick(late bool, now time.Duration) {
	t.review(now)
	t.ran++
	if late {
		t.late, t.latest = t.late+1, now
	}
}

func (t *trouble) countDropped(ticks int64, now time.Duration) {
	t.review(now)
	t.dropped, t.latest = t.dropped+ticks, now
}

// isOwnFault reports whether a match's ticks outlast its interval, while few other matches' ticks do. Such a match
// would lose ticks however much room there was, so its losses are no sign of trouble.
func (b *Books) isOwnFault(a *Account) bool {
	return a.overruns && b.trouble.overrunning*mostStuck <= b.Matches
}

func (b *Books) setOverruns(a *Account, overruns bool) {
	b.trouble.overrunning += count(overruns) - count(a.overruns)
	a.overruns = overruns
}

// review judges the window, if it has ended.
func (t *trouble) review(now time.Duration) {
	if now-t.began >= troubleWindow {
		t.judge(now)
	}
}

func (t *trouble) judge(now time.Duration) {
	if t.dropped*mostDropped > t.ran+t.dropped || 2*t.late > t.ran {
		t.until = t.latest + troubleLasts
		t.load = min(1+float64(t.dropped)/float64(max(t.ran, 1)), highestTroubleLoad)
	}
	t.began, t.ran, t.late, t.dropped = now, 0, 0, 0
}

// TroubleLoad returns the least load to report, given how many matches are hung: 1 or more in trouble, and otherwise 0.
func (b *Books) TroubleLoad(hung int, now time.Duration) float64 {
	b.trouble.review(now)
	switch {
	case now < b.trouble.until:
		return b.trouble.load
	case hung*mostStuck > b.Matches:
		return 1
	}
	return 0
}
