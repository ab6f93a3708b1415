package logreport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/cmd/takt/internal/samplelog"
	"github.com/takt/takt/internal/testkit/simtest"
)

// BenchmarkReport reads a log and prints its table. The two sizes show whether the cost is linear.
func BenchmarkReport(b *testing.B) {
	for format, write := range map[string]func(io.Writer, int) error{"presentmon": samplelog.Write, "json": writeCapFrameX, "recording": writeRecording} {
		for _, frames := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(format, "/", frames), func(b *testing.B) {
				file, err := os.Create(filepath.Join(b.TempDir(), "log"))
				simtest.Must(b, err)
				simtest.Must(b, errors.Join(write(file, frames), file.Close()))
				b.ReportAllocs()
				for b.Loop() {
					simtest.Must(b, (&Command{Files: []string{file.Name()}}).Run(io.Discard, io.Discard))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(frames), "ns/frame")
			})
		}
	}
}

func writeCapFrameX(w io.Writer, frames int) error {
	times := strings.Repeat("16.6712,", frames-1) + "17"
	_, err := fmt.Fprintf(w, `{"Runs":[{"CaptureData":{"MsBetweenPresents":[%s],"MsInPresentAPI":[%[1]s]}}]}`, times)
	return err
}

func writeRecording(w io.Writer, frames int) error {
	recorder, err := capture.NewRecorder(w, capture.Config{Lossless: true})
	if err != nil {
		return err
	}
	loop, err := takt.New(takt.Config{Clock: clock.NewSim(clock.SimConfig{}), Wait: takt.WaitEco, Observers: []takt.Observer{recorder}})
	for i := 0; i < frames && err == nil; i++ {
		_, err = loop.Next(context.Background())
	}
	return errors.Join(err, loop.Close(), recorder.Close())
}
