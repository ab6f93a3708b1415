package progress

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLogGetsAPlainLineNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		line := New(&out)
		for tenth := range 45 {
			line.Show(fmt.Sprint(tenth))
			time.Sleep(100 * time.Millisecond)
		}
		line.Done()
		if want := "3\n23\n43\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestTerminalKeepsToOneLineAndClearsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		line := Line{out: &out, terminal: true}
		line.Show("first")
		line.Show("too soon")
		line.Done()
		if want := clearLine + wrapOff + "first" + wrapOn + clearLine; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}
