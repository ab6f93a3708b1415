package x11

import (
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/takt/takt/internal/sys/xwire"
	"github.com/takt/takt/internal/testkit/xauth"
	"github.com/takt/takt/internal/testkit/xvfb"
)

func TestXvfbWantsItsCookie(t *testing.T) {
	const secret, cookieScheme = "0123456789abcdef", "MIT-MAGIC-COOKIE-1"
	const familyLocal, familyWild = 256, 65535
	hostname, err := os.Hostname()
	if err != nil {
		t.Fatal(err)
	}
	good := xauth.Entry(familyLocal, hostname, "", cookieScheme, secret)
	server := xvfb.Start(t, 144, "-auth", xauth.File(t, good))
	config := configFor(server)

	for want, file := range map[string][]byte{
		"Invalid MIT-MAGIC-COOKIE-1 key": xauth.Entry(familyWild, "", "", cookieScheme, "fedcba9876543210"),
		"has no MIT-MAGIC-COOKIE-1":      xauth.Entry(familyLocal, "not"+hostname, "", cookieScheme, secret),
		"is cut short":                   good[:len(good)-1],
	} {
		config.Authority = xauth.File(t, file)
		_, err := Open(t.Context(), config)
		wantError(t, err, want)
	}
	config.Authority = xauth.File(t, good)
	awaitLock(t, mustOpen(t, config), server.Period, server.Period/100)
}

func TestXvfbScreensAndWindows(t *testing.T) {
	server := xvfb.Start(t, 144, "-screen", "1", "32x32x8")
	first, second := mustOpen(t, configFor(server)), mustOpen(t, configFor(server))
	otherScreen := configFor(server)
	otherScreen.Display += ".1"
	third := mustOpen(t, otherScreen)
	for _, source := range []*Source{first, second, third} {
		awaitLock(t, source, server.Period, server.Period/100)
	}
	if first.watcher.Root == third.watcher.Root {
		t.Errorf("both screens have the root window %#x", first.watcher.Root)
	}

	config := configFor(server)
	config.Display += ".2"
	_, err := Open(t.Context(), config)
	wantError(t, err, "no screen 2: the server has 2")

	config = configFor(server)
	config.Window = 0x7654321
	_, err = Open(t.Context(), config)
	wantError(t, err, "window 0x7654321 does not exist")
}

func TestXvfbWindowIsDestroyed(t *testing.T) {
	server := xvfb.Start(t, 144)
	config := configFor(server)
	owner := createWindow(t, server)
	config.Window, config.Timeout = owner.window, 2*time.Second
	source := mustOpen(t, config)
	awaitLock(t, source, server.Period, server.Period/100)

	_ = owner.Socket.Close() // its windows go with it
	<-source.done
	wantError(t, source.Err(), fmt.Sprintf("window %#x does not exist", config.Window))
}

func TestXwaylandRefusesTheRootWindowAndTakesAnother(t *testing.T) {
	server := xvfb.StartXwayland(t)
	config, owner := configFor(server), createWindow(t, server)
	for _, config.Window = range []uint32{0, owner.Root} {
		wantRefusal(t, config)
	}
	config.Window = owner.window
	source := mustOpen(t, config)
	eventually(t, "a lock", func() bool {
		_, ok := source.Refresh(now())
		return ok
	})
}

// createWindow returns a client that owns a new window.
func createWindow(t *testing.T, server xvfb.Server) *watcher {
	t.Helper()
	const opCreateWindow, inputOutput = 1, 1
	w := new(watcher)
	err := xwire.Connect(t.Context(), server.Display, os.DevNull, func(conn *xwire.Conn) error {
		w.Conn, w.window = conn, conn.ID(1)
		err := w.Send(opCreateWindow, 0, w.window, w.Root, 0, 8<<16|8, inputOutput<<16, 0, 0)
		// Any reply shows that the server has made the window.
		_, created := w.Extension("Present")
		return errors.Join(err, created)
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Socket.Close() })
	return w
}

func configFor(server xvfb.Server) Config {
	return Config{Display: server.Display, Authority: os.DevNull, Timeout: time.Minute}
}
