package stats

import (
	"context"
	"log"
	"slices"
	"time"
)

// repeat is the late frames of one kind since it was last logged.
type repeat struct {
	worst LateFrame
	shown time.Duration // the worst that has been logged
	count int
	every time.Duration
	due   time.Time
}

const (
	firstFold, longestFold = 10 * time.Second, 10 * time.Minute
	farWorse               = 4
	mostKinds              = 64
)

// LogLateFrames logs late frames until ctx ends. The first with a given cause, zone and function is
// logged at once, as is one four times worse than any before. The other repeats are summed
// up in one line after 10 s, and then ever less often while they last.
// It reads [Monitor.LateFrames], so nothing else should.
func (m *Monitor) LogLateFrames(ctx context.Context, logger *log.Logger) {
	book := lateBook{logger: logger}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case late := <-m.LateFrames():
			book.add(late)
		case now := <-ticker.C:
			book.sumUp(now)
		case <-ctx.Done():
			for len(m.LateFrames()) > 0 {
				book.add(<-m.LateFrames())
			}
			book.sumUp(time.Now().Add(longestFold))
			return
		}
	}
}

type lateBook struct {
	logger  *log.Logger
	repeats []repeat
}

func (b *lateBook) add(late LateFrame) {
	i := slices.IndexFunc(b.repeats, func(r repeat) bool {
		return r.worst.Cause == late.Cause && r.worst.Zone == late.Zone && r.worst.Function == late.Function
	})
	if i < 0 {
		b.logger.Print(late.logLine())
		if len(b.repeats) < mostKinds {
			b.repeats = append(b.repeats, repeat{worst: late, shown: late.By, every: firstFold, due: time.Now().Add(firstFold)})
		}
		return
	}
	r := &b.repeats[i]
	if late.By > farWorse*r.shown {
		b.logger.Print(late.logLine())
		r.shown = late.By
		return
	}
	if r.count == 0 || late.By > r.worst.By {
		r.worst = late
	}
	r.count++
}

// sumUp logs the repeats that are due, and forgets the kinds that had none.
func (b *lateBook) sumUp(now time.Time) {
	b.repeats = slices.DeleteFunc(b.repeats, func(r repeat) bool { return r.count == 0 && !now.Before(r.due) })
	for i := range b.repeats {
		r := &b.repeats[i]
		if now.Before(r.due) {
			continue
		}
		if r.count == 1 {
			b.logger.Print(r.worst.logLine())
		} else {
			b.logger.Printf("%v (the worst of %d more like it)", r.worst.logLine(), r.count)
		}
		r.count, r.every, r.shown = 0, min(2*r.every, longestFold), max(r.shown, r.worst.By)
		r.due = now.Add(r.every)
	}
}
