// Package percentile holds the project's one exact percentile routine.
package percentile

import (
	"math"
	"slices"
)

// Number is a sample type. It includes time.Duration.
type Number interface {
	~int | ~int64 | ~float64
}

// Of returns the p-quantile of sorted, which must be in ascending order. It
// interpolates linearly at rank p × (N − 1), as PresentMon does. A p outside 0
// to 1 is clamped, an integer result is rounded to the nearest, and an empty
// slice gives zero.
func Of[T Number](sorted []T, p float64) T {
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

// Replace keeps a sliding window sorted. It puts value in place of old, which must be in sorted.
func Replace[T Number](sorted []T, old, value T) {
	i, _ := slices.BinarySearch(sorted, old)
	for ; i > 0 && sorted[i-1] > value; i-- {
		sorted[i] = sorted[i-1]
	}
	for ; i < len(sorted)-1 && sorted[i+1] < value; i++ {
		sorted[i] = sorted[i+1]
	}
	sorted[i] = value
}
