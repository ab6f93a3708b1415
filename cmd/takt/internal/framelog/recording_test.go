package framelog

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	recordingHead = "# takt recording version 1\n# config {}\n" +
		"frame,stamp,delta,ticks,dropped,tick_rate,frame_rate,scale,flags,ready,deadline,start,end,interval,update,draw,present,spin\n"
	twoRows = "1,100,100,1,0,60Hz,60Hz,1,d,0,100,100,160,100,10,20,30,0\n" +
		"2,200,100,1,0,60Hz,60Hz,1,d,160,200,205,265,100,10,20,30,0\n"
	closed = "# end\n"
)

func TestFrameTimesOfARecording(t *testing.T) {
	for _, c := range []struct {
		name, rows string
		want       []time.Duration
		warning    string
	}{
		{"whole", twoRows + closed, []time.Duration{105, 100}, ""},
		{"cut", twoRows + "3,30", []time.Duration{105, 100}, "log: the recording is cut short after frame 2, as by a crash or a full disk"},
		{
			"lost frames", twoRows + "# lost 6\n9,900,100,1,0,60Hz,60Hz,1,d,900,900,900,940,100,10,20,10,0\n" + closed,
			[]time.Duration{105, 100, 40}, "log: 6 frames were lost in recording, and are not in these figures",
		},
		{"clock went back", twoRows + "3,5,0,0,0,60Hz,60Hz,1,d,5,5,5,25,100,0,20,0,0\n" + closed, []time.Duration{105, 100, 20}, ""},
	} {
		log := mustRead(t, recordingHead+c.rows)
		if got := timesOf(log.Streams[0]); !slices.Equal(got, c.want) || strings.Join(log.Warnings, "") != c.warning {
			t.Errorf("%s: got %v and %q, want %v and %q", c.name, got, log.Warnings, c.want, c.warning)
		}
	}
}

func TestRecordingWithoutTimings(t *testing.T) {
	s := mustRead(t, recordingHead+"1,70,70,1,0,60Hz,60Hz,1,,0,0,0,0,0,0,0,0,0\n"+closed).Streams[0]
	if !slices.Equal(timesOf(s), []time.Duration{70}) || s.Loop.Timed {
		t.Errorf("got %v (timed: %t), want the delta and no timings", timesOf(s), s.Loop.Timed)
	}
}

func TestRecordingCopiedThroughWindows(t *testing.T) {
	text := recordingHead + twoRows + closed
	for _, form := range []string{"CRLF", "UTF-16 BE", "byte-order mark", "no last line end"} {
		if got, want := figures(mustRead(t, forms[form](text))), figures(mustRead(t, text)); got != want {
			t.Errorf("%s: got %s, want %s", form, got, want)
		}
	}
}

func TestBadRecordingNamesFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"# takt recording version 5\n":  "log: line 1: the recording is of version 5",
		recordingHead:                   "log: no frames",
		recordingHead + twoRows + "x\n": "log: line 6: the row has 1 cells",
	} {
		if _, err := Read("log", strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
