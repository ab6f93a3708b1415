//go:build unix

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
)

// bots starts two clients in each of three matches, of which one is not a lobby.
func (dir programs) bots(t *testing.T, server string) (bots []process) {
	address := startProxy(t, 1).to(server)
	for _, match := range []string{"1", "1", "7", "7", "4000", "4000"} {
		bots = append(bots, dir.clientOf(t, address, match))
	}
	for _, bot := range bots {
		bot.await(`hits [1-9]`)
	}
	return bots
}

func wantNoFaults(t *testing.T, metrics map[string]float64) {
	t.Helper()
	for _, name := range []string{"arena_faults_total tick_out_of_order", "arena_faults_total timer_off_tick"} {
		if count, ok := metrics[name]; !ok || count != 0 {
			t.Errorf("%s is %v", name, count)
		}
	}
}

// wantPlaying waits until each bot has hit someone again, on that server.
func wantPlaying(t *testing.T, bots []process, server string) (jumps string) {
	t.Helper()
	for _, bot := range bots {
		line := `hits (\d+).*server ` + regexp.QuoteMeta(server) + ` .*jumps (\d+)  restarts (\d+)`
		first := bot.await(line)
		later := bot.await(line)
		for later[1] == first[1] {
			later = bot.await(line)
		}
		simtest.Equal(t, "restarts", later[3], "0")
		jumps += later[2]
	}
	return jumps
}

// testMove allows a second and a third try for what a stall of the machine would spoil.
func (dir programs) testMove(t *testing.T) {
	var spoilt string
	for try := range 3 {
		t.Run(fmt.Sprint("try ", try+1), func(t *testing.T) { spoilt = dir.move(t) })
		if spoilt == "" {
			return
		}
	}
	t.Error(spoilt)
}

func (dir programs) move(t *testing.T) (spoilt string) {
	const missing = "arena_inputs_total missing"
	toPeer := startProxy(t, 2)
	_, peerAddress, peerMetrics := dir.server(t, "127.0.0.1:0", "1s", "-advertise", toPeer.address)
	toPeer.to(peerAddress)
	server, address, metricsURL := dir.server(t, "127.0.0.1:0", "1s", "-peer", strings.TrimSuffix(peerMetrics, "/metrics"))
	bots := dir.bots(t, address)

	simtest.Must(t, server.Process.Signal(syscall.SIGTERM))
	moved := server.await(`moved (\d+) matches; the longest stood still for (\S+)`)
	simtest.Equal(t, "matches moved", moved[1], "3")
	wantNoFaults(t, scrape(t, metricsURL))
	server.await("^stopped")
	simtest.Must(t, server.Wait())
	after := scrape(t, peerMetrics)

	jumps := wantPlaying(t, bots, toPeer.address)
	wantNoFaults(t, scrape(t, peerMetrics))
	simtest.Equal(t, "matches that arrived", after["arena_moves_total arrived"], 3)

	// A stall can cost each player the ticks that it lasts.
	stood, err := time.ParseDuration(moved[2])
	simtest.Must(t, err)
	most := float64(len(bots)) * (stood.Seconds()*60 + 1)
	t.Logf("the longest stood still for %v, and %v inputs of %v were missed", stood, after[missing], after["arena_inputs_total in_time"])
	if after[missing] > most || jumps != "000000" {
		return fmt.Sprintf("%v inputs were missed, and the clients' jumps were %s; want at most %.0f, and none", after[missing], jumps, most)
	}
	return ""
}

func (dir programs) testKilledPeer(t *testing.T) {
	peer, _, peerMetrics := dir.server(t, "127.0.0.1:0", "1s")
	target, err := url.Parse(strings.TrimSuffix(peerMetrics, "/metrics"))
	simtest.Must(t, err)
	// The peer makes its three rooms and freezes, so the matches are suspended and on their way when it is killed.
	var offers sync.WaitGroup
	offers.Add(3)
	freeze := sync.OnceFunc(func() {
		_ = peer.Process.Signal(syscall.SIGSTOP)
		// Its threads run on after Signal returns, on a busy machine for long enough to take a match.
		if _, err := syscall.Wait4(peer.Process.Pid, nil, syscall.WUNTRACED, nil); err != nil {
			t.Error("waiting for the peer to freeze: ", err)
		}
		time.AfterFunc(150*time.Millisecond, func() { _ = peer.Process.Kill() })
	})
	service := httputil.NewSingleHostReverseProxy(target)
	service.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	service.ModifyResponse = func(*http.Response) error { offers.Done(); offers.Wait(); freeze(); return nil }
	front := httptest.NewServer(service)
	defer front.Close()

	server, address, metricsURL := dir.server(t, "127.0.0.1:0", "1s", "-peer", front.URL, "-drain", "50s")
	bots := dir.bots(t, address)
	simtest.Must(t, server.Process.Signal(syscall.SIGTERM))
	for scrape(t, metricsURL)["arena_moves_total stayed"] < 6 { // each has failed twice
		time.Sleep(100 * time.Millisecond)
	}
	through := bots[0].await(`server (\S+)`)[1]
	before := scrape(t, metricsURL)["arena_shots_total hit"]
	wantPlaying(t, bots, through)
	for scrape(t, metricsURL)["arena_shots_total hit"] == before {
		time.Sleep(100 * time.Millisecond)
	}
	metrics := scrape(t, metricsURL)
	wantNoFaults(t, metrics)
	simtest.Equal(t, "matches", metrics["takt_fleet_loops matches"], 3)
	simtest.Equal(t, "matches that left", metrics["arena_moves_total left"], 0)
}

// local is a server in this process, whose packets go nowhere.
func local(t testing.TB) (s *server, peerURL string) {
	f, err := fleet.New(fleet.Config{MaxLoad: 2, Report: func(fleet.Incident) {}})
	simtest.Must(t, err)
	s, err = newServer(f, 0, 400*time.Millisecond, newCounters(), func(netip.AddrPort, []byte) {})
	simtest.Must(t, err)
	go func() { _ = f.Run(context.Background()) }()
	mux := http.NewServeMux()
	host{server: s, port: 1}.mount(mux)
	private := httptest.NewServer(mux)
	t.Cleanup(private.Close)
	t.Cleanup(func() { _ = f.Shutdown(context.Background()) })
	return s, private.URL
}

func seatTwo(s *server, match uint32) {
	for port := range uint16(2) {
		s.join(address(port), wire.Join{Match: match, Token: s.token(address(port)), Key: keyOf(address(port))})
	}
}

func TestAPeerRefusesWhatItCannotTake(t *testing.T) {
	peer, peerURL := local(t)
	seatTwo(peer, 5)
	mv := newMover(peer, peerURL)
	for _, c := range []struct{ path, body, naming string }{
		{"/rooms/5", "", "match 5 has players here"}, {"/rooms/x", "", "invalid syntax"},
		{"/rooms/6/match", `{"Time":{}}`, "not awaited"}, {"/rooms/6", "", ""},
		{"/rooms/6/match", `{"Time":{}}`, "not a state from Suspend"}, {"/rooms/6/match", `{}`, "no Time"},
		{"/rooms/6/match", `{"Time":{},"Match":{"Players":[{"Seat":9}]}}`, "seat 0 is damaged"},
		{"/rooms/6/match", strings.Repeat(" ", longestParcel+1), "too large"},
	} {
		_, err := mv.put(t.Context(), peerURL+c.path, []byte(c.body))
		if (err == nil) != (c.naming == "") || err != nil && !strings.Contains(err.Error(), c.naming) {
			t.Errorf("%s gave %v; want an error naming %q", c.path, err, c.naming)
		}
	}
}

// BenchmarkMove drains 1,000 running matches of two players over HTTP, between two servers in one process.
func BenchmarkMove(b *testing.B) {
	const matches = 1000
	var longest time.Duration
	for b.Loop() {
		b.StopTimer()
		from, _ := local(b)
		to, peerURL := local(b)
		for match := range uint32(matches) {
			seatTwo(from, match)
		}
		time.Sleep(500 * time.Millisecond) // so that each has a full history
		mv := newMover(from, peerURL)
		b.StartTimer()
		simtest.Must(b, from.fleet.Drain(b.Context(), mv.leave))
		b.StopTimer()
		simtest.Equal(b, "matches moved", mv.moved, matches)
		simtest.Must(b, to.fleet.Shutdown(b.Context()))
		longest = max(longest, mv.longest)
		b.StartTimer()
	}
	b.ReportMetric(longest.Seconds()*1000, "longest-ms")
}
