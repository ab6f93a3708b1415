//go:build unix

package x11

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/takt/takt/clock"
	"github.com/takt/takt/internal/sys/xwire"
	"github.com/takt/takt/internal/testkit/xauth"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var now = clock.NewSystem().Now

const (
	mockOpcode = 140
	mockRoot   = 0x2a
	mockPeriod = 5 * time.Millisecond
)

// The exchanges with a server, in order; the last repeats.
const (
	atGreeting = iota
	atExtension
	atVersion
	atFirstEvent
	atRefresh
)

// mock is an X server. Its tamper function may replace any answer, or hang up by returning false.
type mock struct {
	tamper func(exchange int, answer []byte) ([]byte, bool)
	skew   time.Duration // of the server's clock
	hasty  bool          // it does not wait for refreshes

	identity identity
}

func (m mock) start(t *testing.T, network string) Config {
	t.Helper()
	address := "127.0.0.1:0"
	if network == "unix" {
		dir, err := os.MkdirTemp("", "x11") //nolint:usetesting // t.TempDir can be too long for a socket
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		address = filepath.Join(dir, "socket")
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok {
		address = fmt.Sprintf("127.0.0.1:%d", tcp.Port-xwire.FirstPort)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if client, err := listener.Accept(); err == nil {
			m.serve(client)
			_ = client.Close()
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait() // for ever, if the client leaks its socket
	})
	return Config{Display: address, Authority: xauth.File(t, nil), Timeout: time.Minute}
}

func (m mock) serve(client net.Conn) {
	for exchange := 0; ; exchange++ {
		asked, err := m.awaitExchange(client, exchange)
		if err != nil {
			return
		}
		answer, stay := m.answer(exchange, asked), true
		if m.tamper != nil {
			answer, stay = m.tamper(exchange, answer)
		}
		if _, err := client.Write(answer); err != nil || !stay {
			return
		}
	}
}

// awaitExchange reads up to the request that opens an exchange. Questions about the server's
// identity are answered on the way.
func (m mock) awaitExchange(client net.Conn, exchange int) ([]byte, error) {
	if exchange == atGreeting {
		_, err := io.ReadFull(client, make([]byte, 12))
		return nil, err
	}
	for {
		asked := make([]byte, 4)
		if _, err := io.ReadFull(client, asked); err != nil {
			return nil, err
		}
		asked = append(asked, make([]byte, 4*xwire.Order.Uint16(asked[2:])-4)...)
		if _, err := io.ReadFull(client, asked[4:]); err != nil {
			return nil, err
		}
		switch {
		case asked[0] == mockOpcode && asked[1] == xwire.OpPresentSelectInput: // has no reply
		case asked[0] == mockOpcode || exchange == atExtension:
			return asked, nil
		default:
			if _, err := client.Write(m.identity.answer(asked)); err != nil {
				return nil, err
			}
		}
	}
}

func (m mock) answer(exchange int, asked []byte) []byte {
	switch exchange {
	case atGreeting:
		b := make([]byte, 8+32+40)
		b[0], b[6], b[8+20], b[8+32] = 1, (32+40)/4, 1, mockRoot
		xwire.Order.PutUint32(b[8+4:], 0x400000)
		xwire.Order.PutUint32(b[8+8:], 0x1fffff)
		return b
	case atExtension, atVersion:
		return []byte{0: xwire.PacketReply, 8: 1, 9: mockOpcode, 31: 0}
	}
	if !m.hasty {
		time.Sleep(mockPeriod - now()%mockPeriod)
	}
	count := now() / mockPeriod
	b := []byte{0: xwire.PacketGeneric, 1: mockOpcode, 4: 2, 8: xwire.CompleteNotify, 10: xwire.KindNotifyMSC, 39: 0}
	copy(b[16:24], asked[len(asked)-36:]) // window and serial
	xwire.Order.PutUint64(b[24:], uint64((count*mockPeriod+m.skew)/time.Microsecond))
	xwire.Order.PutUint64(b[32:], uint64(count))
	return b
}

func replacing(when int, with []byte, stay bool) mock {
	return mock{tamper: func(exchange int, answer []byte) ([]byte, bool) {
		if exchange == when {
			return with, stay
		}
		return answer, true
	}}
}

func mustOpen(tb testing.TB, config Config) *Source {
	tb.Helper()
	source, err := Open(tb.Context(), config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := source.Close(); err != nil {
			tb.Error(err)
		}
	})
	return source
}

func eventually(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("gave up waiting for", what)
		}
	}
}

func awaitLock(tb testing.TB, source *Source, period, within time.Duration) {
	tb.Helper()
	eventually(tb, "a lock", func() bool {
		got, ok := source.Refresh(now())
		return ok && (got.Period-period).Abs() <= within && now()-got.At < time.Second
	})
}

func awaitMockLock(tb testing.TB, source *Source) {
	tb.Helper()
	awaitLock(tb, source, mockPeriod, 0)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.HasPrefix(err.Error(), "x11: ") || !strings.Contains(err.Error(), want) {
		t.Errorf("err = %v, want %q", err, want)
	}
}

func TestFollowsAServerAmongOtherEvents(t *testing.T) {
	chatty := mock{tamper: func(exchange int, answer []byte) ([]byte, bool) {
		if exchange == atGreeting {
			return answer, true
		}
		events := []byte{0: 34, 31: 0} // MappingNotify, which every client gets
		if exchange >= atFirstEvent {
			another := bytes.Clone(answer)
			another[22]++ // another client's serial
			clear(another[24:])
			events = append(events, another...)
		}
		return append(events, answer...), true
	}}
	for _, network := range []string{"unix", "tcp"} {
		config := chatty.start(t, network)
		t.Setenv("DISPLAY", config.Display)
		config.Display = ""
		source := mustOpen(t, config)
		awaitMockLock(t, source)
		if err := errors.Join(source.Close(), source.Err()); err != nil {
			t.Error(err)
		}
	}
}

func TestAServerOnAnotherClockIsTimedByArrival(t *testing.T) {
	awaitLock(t, mustOpen(t, mock{skew: time.Hour}.start(t, "tcp")), mockPeriod, mockPeriod/10)
}

func TestOpenNamesTheFault(t *testing.T) {
	for want, server := range map[string]mock{
		`refused the connection: "No\x1b"; no cookie was sent`: replacing(atGreeting, []byte("\x00\x03\x0b\x00\x00\x00\x01\x00No\x1b\x00"), false),

		"not an X server":         replacing(atGreeting, []byte("HTTP/1.1 400"), true),
		"cut short":               replacing(atGreeting, []byte{0: 1, 6: 8, 8 + 20: 1, 39: 0}, true),
		"closed the connection":   replacing(atVersion, []byte{xwire.PacketReply, 0}, false),
		"lacks the Present":       replacing(atExtension, []byte{0: xwire.PacketReply, 31: 0}, true),
		"want at most 4096":       replacing(atExtension, []byte{0: xwire.PacketReply, 7: 0xff, 31: 0}, true),
		"request 140.2 with erro": replacing(atFirstEvent, []byte{1: 17, 8: 2, 10: mockOpcode, 31: 0}, true),
	} {
		_, err := Open(t.Context(), server.start(t, "unix"))
		wantError(t, err, want)
	}
	absent := filepath.Join(t.TempDir(), "absent")
	_, err := Open(t.Context(), Config{Display: absent})
	wantError(t, err, "dial unix "+absent)
	_, err = Open(t.Context(), Config{Display: absent, Timeout: -1})
	wantError(t, err, "Timeout is -1ns")
}

func TestOpenGivesUpOnASilentServer(t *testing.T) {
	for exchange := range atRefresh {
		config := replacing(exchange, nil, true).start(t, "unix")
		config.Timeout = 30 * time.Millisecond
		if _, err := Open(t.Context(), config); !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("silent at exchange %d: err = %v", exchange, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cancelling := mock{tamper: func(int, []byte) ([]byte, bool) { cancel(); return nil, true }}
	if _, err := Open(ctx, cancelling.start(t, "unix")); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v, want the context's", err)
	}
}

func TestAStallIsReportedAndOutlived(t *testing.T) {
	resume := make(chan struct{})
	var withheld []byte
	config := mock{tamper: func(exchange int, answer []byte) ([]byte, bool) {
		switch exchange {
		case atRefresh: // in the middle of an event
			withheld = answer[35:]
			return answer[:35], true
		case atRefresh + 1:
			<-resume
			return append(withheld, answer...), true
		}
		return answer, true
	}}.start(t, "unix")
	config.Timeout = time.Second
	source := mustOpen(t, config)
	eventually(t, "the stall", func() bool { return source.Err() != nil })
	wantError(t, source.Err(), "no answer in 1s")
	close(resume)
	awaitMockLock(t, source)
	eventually(t, "the error to clear", func() bool { return source.Err() == nil })
}

func TestCloseInterruptsASilence(t *testing.T) {
	config := replacing(atRefresh, nil, true).start(t, "unix")
	config.Timeout = time.Hour
	source := mustOpen(t, config)
	if err := errors.Join(source.Close(), source.Err()); err != nil {
		t.Error(err)
	}
}

func TestAServerThatNeverWaitsIsNotHammered(t *testing.T) {
	var asked atomic.Int64
	began := time.Now()
	mustOpen(t, mock{hasty: true, tamper: func(_ int, answer []byte) ([]byte, bool) {
		asked.Add(1)
		return answer, true
	}}.start(t, "unix"))
	eventually(t, "100 requests", func() bool { return asked.Load() >= 100 })
	if took := time.Since(began); took < 50*time.Millisecond {
		t.Errorf("100 requests in %v", took)
	}
}
