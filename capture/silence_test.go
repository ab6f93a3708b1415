package capture

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/testkit/simtest"
)

// lastOf reads a recording to its end.
func lastOf(t *testing.T, reader *Reader) (last Row, silence time.Duration, stuck bool) {
	t.Helper()
	for row := range reader.Rows() {
		last = row
	}
	simtest.Must(t, reader.Err())
	return last, reader.Silence().Length, reader.Silence().Stuck
}

func opened(t *testing.T, recording string) *Reader {
	t.Helper()
	reader, err := NewReader(strings.NewReader(recording))
	simtest.Must(t, err)
	return reader
}

func TestAFrameThatDoesNotEndIsOnRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var file bytes.Buffer
		recorder, err := NewRecorder(&file, Config{})
		simtest.Must(t, err)
		ring, err := NewRing(time.Minute, Config{})
		simtest.Must(t, err)
		loop := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{recorder, ring}})
		for range 10 {
			simtest.Next(t, loop)
		}
		time.Sleep(10*time.Minute + ms)
		synctest.Wait()
		for name, reader := range map[string]*Reader{"file": opened(t, file.String()), "saved ring": opened(t, saved(t, ring)), "ring": ring.Latest(time.Second)} {
			last, silence, stuck := lastOf(t, reader)
			simtest.Equal(t, name, fmt.Sprint(last.Index, stuck), "9 true")
			simtest.Near(t, name+": the silence", silence, 580*time.Second, 21*time.Second)
		}
		simtest.Near(t, "lines about it", strings.Count(file.String(), stuckPrefix), 70, 20)

		simtest.Next(t, loop)
		simtest.Must(t, loop.Close())
		time.Sleep(time.Minute)
		simtest.Must(t, recorder.Close())
		for name, reader := range map[string]*Reader{"file": opened(t, file.String()), "saved ring": opened(t, saved(t, ring))} {
			last, silence, stuck := lastOf(t, reader)
			simtest.Equal(t, name+", once the frame has ended", fmt.Sprint(last.Index, silence, stuck), "11 0s false")
		}
		_, silence, stuck := lastOf(t, ring.Latest(time.Second))
		simtest.Equal(t, "the ring of a loop that has ended", fmt.Sprint(silence, stuck), "1m0s false")
	})
}

func waitForGood(release <-chan struct{}) { <-release }

func TestAFrameThatDoesNotEndHasItsStackOnRecord(t *testing.T) {
	simtest.SkipWithoutStacks(t)
	synctest.Test(t, func(t *testing.T) {
		ring, err := NewRing(time.Minute, Config{Stacks: true})
		simtest.Must(t, err)
		loop, release := simtest.NewLoop(t, takt.Config{Observers: []takt.Observer{ring}}), make(chan struct{})
		go func() {
			for frame := range loop.Frames(t.Context()) {
				if frame.Index == 5 {
					waitForGood(release)
				}
			}
		}()
		time.Sleep(time.Minute)
		for name, reader := range map[string]*Reader{"saved ring": opened(t, saved(t, ring)), "ring": ring.Latest(time.Second)} {
			lastOf(t, reader)
			stack := reader.Silence().Stack
			simtest.Equal(t, name, stack.State+" in "+measure.WithoutPath(stack.Function), "chan receive in capture.waitForGood")
		}
		close(release)
	})
}

func TestARingKeepsAHangThatIsLongerThanItself(t *testing.T) {
	for hangsAt := int64(60); hangsAt < 70; hangsAt++ { // one of them ends a block
		ring, err := NewRing(time.Second, Config{})
		simtest.Must(t, err)
		loop, sim := newLoop(t, takt.Config{}, ring)
		for frame := range loop.Frames(t.Context()) {
			if frame.Index == hangsAt {
				sim.Advance(time.Minute)
			} else if frame.Index == hangsAt+30 {
				break
			}
		}
		simtest.Equal(t, "the first of the latest frames", slices.Collect(ring.Latest(time.Second).Rows())[0].Index, hangsAt)
		simtest.Equal(t, "the hang is saved", slices.Collect(opened(t, saved(t, ring)).Rows())[0].Index <= hangsAt, true)
	}
}

func TestVersion4KeepsTheTargetTheCapTheSlowTickAndAHang(t *testing.T) {
	reader := opened(t, fixture(t, "version4/host.takt"))
	var got []string
	for row := range reader.Rows() {
		if found := row.Timing.Findings; found != nil && found.Stack.Tick > 0 {
			got = append(got, fmt.Sprint("tick ", found.Stack.Tick, " of ", row.LastTick))
		}
		if setting := fmt.Sprint(row.Target, row.Cap, row.Unfocused); !slices.Contains(got, setting) {
			got = append(got, setting)
		}
	}
	silence := reader.Silence()
	simtest.Equal(t, "the recording", fmt.Sprint(reader.Target(), got, silence.Length.Round(time.Second), silence.Stuck, reader.Truncated()), "60Hz [16.666667ms 0s false 100ms 100ms true tick 23 of 25] 3s true true")
}

func TestABadTargetIsRefused(t *testing.T) {
	_, inConfig := NewRing(time.Second, Config{Target: takt.Hz(-1)})
	ring, err := NewRing(time.Second, Config{})
	simtest.Must(t, err)
	_, inFile := NewReader(strings.NewReader(strings.Replace(fixture(t, "version4/host.takt"), `"target":"60Hz"`, `"target":"0.00001Hz"`, 1)))
	if inConfig == nil || ring.SetTarget(takt.Hz(-1)) == nil || inFile == nil || errors.Is(inFile, ErrIncomplete) {
		t.Errorf("got %v and %v; want errors", inConfig, inFile)
	}
}
