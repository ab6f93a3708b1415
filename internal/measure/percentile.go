package measure

import (
	"math"
	"slices"
)

// Number is a sample type. It includes time.Duration.
type Number interface {
	~int | ~int64 | ~float64
}

// Percentile returns the p-quantile of sorted, which must be in ascending order. It
// interpolates linearly at rank p × (N − 1), as PresentMon does. A p outside 0
// to 1 is clamped, an integer result is rounded to the nearest, and an empty
// slice gives zero.
func Percentile[T Number](sorted []T, p float64) T {
	if len(sorted) == 0 {
		return 0
	}
	if !(p > 0) { // Written this way to catch NaN too.
		return sorted[0]
	}
	last := len(sorted) - 1
	rank, fraction := math.Modf(min(p, 1) * float64(last))
	below := int(rank)
	if below == last {
		return sorted[last]
	}
	step := fraction * float64(sorted[below+1]-sorted[below])
	if integer := T(1)/2 == 0; integer {
		step = math.Round(step)
	}
	return sorted[below] + T(step)
}

// Median returns the median of values in any order, which it leaves as they are.
func Median[T Number](values []T) T { return Percentile(slices.Sorted(slices.Values(values)), 0.5) }
