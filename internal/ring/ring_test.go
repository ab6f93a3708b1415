package ring

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestARingAgreesWithASlice(t *testing.T) {
	for seed := range uint64(50) {
		random, r, want := rand.New(rand.NewPCG(seed, 0)), New[int](1+int(seed%5)), []int{}
		for value := range 300 {
			switch op := random.IntN(40); {
			case op == 0:
				r.Clear()
				want = nil
			case op < 15:
				if r.Full() {
					want = want[1:]
				}
				r.Overwrite(&value)
				want = append(want, value)
			case op < 25 || len(want) == 0:
				r.Push(value)
				want = append(want, value)
			case op < 28:
				r.PopNewest()
				want = want[:len(want)-1]
			case op < 35:
				if got := r.Pop(); got != want[0] {
					t.Fatalf("seed %d: Pop gave %d; want %d", seed, got, want[0])
				}
				want = want[1:]
			default:
				i := random.IntN(len(want))
				r.Remove(i)
				want = slices.Delete(want, i, i+1)
			}
			var got []int
			for i := range r.Len() {
				got = append(got, *r.At(i))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d: it holds %v; want %v", seed, got, want)
			}
		}
	}
}
