//go:build unix

package x11

import (
	"errors"
	"slices"
	"testing"

	"github.com/takt/takt/internal/sys/xwire"
)

// identity is what a mock server says about itself. The zero value has only Present.
type identity struct {
	extensions []string
	randrMinor uint32
	monitors   []string // the atom of each is its index plus one, or None if it is empty
}

func (id identity) answer(asked []byte) []byte {
	const randrOpcode, badRequest = mockOpcode + 1, 1
	reply := []byte{0: xwire.PacketReply, 31: 0}
	switch {
	case asked[0] == xwire.OpQueryExtension:
		if slices.Contains(id.extensions, string(asked[8:][:xwire.Order.Uint16(asked[4:])])) {
			reply[8], reply[9] = 1, randrOpcode
		}
	case asked[0] == randrOpcode && asked[1] == opRandRQueryVersion:
		reply[8], reply[12] = 1, byte(id.randrMinor)
	case asked[0] == randrOpcode && asked[1] == opGetMonitors && id.randrMinor >= 5:
		reply[12] = byte(len(id.monitors))
		for i, name := range id.monitors {
			monitor := []byte{6: 2, 24: 0xff, 28: 0xff, 31: 0} // with two outputs
			if name != "" {
				monitor[0] = byte(i + 1)
			}
			reply = append(reply, monitor...)
		}
	case asked[0] == opGetAtomName && asked[4] >= 1 && int(asked[4]) <= len(id.monitors):
		name := id.monitors[asked[4]-1]
		reply[8] = byte(len(name))
		reply = xwire.AppendPadded(reply, []byte(name))
	default:
		return []byte{0: xwire.PacketError, 1: badRequest, 8: asked[1], 10: asked[0], 31: 0}
	}
	xwire.Order.PutUint32(reply[4:], uint32(len(reply)-xwire.PacketSize)/4)
	return reply
}

func wantRefusal(t *testing.T, config Config) {
	t.Helper()
	source, err := Open(t.Context(), config)
	if err == nil {
		_ = source.Close()
	}
	if !errors.Is(err, ErrRootWindow) {
		t.Errorf("window %#x: err = %v, want a refusal", config.Window, err)
	}
	wantError(t, err, "set Config.Window")
}

func TestUnderXwaylandOnlyTheRootWindowIsRefused(t *testing.T) {
	for name, id := range map[string]identity{
		"by its extension":     {[]string{"XWAYLAND", "RANDR"}, 5, []string{"DP-1"}},
		"by its monitor":       {[]string{"RANDR"}, 5, []string{"XWAYLAND0"}},
		"by its later monitor": {[]string{"RANDR"}, 5, []string{"left", "XWAYLAND12"}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, window := range []uint32{0, mockRoot} {
				config := mock{identity: id}.start(t, "unix")
				config.Window = window
				wantRefusal(t, config)
			}
			config := mock{identity: id}.start(t, "unix")
			config.Window = mockRoot + 1
			awaitMockLock(t, mustOpen(t, config))
		})
	}
}

func TestOtherServersRootWindowsAreFollowed(t *testing.T) {
	for name, id := range map[string]identity{
		"no RandR":          {},
		"old RandR":         {[]string{"RANDR"}, 4, nil},
		"no monitor":        {[]string{"RANDR"}, 5, nil},
		"a nameless one":    {[]string{"RANDR"}, 5, []string{""}},
		"ordinary monitors": {[]string{"RANDR"}, 5, []string{"eDP-1", "HDMI-A-0"}},
	} {
		t.Run(name, func(t *testing.T) {
			awaitMockLock(t, mustOpen(t, mock{identity: id}.start(t, "unix")))
		})
	}
}
