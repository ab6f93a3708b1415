package stacks

import (
	"fmt"
	"math"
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

func waitHere(ids chan ID, done chan struct{}) {
	ids <- Current(new([64]byte))
	<-done
}

func TestTextTellsApartGoroutinesInOneFunction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ids, done := make(chan ID, 3), make(chan struct{})
		defer close(done)
		for range cap(ids) {
			go waitHere(ids, done)
		}
		synctest.Wait()
		dump := new(Reader).Read()
		for range cap(ids) {
			id := <-ids
			stack := string(dump.Text(id))
			if !strings.HasPrefix(stack, fmt.Sprintf("goroutine %d [chan receive", id)) || strings.Count(stack, "stacks.waitHere(") != 1 ||
				!strings.HasSuffix(stack, "\n") || strings.Contains(stack, "\n\n") {
				t.Errorf("goroutine %d: got %q", id, stack)
			}
		}
		if stack := dump.Text(math.MaxUint64); stack != nil {
			t.Errorf("got %q; want nil", stack)
		}
	})
}

func TestCurrentAllocatesNothing(t *testing.T) {
	scratch := new([64]byte)
	if allocs := testing.AllocsPerRun(10, func() { Current(scratch) }); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}
