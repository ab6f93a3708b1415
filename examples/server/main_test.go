//go:build unix

package main

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync/simlink"
)

func TestPrograms(t *testing.T) {
	dir := build(t)
	for name, test := range map[string]func(*rig){
		"shots hit with rewind":            func(r *rig) { testHitRate(r, "1s", 0.75, 1) },
		"shots miss without":               func(r *rig) { testHitRate(r, "0", 0, 0.35) },
		"bad flags":                        testBadFlags,
		"kill":                             testKill,
		"kill on the embedded store":       testKillOnTheEmbeddedStore,
		"stale owner":                      func(r *rig) { testStaleOwner(r, false) },
		"stale owner that reaches the end": func(r *rig) { testStaleOwner(r, true) },
		"rolling restart":                  testRollingRestart,
		"one address":                      testOneAddress,
		"outage":                           testOutage,
		"empty store":                      testEmptyStore,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir.try(t, test)
		})
	}
}

// try allows two more tries for a target of time, which a stall of the machine can spoil. Any other failure is final.
func (dir programs) try(t *testing.T, test func(*rig)) {
	var r *rig
	for try := range 3 {
		t.Run(fmt.Sprint("try ", try+1), func(t *testing.T) { r = dir.newRig(t); test(r) })
		if t.Failed() || r == nil || r.missed == nil {
			return
		}
	}
	t.Error(strings.Join(r.missed, "\n"))
}

func testHitRate(r *rig, rewind string, least, most float64) {
	r.link = simlink.Config{Delay: 40 * time.Millisecond, Jitter: 15 * time.Millisecond, Loss: 0.05}
	public := r.newAddress()
	server := r.startServer(public, "-rewind", rewind)
	conn, err := net.Dial("udp", server.address)
	simtest.Must(r.t, err)
	for _, data := range malformedPackets() {
		_, err := conn.Write(data)
		simtest.Must(r.t, err)
	}
	simtest.Must(r.t, conn.Close())
	r.startMatch(public)

	var hits, shots float64
	await(r.t, "shots", func() bool {
		hits = server.metric("arena_shots_total", "hit")
		shots = hits + server.metric("arena_shots_total", "miss")
		return shots >= 30
	})
	r.t.Logf("%v of %v shots hit", hits, shots)
	if rate := hits / shots; rate < least || rate > most {
		r.t.Errorf("the hit rate is %.2f; want from %v to %v", rate, least, most)
	}
	simtest.Equal(r.t, "malformed packets", server.metric("arena_unserved_packets_total", "malformed"), float64(len(malformedPackets())))
	for _, bot := range r.bots {
		bot.awaitOutput(`health .* server ` + public.address)
		bot.stop()
	}
	server.stop()
}

func testBadFlags(r *rig) {
	const storeURL = "redis://:sesame@127.0.0.1:port"
	for command, naming := range map[string]string{
		"server -help":                                         "$STORE_URL",
		"server " + storeURL:                                   "only flags",
		"server -rewind -1s":                                   "-rewind",
		"server -rewind 2s":                                    "-rewind",
		"server -length 0s":                                    "-length",
		"server -matches -1":                                   "-matches",
		"server -agones -1":                                    "-agones",
		"server -listen 127.0.0.1":                             "-listen",
		"server -listen 127.0.0.1:0":                           "URL",
		"server -listen 127.0.0.1:0 -advertise 127.0.0.1":      "-advertise",
		"server -listen 127.0.0.1:0 -advertise [::]:7777":      "-advertise",
		"server -listen 127.0.0.1:0 -advertise :7777":          "-advertise",
		"server -listen 127.0.0.1:0 -store :sesame@127.0.0.1:": "URL",
		"client -server 127.0.0.1":                             "-server",
	} {
		words := strings.Fields(command)
		p := r.programs.start(r.t, r.workDir, storeURL, words[0], words[1:]...)
		failed := p.awaitExit() != 0
		if output := p.output(); failed == (words[1] == "-help") || !strings.Contains(output, naming) || strings.Contains(output, "sesame") {
			r.t.Errorf("%s printed %q; want it to name %s, and not the password", command, output, naming)
		}
	}
}
