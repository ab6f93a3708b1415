package wide

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// operands returns the values beside each edge, and seeded ones of every size. None is negative.
func operands() []int64 {
	values := []int64{0, 1, 2, 3, 1001, 60000, 1e9, 1<<31 - 1, 1<<32 - 1, 1 << 32, 1<<32 + 1,
		3037000499, 3037000500, 1<<62 - 1, 1 << 62, math.MaxInt64 - 1, math.MaxInt64}
	random := rand.New(rand.NewPCG(1, 2))
	for shift := 0; shift < 63; shift += 7 {
		values = append(values, random.Int64()>>shift)
	}
	return values
}

func product(a, b int64) *big.Int { return new(big.Int).Mul(big.NewInt(a), big.NewInt(b)) }

func nearest(n *big.Int) int64 {
	switch {
	case n.IsInt64():
		return n.Int64()
	case n.Sign() < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}

func TestMulAddDiv(t *testing.T) {
	values := operands()
	for _, a := range values {
		for _, b := range values {
			for _, add := range values {
				sum := new(big.Int).Add(product(a, b), big.NewInt(add))
				for _, div := range values[1:] {
					quotient, remainder := new(big.Int).QuoRem(sum, big.NewInt(div), new(big.Int))
					if !quotient.IsInt64() {
						remainder.SetInt64(0)
					}
					if q, r := MulAddDiv(a, b, add, div); q != nearest(quotient) || r != remainder.Int64() {
						t.Fatalf("MulAddDiv(%d, %d, %d, %d) = %d, %d; want %d, %d", a, b, add, div, q, r, nearest(quotient), remainder)
					}
				}
			}
		}
	}
}

func TestFloorAndCeil(t *testing.T) {
	values := operands()
	for _, a := range values {
		for _, b := range values {
			for _, div := range values[1:] {
				floor, remainder := new(big.Int).QuoRem(product(a, b), big.NewInt(div), new(big.Int))
				ceil := new(big.Int).Add(floor, big.NewInt(int64(remainder.Sign())))
				if down, up := Floor(a, b, div), Ceil(a, b, div); down != nearest(floor) || up != nearest(ceil) {
					t.Fatalf("%d × %d / %d is from %d to %d; want from %d to %d", a, b, div, down, up, nearest(floor), nearest(ceil))
				}
			}
		}
	}
}

func TestSumsStopAtTheLimits(t *testing.T) {
	var values []int64
	for _, value := range operands() {
		values = append(values, value, -value-1)
	}
	for _, a := range values {
		for _, b := range values {
			want := nearest(new(big.Int).Add(big.NewInt(a), big.NewInt(b)))
			if got := AddSigned(a, b); got != want {
				t.Fatalf("AddSigned(%d, %d) = %d; want %d", a, b, got, want)
			}
			if got := Add(a, b); b >= 0 && got != want {
				t.Fatalf("Add(%d, %d) = %d; want %d", a, b, got, want)
			}
		}
	}
}

func TestMulStopsAtTheLimit(t *testing.T) {
	for _, a := range operands() {
		for _, b := range operands() {
			b = min(b, math.MaxInt)
			if got, want := Mul(a, int(b)), nearest(product(a, b)); got != want {
				t.Fatalf("Mul(%d, %d) = %d; want %d", a, b, got, want)
			}
		}
	}
}
