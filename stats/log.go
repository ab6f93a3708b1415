package stats

import (
	"context"
	"log"
	"slices"
	"time"
)

// fold is an exponential backoff for the log lines about one kind of trouble.
type fold struct {
	every time.Duration
	due   time.Time
}

func (f *fold) logged(now time.Time) {
	f.every = min(max(2*f.every, firstFold), longestFold)
	f.due = now.Add(f.every)
}

// repeat is the late frames of one kind since it was last logged.
type repeat struct {
	fold
	worst LateFrame
	shown time.Duration // the worst that has been logged
	count int
	lines int // how many were logged as they came
}

const (
	firstFold, longestFold = 10 * time.Second, 10 * time.Minute
	linesAtOnce            = 5
	farWorse               = 4
	mostKinds              = 64
)

// LogLateFrames logs late frames until ctx ends. It reads [Monitor.LateFrames], so nothing else should.
//
// A late frame is logged at once if it is among the first five with its cause, zone and function, or four times worse
// than any before. Other repeats are summed up in one line after 10 s, and then less and less often while they last.
// Dropped ticks are summed up in the same way.
func (m *Monitor) LogLateFrames(ctx context.Context, logger *log.Logger) {
	book := lateBook{logger: logger}
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case late := <-m.LateFrames():
			book.add(late)
		case now := <-ticker.C:
			book.sumUp(now, m.droppedTicks())
		case <-ctx.Done():
			for len(m.LateFrames()) > 0 {
				book.add(<-m.LateFrames())
			}
			book.sumUp(time.Now().Add(longestFold), m.droppedTicks())
			return
		}
	}
}

func (m *Monitor) droppedTicks() int64 {
	m.readers.Lock()
	defer m.readers.Unlock()
	m.collect()
	return m.total.droppedTicks
}

type lateBook struct {
	logger  *log.Logger
	repeats []repeat
	drops   fold
	dropped int64 // the ticks that have been logged
}

func (b *lateBook) add(late LateFrame) {
	i := slices.IndexFunc(b.repeats, func(r repeat) bool {
		return r.worst.Cause == late.Cause && r.worst.Zone == late.Zone && r.worst.Function == late.Function
	})
	if i < 0 {
		b.logger.Print(late.logLine())
		if len(b.repeats) < mostKinds {
			r := repeat{worst: late, shown: late.By, lines: 1}
			r.logged(time.Now())
			b.repeats = append(b.repeats, r)
		}
		return
	}
	r := &b.repeats[i]
	if r.lines < linesAtOnce || late.By > farWorse*r.shown {
		b.logger.Print(late.logLine())
		r.shown, r.lines = max(r.shown, late.By), r.lines+1
		return
	}
	if r.count == 0 || late.By > r.worst.By {
		r.worst = late
	}
	r.count++
}

// sumUp logs the repeats and drops that are due, and forgets the kinds that had none.
func (b *lateBook) sumUp(now time.Time, dropped int64) {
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
		r.count, r.shown = 0, max(r.shown, r.worst.By)
		r.logged(now)
	}
	switch {
	case now.Before(b.drops.due):
	case dropped == b.dropped:
		b.drops = fold{}
	default:
		b.logger.Printf("ticks dropped: %d, and %d in all", dropped-b.dropped, dropped)
		b.dropped = dropped
		b.drops.logged(now)
	}
}
