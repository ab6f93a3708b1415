package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestLogGetsAPlainLineNowAndThen(t *testing.T) {
	var out strings.Builder
	var now time.Time
	line := newLine(&out, func() time.Time { return now })
	for tenth := range 45 {
		line.Show(fmt.Sprint(tenth))
		now = now.Add(100 * time.Millisecond)
	}
	line.Done()
	if want := "3\n23\n43\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestTerminalKeepsToOneLineAndClearsIt(t *testing.T) {
	var out strings.Builder
	line := Line{out: &out, terminal: true, now: func() time.Time { return time.Time{} }}
	line.Show("first")
	line.Show("too soon")
	line.Done()
	if want := clearLine + wrapOff + "first" + wrapOn + clearLine; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
