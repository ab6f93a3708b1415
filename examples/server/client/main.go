// Command client plays in one match of the example server, keeping its ticks just
// far enough ahead that its inputs arrive in time.
//
//	cd examples/server && go run ./client -match 7
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"net"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/netsync"
)

const (
	framesPerPing = wire.TickHz / 10
	patience      = 5 * time.Second
)

func main() {
	address := flag.String("server", "127.0.0.1:7777", "the server's UDP address")
	match := flag.Uint64("match", 0, "the match to join, counting from 0")
	flag.Parse()
	log.SetFlags(0)
	if *match > math.MaxUint32 {
		log.Fatalf("-match is %d; want at most %d", *match, uint32(math.MaxUint32))
	}
	if err := run(*address, uint32(*match)); err != nil && !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

type player struct {
	conn   net.Conn
	match  uint32
	loop   *takt.Loop // pings must be timed on the clock of its frames
	sync   *netsync.Client
	rope   atomic.Int64
	joined atomic.Bool
}

func run(address string, match uint32) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	loop, err := takt.New(takt.Config{TickRate: takt.Hz(wire.TickHz)})
	if err != nil {
		return err
	}
	defer loop.Close()

	p := &player{match: match, loop: loop}
	if p.sync, err = netsync.New(loop, netsync.Config{}); err != nil {
		return err
	}
	if p.conn, err = net.Dial("udp", address); err != nil {
		return err
	}
	var receiving sync.WaitGroup
	receiving.Go(p.receive)
	defer receiving.Wait()
	defer func() { _ = p.conn.Close() }()

	for frame := range loop.Frames(ctx) {
		if err := p.play(frame); err != nil {
			return err
		}
	}
	return loop.Err()
}

func (p *player) play(frame takt.Frame) error {
	if frame.Index%framesPerPing == 1 {
		kind := wire.Join
		if p.joined.Load() {
			kind = wire.Ping
		}
		p.send(wire.Packet{Kind: kind, Sent: p.loop.Now()})
	}
	status, err := p.sync.Steer(frame)
	switch {
	case err != nil:
		return err
	case status.Silence > patience, !status.Synced && frame.UITime > patience:
		return fmt.Errorf("no answer from match %d at %v for %v", p.match, p.conn.RemoteAddr(), patience)
	case !status.Synced:
		return nil
	case status.Jumped: // a real game would discard its predictions here
		fmt.Printf("jumped to tick %d\n", frame.LastTick+status.Offset)
	}

	for tick := range frame.Ticks() {
		p.send(wire.Packet{Kind: wire.Input, Tick: tick.Index + status.Offset, Pull: 1})
	}
	if frame.Index%wire.TickHz == 0 {
		fmt.Printf("rope %d  server tick %.1f  round trip %v  margin %v  off target %+.2f ticks  speed %.3f\n",
			p.rope.Load(), status.ServerTick, status.RoundTrip.Round(time.Microsecond),
			status.Margin.Round(time.Microsecond), status.Ahead, status.Scale)
	}
	return nil
}

// send treats a failure as one more lost packet. If it lasts, the silence ends the game.
func (p *player) send(packet wire.Packet) {
	packet.Match = p.match
	_, _ = p.conn.Write(packet.Append(nil))
}

// receive has a goroutine of its own, so that an answer is stamped when it arrives
// and not at the next frame.
func (p *player) receive() {
	buffer := make([]byte, wire.BufferSize)
	for {
		n, err := p.conn.Read(buffer)
		now := p.loop.Now()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // such as a refusal while the server restarts
			continue
		}
		pong, err := wire.Parse(buffer[:n])
		if err != nil || pong.Kind != wire.Pong || pong.Match != p.match {
			continue
		}
		if p.sync.Add(netsync.Sample{Sent: pong.Sent, Received: now, Server: pong.Reading}) == nil {
			p.rope.Store(pong.Rope)
			p.joined.Store(true)
		}
	}
}
