package main

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func input(tick int64, pull int8) []byte {
	return wire.Packet{Kind: wire.Input, Tick: tick, Pull: pull}.Append(nil)
}

func malformedPackets() [][]byte {
	ping := wire.Packet{Kind: wire.Ping}.Append(nil)
	otherVersion := append([]byte("tug\x02"), ping[4:]...)
	return [][]byte{
		{}, ping[:len(ping)-1], otherVersion, append(ping, 0), make([]byte, 1400),
		wire.Packet{}.Append(nil), wire.Packet{Kind: wire.Pong}.Append(nil), input(101, 100),
	}
}

func TestALobbySleepsUntilAJoinAndAfterItsPlayersLeave(t *testing.T) {
	sim := clock.NewSim(clock.SimConfig{})
	f, err := fleet.New(fleet.Config{Clock: sim})
	must(t, err)
	matches, err := admit(f, 1)
	must(t, err)
	m, player := &matches[0], netip.MustParseAddrPort("192.0.2.1:1")
	var got []outcome
	sim.At(time.Minute, func() {
		must(t, m.loop.Post(func() { got = append(got, m.pull(player, 0, 1), m.join(player, f.Now())) }))
	})
	sim.At(time.Minute+time.Second, func() {
		for _, ahead := range []int64{0, 1, horizon + 1} {
			got = append(got, m.pull(player, m.latest.Tick+ahead, 1))
		}
	})
	must(t, f.Run(t.Context())) // it ends when nothing is left to come
	if want := []outcome{notSeated, joined, inputLate, inputInTime, inputEarly}; !slices.Equal(got, want) || m.rope != 1 {
		t.Errorf("got %v and a rope of %d; want %v and 1", got, m.rope, want)
	}
	if ticks := f.Stats().Ticks; ticks != 1+(wire.TickHz-1)+(patience+1) { // the first, up to the last input, and the silence
		t.Errorf("the match ran %d ticks", ticks)
	}
}
