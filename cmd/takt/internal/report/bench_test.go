package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/takt/takt/cmd/takt/internal/report/samplelog"
)

// BenchmarkReport reads a 32-column PresentMon log and prints its table. The
// two sizes show whether the cost is linear.
func BenchmarkReport(b *testing.B) {
	for _, frames := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(frames), func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "log.csv"))
			if err != nil {
				b.Fatal(err)
			}
			if err := errors.Join(samplelog.Write(file, frames), file.Close()); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if err := (&Command{Files: []string{file.Name()}}).Run(io.Discard, io.Discard); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(frames), "ns/frame")
		})
	}
}
