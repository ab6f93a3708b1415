package logreport

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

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
			b.Run(fmt.Sprint(format, "/", frames), func(b *testing.B) { benchmarkLog(b, write, frames, "") })
		}
	}
}

// BenchmarkLongestLogs writes files of up to 3 GB, so it is left out with -short. Each
// case should stay under 175 MB, but for the day's recording, which may take 400 MB.
func BenchmarkLongestLogs(b *testing.B) {
	if testing.Short() {
		b.Skip("its files are large")
	}
	list := rowsOf("", func(w io.Writer, _ int, ms, _ float64) { fmt.Fprintf(w, "%.3f\n", ms) })
	mangoHud := rowsOf("fps,frametime,elapsed\n", func(w io.Writer, _ int, ms, now float64) { fmt.Fprintf(w, "%.4f,%.4f,%.0f\n", 1000/ms, ms, now*1e6) })
	interleaved := rowsOf("Application,ProcessID,SwapChainAddress,Dropped,MsBetweenPresents,MsBetweenDisplayChange\n",
		func(w io.Writer, i int, ms, _ float64) { fmt.Fprintf(w, "game.exe,%d,0x1A0,0,%.4f,%.4[2]f\n", i%4, ms) })
	b.Run("presentmon", func(b *testing.B) { benchmarkLog(b, samplelog.Write, 10_000_000, "") })
	b.Run("interleaved", func(b *testing.B) { benchmarkLog(b, interleaved, 10_000_000, "") })
	b.Run("mangohud", func(b *testing.B) { benchmarkLog(b, mangoHud, 10_000_000, "") })
	b.Run("list", func(b *testing.B) { benchmarkLog(b, list, 10_000_000, "") })
	b.Run("day's recording", func(b *testing.B) { benchmarkLog(b, writeRecording, 24*3600*60, "") })
	b.Run("51 million lines", func(b *testing.B) { benchmarkLog(b, list, 51_000_000, "over the limit") })
}

// benchmarkLog reports the time and the peak memory of a report on a log, or of its refusal.
func benchmarkLog(b *testing.B, write func(io.Writer, int) error, frames int, refusal string) {
	file, err := os.Create(filepath.Join(b.TempDir(), "log"))
	simtest.Must(b, err)
	simtest.Must(b, errors.Join(write(file, frames), file.Close()))
	b.ReportAllocs()
	var peak uint64
	for b.Loop() {
		peak = max(peak, peakMemory(func() { err = (&Command{Files: []string{file.Name()}}).Run(io.Discard, io.Discard) }))
		if (err != nil) != (refusal != "") || !strings.Contains(fmt.Sprint(err), refusal) {
			b.Fatalf("got %v, want %q", err, refusal)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(frames), "ns/frame")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}

// peakMemory returns the most bytes that the runtime held from the system while work ran.
func peakMemory(work func()) (peak uint64) {
	debug.FreeOSMemory()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for running := true; running; {
		select {
		case <-done:
			running = false
		case <-time.After(10 * time.Millisecond):
		}
		metrics.Read(held)
		peak = max(peak, held[0].Value.Uint64()-held[1].Value.Uint64())
	}
	return peak
}

// rowsOf returns a writer of logs at about 60 frames a second. Each row is given its frame time and the clock, in ms.
func rowsOf(header string, row func(w io.Writer, i int, ms, now float64)) func(io.Writer, int) error {
	return func(w io.Writer, frames int) error {
		out, random, now := bufio.NewWriter(w), rand.New(rand.NewPCG(1, 2)), 0.0
		fmt.Fprint(out, header)
		for i := range frames {
			ms := 16.6667 + 0.4*random.NormFloat64()
			now += ms
			row(out, i, ms, now)
		}
		return out.Flush()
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
