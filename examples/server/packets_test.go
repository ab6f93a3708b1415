package main

import (
	"math"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newReceiver has one match, which has run tick 100.
func newReceiver(t testing.TB) *receiver {
	t.Helper()
	f, err := fleet.New(fleet.Config{})
	must(t, err)
	r := &receiver{fleet: f, matches: make([]match, 1)}
	must(t, r.matches[0].tick(fleet.Tick{Tick: takt.Tick{Index: 100}}))
	return r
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

func TestOnlyGoodInputMovesTheRope(t *testing.T) {
	r := newReceiver(t)
	for want, packets := range map[outcome][][]byte{
		inputInTime: {input(101, 1), input(101, 1), input(100+horizon, -1)},
		inputLate:   {input(100, 1), input(math.MinInt64, 1)},
		inputEarly:  {input(101+horizon, 1), input(math.MaxInt64, 1)},
		noSuchMatch: {wire.Packet{Kind: wire.Ping, Match: 1}.Append(nil), wire.Packet{Kind: wire.Input, Match: math.MaxUint32}.Append(nil)},
		malformed:   malformedPackets(),
	} {
		for _, data := range packets {
			if got, _ := r.handle(data); got != want {
				t.Errorf("packet %x is %s; want %s", data, got, want)
			}
		}
	}
	for index := int64(101); index < 100+3*horizon; index++ {
		must(t, r.matches[0].tick(fleet.Tick{Tick: takt.Tick{Index: index}}))
		want := wire.Packet{Kind: wire.Pong, Sent: 7, Rope: 2}
		want.Reading.Tick, want.Reading.Speed = index, wire.TickHz
		if index >= 100+horizon {
			want.Rope = 1
		}
		if _, pong := r.handle(wire.Packet{Kind: wire.Ping, Sent: 7}.Append(nil)); pong != want {
			t.Fatalf("got %+v; want %+v", pong, want)
		}
	}
}

func FuzzAnswerIsNoLongerThanThePacket(f *testing.F) {
	for _, data := range append(malformedPackets(), input(101, 1), wire.Packet{Kind: wire.Ping}.Append(nil)) {
		f.Add(data)
	}
	r := newReceiver(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		if result, reply := r.handle(data); result == answered && len(reply.Append(nil)) > len(data) {
			t.Errorf("packet %x gets the longer answer %+v", data, reply)
		}
	})
}
