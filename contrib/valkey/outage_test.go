package taktvalkey_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/internal/testkit/redistest"
)

// These tests count calls and do not time them: the first call after an outage must succeed.

func plainAndTLS(t *testing.T, test func(*testing.T, redistest.Config)) {
	t.Run("plain", func(t *testing.T) { test(t, redistest.Config{Password: secret}) })
	t.Run("TLS", func(t *testing.T) { test(t, redistest.Config{Password: secret, TLS: true}) })
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestTheFirstCallAfterARestartSucceeds(t *testing.T) {
	plainAndTLS(t, func(t *testing.T, config redistest.Config) {
		config.Persist = true
		server := redistest.Start(t, config)
		store := open(t, server.URL())
		must(0, writeSample(t.Context(), store))
		for _, end := range []func(){server.Kill, server.Stop} {
			end()
			for range 200 { // enough to make a client back off
				wantError(t, writeSample(t.Context(), store), server.Addr)
			}
			server.Restart()
			if !hasSample(t, store) {
				t.Error("the record is gone")
			}
		}
	})
}

func TestAPausedServerHoldsNoCallPastItsContext(t *testing.T) {
	plainAndTLS(t, func(t *testing.T, config redistest.Config) {
		server := redistest.Start(t, config)
		store := open(t, server.URL())
		must(0, writeSample(t.Context(), store))
		server.Pause()

		cancelled, cancel := context.WithCancel(t.Context())
		time.AfterFunc(50*time.Millisecond, cancel)
		overBuffers := durable.Record{Key: "large", Version: "1", Body: make([]byte, 16<<20)}
		if _, err := store.Write(cancelled, []durable.Write{{Record: overBuffers}}); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled Write gave %v", err)
		}
		var calls sync.WaitGroup
		for range 40 {
			calls.Go(func() {
				if _, err := store.Owners(briefly(t)); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("Owners gave %v; want its deadline", err)
				}
			})
		}
		calls.Wait()

		server.Continue()
		if !hasSample(t, store) {
			t.Error("Read gave another call's reply")
		}

		server.Pause()
		time.AfterFunc(50*time.Millisecond, func() { _ = store.Close() })
		wantError(t, writeSample(t.Context(), store), "the store is closed")
		wantError(t, writeSample(t.Context(), store), "the store is closed")
	})
}

// relay passes connections on to a server. It swallows the requests of the first few, as a NAT does that has forgotten them.
type relay struct {
	addr                string
	accepted, forgotten atomic.Int32
}

func startRelay(t *testing.T, server string) *relay {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{addr: listener.Addr().String()}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.pass(near, must(net.Dial("tcp", server)), r.accepted.Add(1))
		}
	}()
	return r
}

func (r *relay) pass(near, far net.Conn, number int32) {
	defer func() { _, _ = near.Close(), far.Close() }()
	go func() { _, _ = io.Copy(near, far) }()
	for buffer := make([]byte, 4096); ; {
		n, err := near.Read(buffer)
		if err != nil {
			return
		}
		if number > r.forgotten.Load() {
			_, _ = far.Write(buffer[:n])
		}
	}
}

func TestBlackHoledConnectionsCostOneCall(t *testing.T) {
	plainAndTLS(t, func(t *testing.T, config redistest.Config) {
		server := redistest.Start(t, config)
		relay := startRelay(t, server.Addr)
		store := open(t, strings.Replace(server.URL(), server.Addr, relay.addr, 1))
		server.Pause() // so that the calls overlap, and leave several idle connections
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() { must(0, writeSample(t.Context(), store)) })
		}
		for relay.accepted.Load() < 3 {
			time.Sleep(time.Millisecond)
		}
		server.Continue()
		calls.Wait()

		relay.forgotten.Store(relay.accepted.Load())
		wantError(t, writeSample(briefly(t), store), "deadline exceeded")
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if err := writeSample(ctx, store); err != nil {
			t.Errorf("the second call gave %v", err)
		}
	})
}
