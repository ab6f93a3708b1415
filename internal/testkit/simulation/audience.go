package simulation

import (
	"bytes"
	"fmt"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/internal/measure"
)

// audience is the observers that come and go. They are added through a wrapper, as a user's may be.
type audience struct {
	world  *world
	ring   *capture.Ring
	judge  measure.Judge // as a monitor's
	remove func()        // nil while they are away

	next, last int64 // the frame that they should be told of next, and the last before they leave
	first      int64 // of their latest visit
}

func (a *audience) Unwrap() []takt.Observer { return []takt.Observer{a.ring} }

func (a *audience) Observe(f takt.Frame, t takt.Timing) {
	w := a.world
	w.require(f.Index == a.next && (a.remove != nil || f.Index == a.last), "an observer is told of each frame from the one after it is added")
	zones := measure.FindingsOf(f.Index, t.Findings).Zones
	w.require(len(zones) == 1 && zones[0].Start >= t.Start || w.account.faulted, "a frame has only its own zones")
	if judged := a.judge.Next(&f, t); f.Index == a.first {
		w.require(judged.Late.By == 0, "an observer blames nothing for its own absence")
	}
	a.ring.Observe(f, t)
	a.next++
}

// visit draws its choices whether or not anything watches, so that a twin stays in step.
func (w *world) visit(f takt.Frame) {
	a, changes := &w.audience, w.oneIn(30)
	w.loop.Zone("draw").End()
	switch {
	case !changes || !w.watched || f.Index == framesPerSeed || f.Index == a.last:
	case a.remove != nil:
		a.remove()
		a.remove, a.last = nil, f.Index
	default:
		if a.ring == nil {
			ring, err := capture.NewRing(tenYears, capture.Config{Loop: w.cfg})
			w.must(err)
			a.world, a.ring = w, ring
		}
		w.must(a.ring.Checkpoint(fmt.Append(nil, f.Index)))
		a.remove, a.first, a.next = w.loop.AddObserver(a), f.Index+1, f.Index+1
	}
}

// dismissAudience checks that the latest visit replays.
func (w *world) dismissAudience() {
	a := &w.audience
	if a.ring == nil || w.broken != nil {
		return
	}
	var file bytes.Buffer
	_, err := a.ring.WriteTo(&file)
	w.must(err)
	reader, err := capture.NewReader(&file)
	w.must(err)
	if err != nil {
		return
	}
	w.require(string(reader.Header()) == fmt.Sprint(a.first-1), "a ring starts at its checkpoint")
	next := a.first
	for f := range reader.Replay() {
		w.require(f == w.played[next-1].Frame, "a recording replays the very frames")
		next++
	}
	w.must(reader.Err())
	w.require(next == a.next, "a recording has every frame")
}
