package durable

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/internal/owner"
)

// Stats is a snapshot of a host. Its totals are since [New].
type Stats struct {
	// Matches are playing on this server.
	Matches int
	// OldestUnsaved is the most play that a crash would undo now. It is under a second
	// unless the store is away, or a match is hung or cannot be encoded.
	OldestUnsaved time.Duration
	// Saves counts the checkpoints that were stored. A paused or sleeping match that has not changed needs none.
	Saves int64
	// Takeovers counts the matches that this server has taken over from dead servers. Lost counts those that others have taken over from this one.
	Takeovers, Lost int64
	// StoreErrors counts the calls of the store that failed or timed out. StoreFailing is set if the latest did.
	StoreErrors  int64
	StoreFailing bool

	// Waiting counts the matches that no living server has, and SetAside those that no server will start: see [ErrSetAside].
	// Both cover the whole store, and are about a second old.
	Waiting, SetAside int
	// Unreadable counts the waiting matches that this server cannot read.
	Unreadable int
}

type counts struct {
	saves, takeovers, lost        atomic.Int64
	waiting, setAside, unreadable atomic.Int64
}

// Stats returns a snapshot. It visits every match.
func (h *Host[G]) Stats() Stats {
	c := &h.counts
	s := Stats{
		Saves: c.saves.Load(), Takeovers: c.takeovers.Load(), Lost: c.lost.Load(),
		StoreErrors: h.store.errors.Load(), StoreFailing: h.store.failing.Load(),
		Waiting: int(c.waiting.Load()), SetAside: int(c.setAside.Load()), Unreadable: int(c.unreadable.Load()),
	}
	now := time.Since(h.began)
	for _, k := range h.allKeepers() {
		if k.match.Load() != nil {
			s.Matches++
			s.OldestUnsaved = max(s.OldestUnsaved, now-time.Duration(k.savedAt.Load()))
		}
	}
	return s
}

// StatsOf returns the [Host.Stats] of the host that runs a fleet, or false if the fleet has no host.
// It is for a dashboard that is given only the fleet, as package live is.
func StatsOf(f *fleet.Fleet) (Stats, bool) {
	if host, ok := owner.Of[interface{ Stats() Stats }](f); ok {
		return host.Stats(), true
	}
	return Stats{}, false
}

// countUnowned counts the matches that no living server has.
func (s *server) countUnowned(ctx context.Context) error {
	aside, err := s.store.List(ctx, asideOwner)
	if err != nil {
		return err
	}
	s.counts.setAside.Store(int64(len(aside)))
	var waiting int64
	for _, name := range append([]string{waitingOwner}, s.lease.view.Load().dead...) {
		keys, err := s.store.List(ctx, name)
		if err != nil {
			return err
		}
		for _, key := range keys {
			if key != name { // the dead server's own record
				waiting++
			}
		}
	}
	s.counts.waiting.Store(waiting)
	return nil
}
