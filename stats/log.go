package stats

import (
	"context"
	"log"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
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
//
// With [Config.Stacks], a frame that hangs is logged while it lasts.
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
			book.noteHang(m.source.Load())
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

	openFrame int64 // the frame in progress at the last look
	looks     int   // how many more have found it
}

func (b *lateBook) add(late LateFrame) {
	i := slices.IndexFunc(b.repeats, func(r repeat) bool {
		return r.worst.Cause == late.Cause && r.worst.Zone == late.Zone && measure.Enclosing(r.worst.Function) == measure.Enclosing(late.Function)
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

// noteHang is called once a second. A frame is judged only when it has ended, so a frame that never ends needs a line of its own.
func (b *lateBook) noteHang(source *takt.Source) {
	if source == nil || source.Stack == nil {
		return
	}
	if frame := source.Frame(); frame != b.openFrame {
		b.openFrame, b.looks = frame, 0
		return
	}
	b.looks++
	if hang := (measure.Late{Stack: source.Stack()}); b.looks == 1 && hang.Stack.State != "" {
		b.logger.Printf("frame %d has not ended for over a second%s%s", b.openFrame, hang.Place(), whereIn(hang.Stack))
	}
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
