package framelog

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

func FuzzRead(f *testing.F) {
	for _, name := range fixtures {
		text := readFile(f, "testdata/"+name)
		f.Add(text)
		for _, form := range forms {
			f.Add(form(text))
		}
	}
	f.Add(recordingHead + twoRows)
	f.Add(readFile(f, "../../../../capture/testdata/game.takt"))
	for _, c := range otherKinds() {
		f.Add(c.text)
	}
	for _, c := range doubtfulLogs() {
		f.Add(c.text)
	}
	options := []Options{{}, {Column: "2"}, {Column: "fps", Rates: true}, {Column: "IntendedVsync", Unit: time.Nanosecond}}
	f.Fuzz(func(t *testing.T, text string) {
		for _, o := range options {
			checkAnyText(t, text, o)
		}
	})
}

func checkAnyText(t *testing.T, text string, o Options) {
	log, err := ReadWith("log", strings.NewReader(text), o)
	if err != nil {
		if !strings.HasPrefix(err.Error(), "log: ") || strings.ContainsAny(err.Error(), "\x1b\n") {
			t.Fatalf("unfit message %q", err)
		}
		return
	}
	if len(log.Streams) == 0 {
		t.Fatal("no streams and no error")
	}
	for _, s := range log.Streams {
		checkStream(t, s)
	}
}

func checkStream(t *testing.T, s *timeline.Stream) {
	if from, to := s.Span(); from < 0 || to < from || s.Between(0, to+1).Unmarked().Len() == 0 {
		t.Fatalf("it lasts from %v to %v", from, to)
	}
	var total time.Duration
	for _, frameTime := range timesOf(s) {
		total += frameTime
		if frameTime < 0 || total < 0 {
			t.Fatalf("frame time %v, total %v", frameTime, total)
		}
	}
	if len(timesOf(s)) == 0 || total != s.Total {
		t.Fatalf("%d frames add up to %v, but Total is %v", len(timesOf(s)), total, s.Total)
	}
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"16.667", "1,234.5", "1 234,5", "-1e-3", ".5", "1.2.3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := new(numbers).parse([]byte(text), false)
		if err == nil && (math.IsNaN(got) || math.IsInf(got, 0)) {
			t.Fatalf("%q gives %v", text, got)
		}
		known := numbers{mark: '.', proven: true}
		if quick, ok := known.parsePlain([]byte(text)); ok && (err != nil || math.Abs(quick-got) > math.Abs(got)/1e15) {
			t.Fatalf("%q gives %v the quick way, and otherwise %v, %v", text, quick, got, err)
		}
		want, plainErr := strconv.ParseFloat(text, 64)
		if plainErr == nil && strings.Trim(text, "0123456789.eE+-") == "" && (err != nil || got != want) {
			t.Fatalf("%q gives %v, %v; want %v", text, got, err, want)
		}
		swapped := strings.NewReplacer(".", ",", ",", ".").Replace(text)
		if other, otherErr := new(numbers).parse([]byte(swapped), false); other != got || (err == nil) != (otherErr == nil) {
			t.Fatalf("%q gives %v, %v but %q gives %v, %v", text, got, err, swapped, other, otherErr)
		}
	})
}
