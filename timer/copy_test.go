package timer_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

// playAtRandom makes, cancels and restarts timers for some ticks, and returns all that happened.
func playAtRandom(set *timer.Set[int], seed uint64, ticks int) (log string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range ticks {
		id := set.After(timer.Ticks(random.Int64N(90)), i)
		must(set.Countdown(3, timer.GameTime(time.Duration(1+random.IntN(400))*ms), -i))
		log += fmt.Sprint(id, set.Cancel(id-timer.ID(random.IntN(60))), set.Restart(id-timer.ID(random.IntN(60))), set.Len(), play(set, takt.Hz(60), 1))
	}
	return log
}

func TestARestoredSetPlaysAsItDidTheFirstTime(t *testing.T) {
	var set, saved timer.Set[int]
	for seed := range uint64(40) {
		saved.CopyFrom(&set)
		first := playAtRandom(&set, seed, 30)
		playAtRandom(&set, seed+100, int(seed%4)*40) // a wrong prediction
		set.CopyFrom(&saved)
		set.CopyFrom(&set)
		simtest.Equal(t, "what fired", playAtRandom(&set, seed, 30), first)
	}
	set.CopyFrom(new(timer.Set[int]))
	simtest.Equal(t, "what fired", playAtRandom(&set, 1, 30), playAtRandom(new(timer.Set[int]), 1, 30))
}

func hundredTimers() *timer.Set[string] {
	set := new(timer.Set[string])
	for i := range int64(50) {
		set.After(timer.Ticks(1000+i), "respawn")
		set.After(timer.GameTime(time.Minute-time.Duration(i)), "reload")
	}
	return set
}

func TestCopyingAllocatesNothing(t *testing.T) {
	set, saved := hundredTimers(), new(timer.Set[string])
	simtest.Equal(t, "allocations", testing.AllocsPerRun(10, func() { saved.CopyFrom(set); set.CopyFrom(saved) }), 0)
}

// It saves to a ring of eight, as a rollback game does.
func BenchmarkSaveAndRestore(b *testing.B) {
	set, saved := hundredTimers(), make([]timer.Set[string], 8)
	for i := 0; b.Loop(); i++ {
		saved[i%8].CopyFrom(set)
		set.CopyFrom(&saved[i%8])
	}
}
