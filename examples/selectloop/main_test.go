package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheTickerLosesTicks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		if err := compare(t.Context(), &out); err != nil {
			t.Fatal(err)
		}
		// Five ticks fall due during each message, and a ticker keeps one of them.
		const want = "time.Ticker  4 messages, 84 of 100 ticks\n" +
			"takt.Loop    4 messages, 100 of 100 ticks\n"
		if out.String() != want {
			t.Errorf("got\n%swant\n%s", &out, want)
		}
	})
}

func TestTheLoopDropsTicksBeyondItsBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := play(t.Context(), serveWithLoop, 310*time.Millisecond)
		// Fifteen ticks fall due during each message, and the default 250 ms, rounded up, holds thirteen.
		if want := (match{ticks: 92, messages: 4}); got != want || err != nil {
			t.Errorf("got %+v and %v, want %+v", got, err, want)
		}
	})
}

func TestCancellingEndsTheMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(70*time.Millisecond, cancel)
		var m match
		if err := serveWithLoop(ctx, &m, nil); !errors.Is(err, context.Canceled) || m.ticks != 3 {
			t.Errorf("got %v after %d ticks, want cancellation after 3", err, m.ticks)
		}
	})
}
