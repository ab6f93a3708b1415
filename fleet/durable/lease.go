package durable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/saved"
)

// lease shows the other servers that this one is alive, and finds the servers that have died.
//
// A timeout in seconds would make every server look dead when the store is slow or down. So silence is counted
// in this server's own rounds of renewing and reading. A slow store delays those rounds as much as it
// delays the other server's renewals, and a round that fails starts the count again.
type lease struct {
	server *server
	fleet  *fleet.Fleet
	addr   string
	round  time.Duration

	leaving atomic.Bool
	view    atomic.Pointer[view]
	// viewed is signalled after each successful round. A signal on hurry starts a round at once.
	viewed, hurry chan struct{}
	joined        chan struct{} // closed when the first round has succeeded
	fleetDraining chan struct{} // closed when the fleet is found to be draining
	resigning     chan struct{} // closed to end the rounds
	resigned      chan struct{} // closed when the rounds have ended
	// These close joined and fleetDraining.
	join, noteDraining func()

	// Only the goroutine of the rounds uses these.
	version  string
	peers    map[string]peer
	work     int64 // the fleet's ticks and calls
	workedAt time.Time
}

type peer struct {
	version      string
	silentRounds int
}

// view is what a round has found.
type view struct {
	dead         []string
	rooms        []time.Duration // the spare capacity of each other server that is alive and staying
	leaving      int             // how many other servers are handing their matches over
	firstToLeave bool            // no other server that is leaving has a lower name
	anyWaiting   bool
	announced    bool // the store says that this server is leaving
}

const (
	roundsInLease = 6
	// A fleet that has run nothing for stuckAfter gives its matches up. Checkpoints count, so a sleeping fleet is not stuck.
	stuckAfter = 10 * time.Second
)

func (l *lease) init(s *server, f *fleet.Fleet, addr string, length time.Duration) {
	l.server, l.fleet, l.addr, l.round = s, f, addr, length/roundsInLease
	l.viewed, l.hurry = make(chan struct{}, 1), make(chan struct{}, 1)
	l.joined, l.fleetDraining = make(chan struct{}), make(chan struct{})
	l.resigning, l.resigned = make(chan struct{}), make(chan struct{})
	l.join, l.noteDraining = sync.OnceFunc(func() { close(l.joined) }), sync.OnceFunc(func() { close(l.fleetDraining) })
	l.view.Store(new(view))
}

func (l *lease) run(ctx context.Context) {
	defer close(l.resigned)
	for {
		next := time.After(l.round)
		if v, err := l.runRound(ctx); err != nil {
			l.peers = nil
			l.view.Store(new(view))
		} else {
			l.view.Store(v)
			l.join()
			signal(l.viewed)
		}
		select {
		case <-next:
		case <-l.hurry:
		case <-l.resigning:
			// If this fails, the others delete the record once they take this server for dead.
			_, _ = l.server.store.Write(ctx, []Write{{Record: Record{Key: l.server.name}, Over: l.version}})
			return
		}
	}
}

// resign ends the rounds, and deletes the server's record.
func (l *lease) resign() {
	close(l.resigning)
	<-l.resigned
}

func (l *lease) runRound(ctx context.Context) (*view, error) {
	if err := l.checkFleet(); err != nil {
		return nil, err
	}
	v := &view{announced: l.leaving.Load(), firstToLeave: true}
	if err := l.renew(ctx, v.announced); err != nil {
		return nil, err
	}
	owners, err := l.server.store.Owners(ctx)
	if err != nil {
		return nil, err
	}
	v.anyWaiting = slices.Contains(owners, waitingOwner)
	others := slices.DeleteFunc(owners, func(owner string) bool { return owner == l.server.name || !strings.HasPrefix(owner, serverPrefix) })
	readings, err := l.server.readHeads(ctx, others)
	if err == nil && l.server.generation.current() == "" {
		err = l.server.beginGeneration(ctx)
	}
	l.observe(readings, v)
	return v, err
}

// checkFleet returns an error if the fleet is stuck. It also notices a drain that somebody else has begun.
func (l *lease) checkFleet() error {
	stats := l.fleet.Stats()
	if stats.Draining {
		l.noteDraining()
	}
	if work := stats.Ticks + stats.Calls; work != l.work || stats.HungLoops == 0 {
		l.work, l.workedAt = work, time.Now()
	}
	if time.Since(l.workedAt) < stuckAfter {
		return nil
	}
	err := fmt.Errorf("durable: the fleet has run nothing for %v, so other servers may take its matches", stuckAfter)
	if l.peers != nil { // the last round succeeded
		l.server.store.report(err)
	}
	return err
}

// renew gives the server's record a new version. After a lost reply or an emptied store, this
// server has the wrong idea of the present version. The first try then fails and learns that version, so there are two tries.
func (l *lease) renew(ctx context.Context, leaving bool) error {
	const unit = 10 * time.Microsecond
	room := unit * time.Duration(l.fleet.Room(takt.Hz(1), unit))
	s, head := l.server, encodeHead(leaseHead{header(leaseFormat), l.addr, leaving, room})
	for range 2 {
		record := Record{Key: s.name, Version: s.newVersion(), Owner: s.name, Head: head}
		versions, err := s.store.Write(ctx, []Write{{record, l.version}})
		if err != nil {
			return err
		}
		if l.version = versions[0]; l.version == record.Version {
			return nil
		}
	}
	return errors.New("durable: the lease was refused")
}

// observe sorts the other servers into the living and the dead. A server that owns matches but has no lease record counts as silent.
func (l *lease) observe(readings []reading, v *view) {
	peers := make(map[string]peer, len(readings))
	for _, r := range readings {
		p := peer{version: r.Version}
		if before, known := l.peers[r.Key]; known && before.version == r.Version {
			p.silentRounds = before.silentRounds + 1
		}
		peers[r.Key] = p
		if p.silentRounds >= roundsInLease {
			v.dead = append(v.dead, r.Key)
			continue
		}
		var head leaseHead
		if saved.Load(r.Head, header(leaseFormat), &head) == nil && head.Leaving {
			v.leaving, v.firstToLeave = v.leaving+1, v.firstToLeave && l.server.name < r.Key
		} else {
			v.rooms = append(v.rooms, head.Room)
		}
	}
	l.peers = peers
}

func (l *lease) isDead(server string) bool { return slices.Contains(l.view.Load().dead, server) }
