package xwire

import (
	"bytes"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/xauth"
)

func TestFindCookiePicksTheFirstMatch(t *testing.T) {
	file := slices.Concat(
		xauth.Entry(familyLocal, "box", "0", "XDM-AUTHORIZATION-1", "other scheme"),
		xauth.Entry(familyLocal, "box", "0", cookieScheme, "local"),
		xauth.Entry(familyInternet, "\xc0\x00\x02\x01", "0", cookieScheme, "remote"),
		xauth.Entry(familyLocal, "box", "", cookieScheme, "any display"),
		xauth.Entry(familyWild, "", "0", cookieScheme, "any host"),
		[]byte("\x01"),
	)
	for _, c := range []struct {
		server       host
		number, want string
	}{
		{host{familyLocal, "box"}, "0", "local"},
		{host{familyLocal, "box"}, "10", "any display"},
		{host{familyLocal, "container"}, "0", "any host"},
		{hostOf(&net.TCPAddr{IP: net.ParseIP("192.0.2.1")}), "0", "remote"},
		{hostOf(&net.TCPAddr{IP: net.ParseIP("2001:db8::1")}), "1", ""},
	} {
		if got, err := findCookie(file, c.server, c.number); string(got) != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestADamagedFileGivesNoCookie(t *testing.T) {
	whole := xauth.Entry(familyWild, "box", "0", cookieScheme, "0123456789abcdef")
	damaged := [][]byte{
		append([]byte("\xef\xbb\xbf"), whole...),
		[]byte("box/unix:0  MIT-MAGIC-COOKIE-1  30313233\r\n"), // what "xauth list" prints
		bytes.Repeat([]byte{0xff}, 100),
	}
	for n := 1; n < len(whole); n++ {
		damaged = append(damaged, whole[:n])
	}
	for _, file := range damaged {
		if got, err := findCookie(file, host{}, "0"); got != nil || err == nil || !strings.Contains(err.Error(), "bad entry at byte 0") {
			t.Errorf("%q: got %q, %v", file, got, err)
		}
	}
}

func TestReadCookieSaysWhyThereIsNone(t *testing.T) {
	for path, want := range map[string]string{
		t.TempDir():        "not a regular file",
		xauth.File(t, nil): "has no MIT-MAGIC-COOKIE-1 for display 0",
		xauth.File(t, make([]byte, maxAuthoritySize+1)): "at most 1 MiB",
		filepath.Join(t.TempDir(), "absent"):            "absent",
	} {
		t.Setenv("XAUTHORITY", path)
		if _, err := readCookie("", host{}, "0"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("err = %v, want %q", err, want)
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(xauth.Entry(familyWild, "", "0", cookieScheme, "secret"), uint8(0))
	f.Add(bytes.Repeat([]byte{2, 0}, 200), uint8(1))
	f.Fuzz(func(t *testing.T, data []byte, screen uint8) {
		if cookie, err := findCookie(data, host{}, "0"); err == nil && !bytes.Contains(data, cookie) {
			t.Errorf("made up the cookie %q", cookie)
		}
		if s, err := parseSetup(data, int(screen)); err == nil && !bytes.Contains(data, Order.AppendUint32(nil, s.Root)) {
			t.Errorf("made up the root window %#x", s.Root)
		}
	})
}
