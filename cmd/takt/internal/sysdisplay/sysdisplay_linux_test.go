package sysdisplay

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/xvfb"
)

func TestOpensTheUsersServer(t *testing.T) {
	t.Setenv("DISPLAY", xvfb.Start(t, 60).Display)
	t.Setenv("XAUTHORITY", os.DevNull)
	source, err := Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(source.Err(), source.Close()); err != nil {
		t.Error(err)
	}
}

func TestUnderXwaylandAdvisesFlagsNotFields(t *testing.T) {
	t.Setenv("DISPLAY", xvfb.StartXwayland(t).Display)
	t.Setenv("XAUTHORITY", os.DevNull)
	source, err := Open(t.Context())
	if source != nil || err == nil {
		t.Fatalf("got %v, %v; want a refusal", source, err)
	}
	if text := err.Error(); !strings.Contains(text, "Xwayland") || !strings.Contains(text, "leave out --vblank") || strings.Contains(text, "Config") {
		t.Errorf("got %q; want it to name Xwayland and the flag to leave out, and no Go field", text)
	}
}

func TestSaysWhyThereIsNoSource(t *testing.T) {
	t.Setenv("DISPLAY", "")
	for system, want := range map[string]string{"linux": "DISPLAY is not set", "darwin": "this is darwin"} {
		if source, err := open(t.Context(), system); source != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v; want %q", system, source, err, want)
		}
	}
}
