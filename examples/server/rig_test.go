//go:build unix

package main

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

// rig runs servers and bots as processes, and judges them by the snapshots that pass between them.
type rig struct {
	t                 *testing.T
	programs          programs
	workDir, storeURL string
	link              simlink.Config
	bots              []*process
	missed            []string // targets of time, which a stall of the machine can spoil

	mu      sync.Mutex
	stints  map[uint32][]stint // by match, in the order of their epochs
	played  map[wire.Ticket]time.Time
	playing uint64 // the least epoch that counts towards played
}

// stint is the first and the last snapshot of a match in one epoch.
type stint struct{ first, last wire.Snapshot }

func (dir programs) newRig(t *testing.T) *rig {
	return &rig{t: t, programs: dir, workDir: t.TempDir(), stints: map[uint32][]stint{}, played: map[wire.Ticket]time.Time{}}
}

func (r *rig) newAddress() *proxy { return startProxy(r.t, r.link, r.watch) }

// startServer starts a server behind a proxy, or with none if that is nil.
func (r *rig) startServer(public *proxy, flags ...string) serverProcess {
	r.t.Helper()
	flags = append(flags, "-listen", "127.0.0.1:0", "-metrics", "127.0.0.1:0")
	if public != nil {
		flags = append(flags, "-advertise", public.address)
	}
	p := r.programs.start(r.t, r.workDir, r.storeURL, "server", flags...)
	addresses := p.awaitOutput(`udp (\S+), metrics on (\S+)\n`)
	if public != nil {
		public.server.Store(new(netip.MustParseAddrPort(addresses[1])))
	}
	return serverProcess{p, addresses[1], addresses[2]}
}

// startMatch starts two bots that know of those servers.
func (r *rig) startMatch(known ...*proxy) {
	var addresses []string
	for _, public := range known {
		addresses = append(addresses, public.address)
	}
	match := strconv.Itoa(len(r.bots) / 2)
	for range 2 {
		r.bots = append(r.bots, r.programs.start(r.t, r.workDir, "", "client", "-match", match, "-server", strings.Join(addresses, ",")))
	}
}

func (r *rig) watch(data []byte, passed bool) {
	s, ok := wire.Decode[wire.Snapshot](data)
	if !ok {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	stints := r.stints[s.Match]
	switch i := slices.IndexFunc(stints, func(known stint) bool { return known.first.Epoch == s.Epoch }); {
	case i < 0:
		r.stints[s.Match] = append(stints, stint{s, s})
	case s.Tick < stints[i].first.Tick:
		stints[i].first = s
	case s.Tick > stints[i].last.Tick:
		stints[i].last = s
	}
	// A bot is playing if it gets snapshots, and the server has its input for a tick that is yet to come.
	if _, done := r.played[s.Ticket]; !done && passed && s.Epoch >= r.playing && s.Ack.Tick > s.Tick {
		r.played[s.Ticket] = time.Now()
	}
}

func (r *rig) matches() map[uint32][]stint {
	r.mu.Lock()
	defer r.mu.Unlock()
	matches := map[uint32][]stint{}
	for match, stints := range r.stints {
		matches[match] = slices.Clone(stints)
	}
	return matches
}

// awaitPlay returns how long it took until every bot was playing, in this epoch or a later one.
func (r *rig) awaitPlay(epoch uint64) (took time.Duration) {
	r.t.Helper()
	start := time.Now()
	r.mu.Lock()
	clear(r.played)
	r.playing = epoch
	r.mu.Unlock()
	await(r.t, "every bot to play", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.played) < len(r.bots) {
			return false
		}
		took = slices.MaxFunc(slices.Collect(maps.Values(r.played)), time.Time.Compare).Sub(start)
		return true
	})
	return took
}

// awaitGameTime waits until every match has run for so much longer.
func (r *rig) awaitGameTime(length time.Duration) {
	r.t.Helper()
	latest := func(stints []stint) int64 { return stints[len(stints)-1].last.Tick }
	for match, stints := range r.matches() {
		await(r.t, "the ticks", func() bool { return ticksTime(latest(r.matches()[match])-latest(stints)) >= length })
	}
}

// wantEpochs checks how often each match has started.
func (r *rig) wantEpochs(want int) {
	r.t.Helper()
	for _, stints := range r.matches() {
		simtest.Equal(r.t, "the starts of a match", len(stints), want)
	}
}

// undone returns the most play that any move has undone. It checks that no move has skipped a tick, or lost a score.
func (r *rig) undone() (most time.Duration) {
	r.t.Helper()
	for match, stints := range r.matches() {
		for i := range len(stints) - 1 {
			before, after := stints[i].last, stints[i+1].first
			undone := ticksTime(before.Tick + ticksPerSnapshot - after.Tick)
			most = max(most, undone)
			for seat, p := range before.World {
				if kept := after.World[seat].Shots; undone < 0 || int(p.Shots)-int(kept) > int((undone+reloadTime-1)/reloadTime) {
					r.t.Errorf("match %d went from %d shots at tick %d to %d at tick %d", match, p.Shots, before.Tick, kept, after.Tick)
				}
			}
		}
	}
	return most
}

func (r *rig) wantAtMost(what string, got, most time.Duration) {
	r.t.Helper()
	r.t.Logf("%s: %v", what, got.Round(time.Millisecond))
	if got > most {
		r.missed = append(r.missed, what+" is "+got.String()+"; want at most "+most.String())
	}
}

func ticksTime(ticks int64) time.Duration { return time.Duration(ticks) * time.Second / arena.TickHz }
