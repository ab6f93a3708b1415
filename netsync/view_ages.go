package netsync

import (
	"slices"

	"github.com/takt/takt/internal/measure"
)

// ageWindow holds, for each recent frame, how old the newest snapshot was. A frame starves if that age is over the
// delay, so a percentile of the ages is the delay that is needed. Times are in seconds.
type ageWindow struct {
	frames  []judgedFrame // in order of time
	ages    []float64     // of the frames that are not left out, sorted
	covered float64       // the sum of the frames' lengths
}

type judgedFrame struct {
	at, age, length float64
	leftOut         bool
}

func (w *ageWindow) exceededBy(share float64) float64 { return measure.Percentile(w.ages, 1-share) }

func (w *ageWindow) add(f judgedFrame, length float64) {
	w.frames, w.covered = append(w.frames, f), w.covered+f.length
	w.insertAge(f.age)
	if w.covered < length+paceSpan { // old frames leave in batches, which is cheaper
		return
	}
	count := 0
	for ; w.covered > length; count++ {
		old := w.frames[count]
		w.covered -= old.length
		if !old.leftOut {
			w.deleteAge(old.age)
		}
	}
	w.frames = slices.Delete(w.frames, 0, count)
}

// leaveOut excludes the frames in a stretch of time from exceededBy, or includes them again.
func (w *ageWindow) leaveOut(from, to float64, out bool) {
	for i := range w.frames {
		f := &w.frames[i]
		if f.at < from || f.at >= to || f.leftOut == out {
			continue
		}
		f.leftOut = out
		if out {
			w.deleteAge(f.age)
		} else {
			w.insertAge(f.age)
		}
	}
}

func (w *ageWindow) insertAge(age float64) {
	i, _ := slices.BinarySearch(w.ages, age)
	w.ages = slices.Insert(w.ages, i, age)
}

func (w *ageWindow) deleteAge(age float64) {
	i, _ := slices.BinarySearch(w.ages, age)
	w.ages = slices.Delete(w.ages, i, i+1)
}
