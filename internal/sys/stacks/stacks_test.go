package stacks

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDumpsTakeAHundredthOfRealTime(t *testing.T) {
	for _, c := range []struct {
		goroutines int
		cost       time.Duration
		wantSome   bool
	}{
		{10, 300 * time.Microsecond, true},
		{1000, 1500 * time.Microsecond, true},
		{10_000, 17 * time.Millisecond, true},
		{1000, 40 * time.Millisecond, true}, // deep stacks
		{100_000, 175 * time.Millisecond, false},
	} {
		var now, spent time.Duration
		b := budget{now: func() time.Duration { return now }, goroutines: func() int { return c.goroutines }}
		for ; now < 10*time.Minute; now += 10 * time.Millisecond {
			b.spend(func(int) (Dump, bool) { now, spent = now+c.cost, spent+c.cost; return Dump("x"), true })
		}
		if most := now/100 + c.cost; spent > most || c.wantSome && spent < most*9/10 || !c.wantSome && spent > 0 {
			t.Errorf("dumps of %d goroutines took %v of %v", c.goroutines, spent, now)
		}
	}
}

func waitHere(done chan struct{}) { <-done }

func TestFindGivesOneGoroutinesStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done := make(chan struct{})
		defer close(done)
		go waitHere(done)
		synctest.Wait()
		dump := new(Reader).Read()
		if stack := string(dump.Find("stacks.waitHere(")); !strings.HasPrefix(stack, "goroutine ") || !strings.Contains(stack, "chan receive") || strings.Contains(stack, "\n\n") {
			t.Errorf("got %q", stack)
		}
		if stack := dump.Find("no such function"); stack != nil {
			t.Errorf("got %q; want nil", stack)
		}
	})
}
