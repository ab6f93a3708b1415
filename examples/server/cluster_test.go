//go:build unix

package main

import (
	"flag"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/takt/takt/examples/server/internal/arena"
	"github.com/takt/takt/internal/testkit/redistest"
	"github.com/takt/takt/internal/testkit/simtest"
)

var outage = flag.Duration("outage", 3*time.Second, "how long the store is away")

const (
	matchCount = 2
	lease      = 1500 * time.Millisecond // the default of package durable
	mostUndone = 1100 * time.Millisecond
)

func (r *rig) startStore() *redistest.Server {
	store := redistest.Start(r.t, redistest.Config{Password: "sesame"})
	r.storeURL = store.URL()
	return store
}

// startPair starts a server with the matches, and one with none. The bots know both.
func (r *rig) startPair(flags ...string) (owner, spare serverProcess) {
	first, second := r.newAddress(), r.newAddress()
	owner = r.startServer(first, flags...)
	for range matchCount {
		r.startMatch(first, second)
	}
	r.awaitPlay(1)
	return owner, r.startServer(second, flags...)
}

// wantRecovery is called at a crash.
func (r *rig) wantRecovery() {
	r.t.Helper()
	r.wantAtMost("the time until all play again", r.awaitPlay(2), 3*time.Second)
	r.wantAtMost("the play that was undone", r.undone(), mostUndone)
	r.wantEpochs(2)
}

// stopServer returns the time of the ticks that the server has dropped.
func (r *rig) stopServer(s serverProcess) time.Duration {
	s.stop()
	dropped, err := strconv.ParseInt(s.awaitOutput(`with (\d+) dropped`)[1], 10, 64)
	simtest.Must(r.t, err)
	return ticksTime(dropped)
}

func testKill(r *rig) {
	r.startStore()
	owner, spare := r.startPair()
	r.awaitGameTime(mostUndone)
	owner.kill()
	r.wantRecovery()
	simtest.Equal(r.t, "takeovers", spare.figure("durable_takeovers_total"), matchCount)
	await(r.t, "a shot to hit", func() bool { return spare.metric("arena_shots_total", "hit") > 0 })
}

func testKillOnTheEmbeddedStore(r *rig) {
	public := r.newAddress()
	server := r.startServer(public)
	for range matchCount {
		r.startMatch(public)
	}
	r.awaitPlay(1)
	r.awaitGameTime(mostUndone)
	server.kill()
	server = r.startServer(public)
	r.wantRecovery()

	server.stop()
	r.startServer(public)
	r.awaitPlay(3)
	for _, stints := range r.matches() {
		simtest.Equal(r.t, "the tick after a clean restart", stints[2].first.Tick, stints[1].last.Tick+ticksPerSnapshot)
	}
}

// testStaleOwner continues a server after another has finished its matches. If the stale one is
// kept from the store meanwhile, it does not learn of its loss until it has results of its own.
func testStaleOwner(r *rig, reachesTheEnd bool) {
	store := r.startStore()
	stale, next := r.startPair("-length", "4s")
	stale.signal(syscall.SIGSTOP)
	for _, bot := range r.bots {
		simtest.Equal(r.t, "a bot's exit code", bot.awaitExit(), 0)
		bot.awaitOutput("the match is over")
	}
	if next.figure("durable_takeovers_total") < matchCount {
		r.missed = append(r.missed, "a match ended before its server was stopped")
		return
	}

	if reachesTheEnd {
		store.Pause()
	}
	stale.signal(syscall.SIGCONT)
	await(r.t, "the stale matches to stop", func() bool { return stale.figure("fleet_loops") == 0 })
	store.Continue()
	await(r.t, "the stale server to learn of its loss", func() bool { return stale.figure("durable_lost_total") == matchCount })
	stale.stop()
	next.stop()
	simtest.Equal(r.t, "the stale server's results", strings.Count(stale.output(), " ended at "), 0)
	simtest.Equal(r.t, "the next server's results", strings.Count(next.output(), " ended at "), matchCount)
	for match := range matchCount {
		next.awaitOutput("match " + strconv.Itoa(match) + ` of \S+ ended at tick 24\d with hits`)
	}
}

// testOneAddress has no NAT, and a bot whose only known server never comes back.
func testOneAddress(r *rig) {
	r.startStore()
	old := r.startServer(nil)
	bot := r.programs.start(r.t, r.workDir, "", "client", "-server", old.address)
	bot.awaitOutput("server " + old.address)
	next := r.startServer(nil)
	old.stop()
	bot.awaitOutput("server " + next.address)
	await(r.t, "the bot's inputs", func() bool { return next.metric("arena_inputs_total", "in_time") > 2*arena.TickHz })
}

// testRollingRestart gives each server a match, whose bots know no other address.
func testRollingRestart(r *rig) {
	r.startStore()
	servers := map[*proxy]serverProcess{}
	for range 3 {
		public := r.newAddress()
		servers[public] = r.startServer(public)
		r.startMatch(public)
	}
	r.awaitPlay(1)
	var dropped time.Duration
	for public, old := range servers {
		dropped += r.stopServer(old)
		servers[public] = r.startServer(public)
		r.awaitPlay(1)
	}
	r.awaitPlay(2)
	for _, server := range servers {
		dropped += ticksTime(int64(server.figure("fleet_dropped_ticks_total")))
	}
	simtest.Equal(r.t, "the play that was undone", r.undone(), 0)
	r.wantAtMost("the play that was dropped", dropped, 0)
}

func testOutage(r *rig) {
	store := r.startStore()
	owner, spare := r.startPair()
	before := owner.figure("fleet_dropped_ticks_total")
	store.Pause()
	r.awaitGameTime(*outage)
	if unsaved := owner.figure("durable_oldest_unsaved_seconds"); unsaved < outage.Seconds()-1 || owner.figure("durable_store_errors_total") == 0 {
		r.t.Errorf("the metrics hide the outage: the oldest unsaved match is %v s old", unsaved)
	}
	store.Continue()
	await(r.t, "the store", func() bool {
		return owner.figure("durable_oldest_unsaved_seconds") < 1 && spare.figure("durable_store_failing") == 0
	})
	r.awaitGameTime(lease + time.Second)
	r.wantEpochs(1)
	r.wantAtMost("the play that was dropped", ticksTime(int64(owner.figure("fleet_dropped_ticks_total")-before)), 0)
}

func testEmptyStore(r *rig) {
	store := r.startStore()
	owner, _ := r.startPair()
	store.Restart()
	saves := owner.figure("durable_saves_total")
	await(r.t, "saves", func() bool { return owner.figure("durable_saves_total") > saves+2*matchCount })
	r.wantEpochs(1)
	owner.kill() // to see that the store has the matches again
	r.wantRecovery()
}
