package fleet

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestTheQueueMatchesAModel(t *testing.T) {
	for seed, spread := range []time.Duration{100 * time.Microsecond, 50 * time.Millisecond, time.Second, time.Hour} {
		var q queue
		random, model := rand.New(rand.NewPCG(uint64(seed), 0)), map[*Loop]time.Duration{}
		var pushed []*Loop
		for now := time.Duration(0); len(pushed) < 3000; {
			switch choice := random.IntN(7); {
			case choice < 3 || len(model) == 0:
				l, at := new(Loop), now+time.Duration(random.Int64N(int64(spread)))-spread/10
				pushed, model[l] = append(pushed, l), at
				q.push(l, at)
			case choice < 5:
				l := pushed[max(len(pushed)-1-random.IntN(20), 0)]
				if at, queued := model[l]; queued {
					q.remove(l, at)
					delete(model, l)
				}
			default:
				l, earliest := q.first(), slices.Min(slices.Collect(maps.Values(model)))
				at, queued := model[l]
				now, _ = q.ready()
				if !queued || keyOf(at) != keyOf(earliest) || now < at || keyOf(now) != keyOf(at) {
					t.Fatalf("spread %v: the first is at %v (queued: %t) and ready at %v; the earliest is at %v", spread, at, queued, now, earliest)
				}
				q.pop()
				delete(model, l)
			}
			if q.empty() != (len(model) == 0) {
				t.Fatalf("spread %v: empty is %t with %d loops", spread, q.empty(), len(model))
			}
		}
	}
}
