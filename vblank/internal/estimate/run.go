package estimate

import "time"

const (
	minRun = 8  // reports needed to find a grid
	maxRun = 16 // reports searched for a grid; short enough to find a new monitor within 30
)

// report is one piece of evidence that the display refreshed.
type report struct {
	at      time.Duration
	count   uint64        // 0 if there is no counter
	step    float64       // refreshes since the report before, by the counter; 0 if unknown
	blocked time.Duration // how long the swap waited; 0 if it is not a swap
}

// run holds the latest reports, outliers included, in rising order of time.
type run struct {
	buffer [maxRun]report
	len    int
}

func (u *run) reports() []report { return u.buffer[:u.len] }

// push appends r, or reports false if r repeats the last report. A leap in time starts a new run.
func (u *run) push(r report) bool {
	if u.len > 0 {
		last := u.buffer[u.len-1]
		switch gap := r.at - last.at; {
		case gap > maxSilence || gap < -maxSilence:
			u.len = 0
		case gap < minPeriod/2:
			return false
		case last.count != 0 && r.count-last.count <= uint64(gap/(minPeriod/2)):
			// A counter that wrapped, restarted or went back fails the test above.
			r.step = float64(r.count - last.count)
		}
	}
	if u.len == maxRun {
		u.len = copy(u.buffer[:], u.buffer[1:])
	}
	u.buffer[u.len] = r
	u.len++
	return true
}

// counted says whether most of the reports come with a working counter.
func counted(reports []report) bool {
	n := 0
	for _, r := range reports[1:] {
		if r.step > 0 {
			n++
		}
	}
	return 2*n >= len(reports)
}

// mostlyBriefSwaps says whether most reports are swaps that waited less than a period. Only
// a longer wait shows that a refresh expected in the meantime did not happen.
func mostlyBriefSwaps(reports []report, period float64) bool {
	n := 0
	for _, r := range reports {
		if r.blocked > 0 && float64(r.blocked) < period {
			n++
		}
	}
	return 2*n > len(reports)
}

// mostlyHeldThroughout says whether most reports are swaps that waited for the whole step since
// the one before. A frame was then always ready, so there can have been no refresh in between.
func mostlyHeldThroughout(reports []report, step float64) bool {
	n := 0
	for _, r := range reports {
		if float64(r.blocked) > 0.9*step {
			n++
		}
	}
	return 2*n > len(reports)
}
