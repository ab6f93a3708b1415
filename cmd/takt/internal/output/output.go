// Package output has the forms in which run, simulate and bench give their results.
package output

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
)

// Micros converts a time to the unit of the results.
func Micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Spread describes a set of times, in microseconds.
type Spread struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// SpreadOf sorts times, and returns their spread.
func SpreadOf(times []time.Duration) Spread {
	slices.Sort(times)
	at := func(p float64) float64 { return Micros(measure.Percentile(times, p)) }
	return Spread{at(0.5), at(0.99), at(1)}
}

// WriteJSON writes a result, indented.
func WriteJSON[T any](w io.Writer, result T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
