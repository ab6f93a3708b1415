package durable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/takt/takt/fleet"
)

// Config describes a [Host] of matches whose state is a G. Store and Start are required.
//
// A G is saved as JSON, and [Host.Create] refuses one that JSON would lose a part of. Tag a field
// `json:"-"` to leave it out. If *G has MarshalBinary and UnmarshalBinary, and no MarshalJSON, those save it instead.
type Config[G any] struct {
	// Store is shared by all the servers of one game, and by nothing else. The host does not close it.
	Store Store
	// Addr is where players reach this one server, so each server needs its own. [Host.Where] returns it.
	Addr string
	// Start is called each time a match starts on this server, whether the match is new or has moved here. It sets up what is not
	// saved, and returns the settings of the match's loop. The host fills in Resume, and Name if that is empty.
	// Start may be called from several goroutines at once.
	//
	// Each Start is followed by one call of the loop's OnStop. The reason is [fleet.ErrSuspended] if the match goes on elsewhere.
	Start func(m *Match[G]) fleet.LoopConfig
	// Ended is given a match's final state, after a tick has returned [takt.ErrStop] or the loop was stopped. Ended is called
	// again, here or on another server, until it returns nil. A crash can repeat a call that succeeded, but always with the same state.
	// Each call's context ends after 30 s.
	Ended func(ctx context.Context, id string, final *G) error

	// StateVersion is this build's version of G. Raise it when you remove a field or change a field's meaning.
	//
	// Two builds run side by side in a deploy, and neither may damage the other's matches. So a host does not claim a match that
	// was saved with a higher StateVersion, or with the same StateVersion and a JSON field that G lacks.
	// From a lower StateVersion, the host drops the fields that G lacks.
	StateVersion int
	// Lease is how long a server may be silent before the others take over its matches: from 500 ms to 10 minutes, or 0 for 1.5 s.
	// A call of the store times out after two thirds of the Lease. Give every server the same Lease.
	Lease time.Duration
	// Grace is how long [Host.Run] keeps trying to hand its matches over, once its context has ended. The default is 20 s.
	Grace time.Duration
	// Report is told of trouble that no call returns, such as an outage of the store or a match that cannot be
	// saved. It may be called from several goroutines at once. The default logs through log/slog.
	Report func(error)
}

const (
	defaultLease, shortestLease, longestLease = 1500 * time.Millisecond, 500 * time.Millisecond, 10 * time.Minute
	defaultGrace                              = 20 * time.Second
)

// resolved returns c with its defaults filled in, or what is wrong with it.
func (c Config[G]) resolved() (Config[G], error) {
	c.Lease, c.Grace = cmp.Or(c.Lease, defaultLease), cmp.Or(c.Grace, defaultGrace)
	if c.Report == nil {
		c.Report = func(err error) { slog.Error("durable: trouble", "error", err) }
	}
	if c.Ended == nil {
		c.Ended = func(context.Context, string, *G) error { return nil }
	}
	switch {
	case c.Store == nil:
		return c, errors.New("durable: Store is nil; want one from taktvalkey.Open, taktbolt.Open or durabletest.NewStore")
	case c.Start == nil:
		return c, errors.New("durable: Start is nil; want a function that returns a match's loop")
	case c.StateVersion < 0:
		return c, fmt.Errorf("durable: StateVersion is %d; want 0 or more", c.StateVersion)
	case c.Lease < shortestLease || c.Lease > longestLease:
		return c, fmt.Errorf("durable: Lease is %v; want from %v to %v, or 0 for the default", c.Lease, shortestLease, longestLease)
	case c.Grace < 0:
		return c, fmt.Errorf("durable: Grace is %v; want more than 0, or 0 for the default", c.Grace)
	}
	return c, nil
}
