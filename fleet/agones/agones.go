// Package agones tells Agones how many matches a [fleet.Fleet] has and how many more fit. It uses the REST API of Agones' sidecar.
//
//	go func() { log.Print(agones.Run(ctx, f, agones.Config{Cost: 200 * time.Microsecond})) }()
//
// A room is a place for one match. The GameServer needs a counter of rooms, which each allocation increments.
// Agones does not update a server that has matches. So have the Agones Fleet's allocationOverflow set the label takt/drain
// to "true", and Run drains such a server. The manual's docs/recipes/kubernetes.md has the whole setup.
package agones

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
)

// Config describes the rooms and the sidecar. Only Cost is required.
type Config struct {
	// TickRate is the rate of one match, and Cost is the length of its busy tick. They decide how many rooms fit: see [fleet.Fleet.Room].
	// Give each match the same Cost as its Reserve.
	TickRate takt.Rate
	Cost     time.Duration
	// MaxRooms is the most rooms to offer to allocations, however cheap the matches are. The default is no limit.
	MaxRooms int
	// Counter is the counter's name in the GameServer. The default is "rooms".
	Counter string
	// Patience is how long an allocated room is kept for its players. The default is 30 s.
	Patience time.Duration

	// URL is the sidecar's. The default is localhost, at the port in AGONES_SDK_HTTP_PORT or else 9358.
	URL string
	// Client makes the requests. The default is [http.DefaultClient].
	Client *http.Client
	// Report is told when the sidecar starts to fail, and when the fleet becomes stuck.
	// It may be called from two goroutines at once. The default logs through log/slog.
	Report func(error)
}

const (
	defaultPatience = 30 * time.Second
	syncEvery       = time.Second
)

func (c Config) resolved() (Config, error) {
	c.Counter, c.Patience, c.Client = cmp.Or(c.Counter, "rooms"), cmp.Or(c.Patience, defaultPatience), cmp.Or(c.Client, http.DefaultClient)
	c.URL = cmp.Or(c.URL, "http://localhost:"+cmp.Or(os.Getenv("AGONES_SDK_HTTP_PORT"), "9358"))
	if c.Report == nil {
		c.Report = func(err error) { slog.Warn("agones: trouble", "error", err) }
	}
	address, err := url.Parse(c.URL)
	if err != nil || address.Host == "" {
		return c, fmt.Errorf("agones: URL is %q; want one such as http://localhost:9358", c.URL)
	}
	return c, nil
}

func (c Config) checkRooms() error {
	switch rate := cmp.Or(c.TickRate, takt.Hz(60)); {
	case c.Cost <= 0 || c.Cost > rate.Interval():
		return fmt.Errorf("agones: Cost is %v; want above 0 and at most %v, the interval at %v", c.Cost, rate.Interval(), rate)
	case c.MaxRooms < 0:
		return fmt.Errorf("agones: MaxRooms is %d; want 1 or more, or 0 for no limit", c.MaxRooms)
	case c.Patience < 0:
		return fmt.Errorf("agones: Patience is %v; want more than 0, or 0 for the default", c.Patience)
	}
	return nil
}

// Run keeps the GameServer in step with the fleet, once a second:
//
//   - The server is Ready once the fleet runs, Allocated while a room is in use, and Ready again when none is.
//     A durable host claims matches with no allocation. Such a match makes the server Allocated at once.
//   - The counter's count is the matches plus the allocated rooms that await a match. Its capacity adds the matches that would still fit.
//   - The server is healthy unless the fleet is stuck, and has run no tick or posted function for 10 s.
//   - When the server has the label takt/drain: "true", or is being deleted, Run drains the fleet.
//     A durable host then hands its matches over. Without a host, the matches play to their end.
//
// Run returns nil when the fleet has drained or shut down, and the sidecar has been told to shut down.
// Otherwise it returns the context's error, or what is wrong with cfg. A request to the sidecar that fails is tried again each second.
func Run(ctx context.Context, f *fleet.Fleet, cfg Config) error {
	cfg, err := cfg.resolved()
	if f == nil {
		return errors.New("agones: the fleet is nil; want the result of fleet.New")
	}
	if err := cmp.Or(err, cfg.checkRooms()); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var beside sync.WaitGroup
	defer beside.Wait()
	defer cancel()

	side := sidecar{cfg}
	// Health has a goroutine of its own, so that a slow counter cannot delay it.
	health := health{fleet: f, sidecar: side}
	beside.Go(func() { _ = repeat(ctx, cfg.Report, health.ping, sleep) })
	for f.Now() == 0 && !isDrained(f) && ctx.Err() == nil { // it is not running yet
		sleep(ctx, watchEvery)
	}

	drain := sync.OnceFunc(func() {
		beside.Go(func() { _ = f.Drain(ctx, nil) }) // it fails only when ctx ends
	})
	// An update labels all its old servers together. A server that learned of its label only at the next sync
	// would meanwhile claim the matches that the others hand over. So watch for the label.
	beside.Go(func() {
		for ; ctx.Err() == nil; sleep(ctx, syncEvery) {
			if side.awaitToldToGo(ctx) == nil { // the syncs report a sidecar that fails
				drain()
				return
			}
		}
	})
	a := adapter{fleet: f, sidecar: side, rooms: rooms{fleet: f, sidecar: side}, lifecycle: lifecycle{fleet: f, sidecar: side}, drain: drain}
	return repeat(ctx, cfg.Report, a.sync, a.lifecycle.watch)
}

func isDrained(f *fleet.Fleet) bool {
	select {
	case <-f.Drained():
		return true
	default:
		return false
	}
}

// adapter is the state of one call of Run. Only that goroutine uses it.
type adapter struct {
	fleet     *fleet.Fleet
	sidecar   sidecar
	rooms     rooms
	lifecycle lifecycle
	drain     func()
}

func (a *adapter) sync(ctx context.Context) (done bool, err error) {
	if isDrained(a.fleet) {
		return true, a.sidecar.post(ctx, "/shutdown")
	}
	server, err := a.sidecar.gameServer(ctx)
	if err != nil {
		return false, err
	}
	if server.toldToGo() {
		a.drain()
	}
	seen, err := a.sidecar.counter(ctx)
	if err != nil {
		return false, err
	}
	stats := a.fleet.Stats()
	count := a.rooms.recount(seen.Count, &stats)
	a.lifecycle.observe(&server, count > 0 || stats.Draining) // a draining server stays Allocated, since a match that is leaving may come back

	want := counter{Count: count, Capacity: count}
	if !a.lifecycle.closed && !server.toldToGo() {
		want.Capacity = max(count, int64(stats.Loops+a.rooms.room(&stats)))
	}
	return false, errors.Join(a.rooms.change(ctx, seen, want), a.lifecycle.change(ctx, &server))
}

// Address returns the host and port at which players reach this GameServer's first port. The host is the node's
// external IP address, or else its external name, or else its internal address.
// It waits until Agones has given it one. Of cfg it uses URL, Client and Report.
func Address(ctx context.Context, cfg Config) (address string, err error) {
	cfg, err = cfg.resolved()
	if err != nil {
		return "", err
	}
	err = repeat(ctx, cfg.Report, func(ctx context.Context) (bool, error) {
		server, err := sidecar{cfg}.gameServer(ctx)
		address = server.address()
		return address != "", err
	}, sleep)
	return address, err
}

// repeat calls step once a second until step is done, and calls wait in between. Of consecutive errors, it reports only the first.
func repeat(ctx context.Context, report func(error), step func(context.Context) (done bool, err error), wait func(context.Context, time.Duration)) error {
	for failing := false; ctx.Err() == nil; {
		next := time.Now().Add(syncEvery)
		done, err := step(ctx)
		if done && err == nil {
			return nil
		}
		if err != nil && !failing && ctx.Err() == nil {
			report(fmt.Errorf("agones: %w", err))
		}
		failing = err != nil
		wait(ctx, time.Until(next))
	}
	return ctx.Err()
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
