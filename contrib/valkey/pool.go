package taktvalkey

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	mostConnections = 16
	openLimit       = 10 * time.Second
)

var errClosed = errors.New("the store is closed")

// pool gives each call a connection of its own, so that renewing a lease never queues behind a large batch of checkpoints.
//
// go-redis has a pool, but that pool would prolong an outage. After some failed dials it dials only once a second. It tries
// each dead connection in turn, and each try costs a whole deadline. And it does not interrupt a call whose context is cancelled.
// So each go-redis client here has one connection, and any error discards that client and all the idle clients.
type pool struct {
	target target
	life   context.Context
	close  context.CancelFunc
	busy   chan struct{} // a semaphore that limits the calls under way
	idle   chan *connection
}

type connection struct {
	client *redis.Client
	hangUp context.CancelFunc
}

func newPool(t target) *pool {
	p := &pool{target: t, busy: make(chan struct{}, mostConnections), idle: make(chan *connection, mostConnections)}
	p.life, p.close = context.WithCancel(context.Background())
	return p
}

// use makes one call, and names the server in its error.
func (p *pool) use(ctx context.Context, call func(context.Context, *redis.Client) error) error {
	err := p.lend(ctx, call)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case p.life.Err() != nil:
		err = errClosed
	}
	// A server that does not know a command repeats its arguments, and those of AUTH are the password.
	if complaint, _, repeats := strings.Cut(err.Error(), ", with args beginning with"); repeats {
		err = errors.New(complaint)
	}
	return fmt.Errorf("taktvalkey: %s: %w", p.target.addr, err)
}

func (p *pool) lend(ctx context.Context, call func(context.Context, *redis.Client) error) error {
	if err := errors.Join(ctx.Err(), p.life.Err()); err != nil {
		return err
	}
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return ctx.Err()
	}
	var c *connection
	select {
	case c = <-p.idle:
	default:
		c = p.newConnection()
	}
	keep := context.AfterFunc(ctx, c.hangUp)
	err := call(ctx, c.client)
	if keep() && err == nil {
		p.idle <- c
		return nil
	}
	for {
		c.hangUp()
		select {
		case c = <-p.idle:
		default:
			return err
		}
	}
}

// newConnection dials at its first call. It has no timeouts: hangUp interrupts whatever it is doing.
func (p *pool) newConnection() *connection {
	life, hangUp := context.WithCancel(p.life)
	dial := new(net.Dialer).DialContext
	if p.target.tls != nil {
		dial = (&tls.Dialer{Config: p.target.tls}).DialContext
	}
	const never = -1
	client := redis.NewClient(&redis.Options{
		Addr: p.target.addr, Username: p.target.user, Password: p.target.password, DB: p.target.database,
		Protocol: 2, DisableIdentity: true,
		MaxRetries: never, ReadTimeout: never, WriteTimeout: never, ConnMaxIdleTime: never,
		PoolSize: 2, // with 1, the first failed dial would start the dialling in the background
		Dialer: func(_ context.Context, network, addr string) (net.Conn, error) {
			conn, err := dial(life, network, addr)
			if err == nil {
				context.AfterFunc(life, func() { _ = socketOf(conn).Close() })
			}
			return conn, err
		},
	})
	context.AfterFunc(life, func() { _ = client.Close() })
	return &connection{client, hangUp}
}

// socketOf looks beneath TLS, whose Close first writes to the peer, and so can wait for one that has stalled.
func socketOf(conn net.Conn) net.Conn {
	if secure, ok := conn.(*tls.Conn); ok {
		return secure.NetConn()
	}
	return conn
}
