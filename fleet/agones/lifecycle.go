package agones

import (
	"context"
	"time"

	"github.com/takt/takt/fleet"
)

// lifecycle keeps the state of the GameServer. Agones may delete a Ready server at any time, and never an
// Allocated one, so a server with a room in use must not be Ready.
//
// Going back to Ready has a race. The sidecar's /ready is unconditional and takes effect later, so it would overwrite an allocation
// that lands meanwhile. An idle server therefore first closes: it sets its capacity to zero, and waits until the cluster has recorded that.
// No allocation can land from then on. If none landed before, the server asks to be Ready, and offers its rooms again once it is Ready.
type lifecycle struct {
	fleet   *fleet.Fleet
	sidecar sidecar

	state         string // as last read, or Allocated since /allocate was sent
	heard         bool   // the state has been read
	lastAllocated string
	busyUntil     time.Time
	closed        bool
	askedReadyAt  time.Time
}

const (
	// readyAfter keeps a server Allocated for a moment after its last room, since it may be about to get another.
	readyAfter = 5 * time.Second
	// A second /ready could land after an allocation, so it is sent only when the first must have been lost.
	askReadyAgainAfter = 5 * time.Second
	// watchEvery is how often a server that is not Allocated looks for a match that came with no allocation.
	watchEvery = 50 * time.Millisecond
)

// observe decides whether the server is busy, and whether it is closed.
func (l *lifecycle) observe(server *gameServer, hasRooms bool) {
	l.state, l.heard = server.Status.State, true
	// The sidecar cuts the count to the capacity, so the counter loses an allocation that lands just
	// before the capacity falls. The allocation's time stamp remains, so a new stamp also means that the server is busy.
	if stamp := server.Meta.Annotations[lastAllocatedAnnotation]; stamp != l.lastAllocated {
		l.lastAllocated = stamp
		l.stayBusyFor(l.sidecar.cfg.Patience)
	}
	if hasRooms {
		l.stayBusyFor(readyAfter)
	}
	switch {
	case l.state == ready:
		l.closed = false
	case l.state == allocated && !l.busy():
		l.closed = true
	}
}

// change asks for the state that the server should have.
func (l *lifecycle) change(ctx context.Context, server *gameServer) error {
	unallocatable := l.closed && server.Status.Counters[l.sidecar.cfg.Counter].Capacity == 0
	switch {
	case l.busy():
		return l.allocate(ctx)
	case l.isNew(), l.state == allocated && unallocatable:
		return l.askReady(ctx)
	}
	return nil
}

func (l *lifecycle) busy() bool { return time.Now().Before(l.busyUntil) }

func (l *lifecycle) stayBusyFor(length time.Duration) {
	if until := time.Now().Add(length); until.After(l.busyUntil) {
		l.busyUntil = until
	}
}

// isNew allows for Agones' local server, which starts with no state.
func (l *lifecycle) isNew() bool { return l.state == scheduled || l.state == "" }

// mayBeDeleted reports whether the server is not Allocated and can ask to be. A closed server may have a /ready on its way.
func (l *lifecycle) mayBeDeleted() bool {
	return l.isNew() || l.state == requestReady || l.state == ready || l.state == allocated && l.closed
}

// allocate also replaces a /ready that the sidecar has not yet applied.
func (l *lifecycle) allocate(ctx context.Context) error {
	if !l.mayBeDeleted() {
		return nil
	}
	if err := l.sidecar.post(ctx, "/allocate"); err != nil {
		return err
	}
	l.state, l.closed = allocated, false
	return nil
}

func (l *lifecycle) askReady(ctx context.Context) error {
	if time.Since(l.askedReadyAt) < askReadyAgainAfter {
		return nil
	}
	l.askedReadyAt = time.Now()
	return l.sidecar.post(ctx, "/ready")
}

// watch waits until the next sync, and meanwhile looks for a match that a durable host has claimed with no allocation.
// Agones could delete the server and that match, so the server asks to be Allocated at once.
func (l *lifecycle) watch(ctx context.Context, length time.Duration) {
	end := time.Now().Add(length)
	for l.heard && l.mayBeDeleted() && time.Until(end) > watchEvery && ctx.Err() == nil {
		sleep(ctx, watchEvery)
		if len(l.fleet.Loops()) > 0 {
			l.stayBusyFor(readyAfter)
			_ = l.allocate(ctx) // the next sync tries again, and reports the error
			break
		}
	}
	sleep(ctx, time.Until(end))
}
