package stats

import (
	"bytes"
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"runtime/trace"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/simtest"
)

// saveTraceOnHitch waits for a bad hitch, and saves the seconds that led up to it.
func saveTraceOnHitch(ctx context.Context, flight *trace.FlightRecorder, late <-chan LateFrame, path string) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case frame := <-late:
			if frame.By < 50*time.Millisecond {
				continue
			}
			log.Print(frame, "; saving ", path)
			file, err := os.Create(path)
			if err != nil {
				return err
			}
			_, err = flight.WriteTo(file)
			return errors.Join(err, file.Close())
		}
	}
}

func TestTheManualsRecipeSavesTheFlightRecorder(t *testing.T) {
	flight := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: 5 * time.Second})
	simtest.Must(t, flight.Start())
	defer flight.Stop()
	g, path := newGame(t, takt.Config{}, clock.SimConfig{}), filepath.Join(t.TempDir(), "hitch.trace")
	saved := make(chan error)
	go func() { saved <- saveTraceOnHitch(t.Context(), flight, g.monitor.LateFrames(), path) }()
	g.run(t, 30, func(index int64) {
		if index%10 == 0 {
			defer g.loop.Zone("loading a level").End()
			g.sim.Advance(time.Duration(index) * 4 * ms)
		}
	})
	simtest.Must(t, <-saved)
	file, err := os.ReadFile(path)
	simtest.Must(t, err)
	want(t, "it is a trace with the zone", bytes.HasPrefix(file, []byte("go 1.")) && bytes.Contains(file, []byte("loading a level")), true)
}

func TestTheManualHasThatRecipe(t *testing.T) {
	source, err := os.ReadFile("flight_test.go")
	simtest.Must(t, err)
	manual, err := os.ReadFile("../docs/measuring.md")
	simtest.Must(t, err)
	_, recipe, _ := strings.Cut(string(source), "func saveTraceOnHitch")
	recipe, _, _ = strings.Cut(recipe, "func Test")
	want(t, "it is there", strings.Contains(string(manual), strings.Replace(strings.TrimSpace(recipe), "LateFrame", "stats.LateFrame", 1)), true)
}
