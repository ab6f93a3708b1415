package xwire

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseDisplay(t *testing.T) {
	for name, want := range map[string]string{ // network, last target, number, screen
		":0":                   "unix /tmp/.X11-unix/X0 0 0",
		":012.3":               "unix /tmp/.X11-unix/X12 12 3",
		"unix:1":               "unix /tmp/.X11-unix/X1 1 0",
		"unix/box:1":           "unix /tmp/.X11-unix/X1 1 0",
		"localhost:10.0":       "tcp localhost:6010 10 0",
		"tcp/box.example:2":    "tcp box.example:6002 2 0",
		"[::1]:1":              "tcp [::1]:6001 1 0",
		"inet6/::1:1.1":        "tcp [::1]:6001 1 1",
		"/run/org.xquartz:0.1": "unix /run/org.xquartz 0 1",
		"/run/a:b/x.sock":      "unix /run/a:b/x.sock 0 0",
	} {
		a, err := parseDisplay(name)
		if err != nil {
			t.Errorf("%q: %v", name, err)
		} else if got := fmt.Sprint(a.network, " ", a.targets[len(a.targets)-1], " ", a.number, " ", a.screen); got != want {
			t.Errorf("%q = %s, want %s", name, got, want)
		}
	}
}

func TestParseDisplayNamesTheFault(t *testing.T) {
	for want, names := range map[string][]string{
		"DISPLAY is not set": {""},
		"such as :0":         {"0", "wayland-0", ":", ":x", ":-1", ":0.", ":0.0.0", ":99999", ":0 "},
		`protocol "dnet"`:    {"dnet/box:0"},
	} {
		for _, name := range names {
			if _, err := parseDisplay(name); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: err = %v, want %q", name, err, want)
			}
		}
	}
}
