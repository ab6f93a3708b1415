package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"net/netip"
	"os"
	"time"

	taktbolt "github.com/takt/takt/contrib/bolt"
	taktvalkey "github.com/takt/takt/contrib/valkey"
	"github.com/takt/takt/examples/server/internal/wire"
	"github.com/takt/takt/fleet/agones"
	"github.com/takt/takt/fleet/durable"
)

const maxRewind = time.Second

type options struct {
	listen, advertise, metrics string
	storeURL, file             string
	length, rewind             time.Duration
	mostMatches, agonesRooms   int
}

func parseFlags() (o options, err error) {
	flag.StringVar(&o.listen, "listen", "127.0.0.1:7777", "UDP address for players")
	flag.StringVar(&o.advertise, "advertise", "", "address at which players reach this server, if it is not that of -listen")
	flag.StringVar(&o.metrics, "metrics", "127.0.0.1:7778", "private HTTP address, for /metrics and /debug/takt/")
	flag.StringVar(&o.storeURL, "store", "", "URL of the Valkey or Redis that a cluster shares (default $STORE_URL)")
	flag.StringVar(&o.file, "file", "arena.db", "where to keep the matches if there is no -store")
	flag.DurationVar(&o.length, "length", 10*time.Minute, "how long a new match lasts")
	flag.DurationVar(&o.rewind, "rewind", 400*time.Millisecond, "how far in the past a shot may be judged; 0 turns it off")
	flag.IntVar(&o.mostMatches, "matches", 0, "start no new match while so many are here; with 0, only the load limits them")
	flag.IntVar(&o.agonesRooms, "agones", 0, "run under Agones, and offer at most so many rooms")
	flag.Parse()
	o.storeURL = cmp.Or(o.storeURL, os.Getenv("STORE_URL")) // as the flag's default, -help would print its password
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("got %d arguments; want only flags", flag.NArg())
	case o.length <= 0:
		err = fmt.Errorf("-length is %v; want more than 0", o.length)
	case o.rewind < 0 || o.rewind > maxRewind:
		err = fmt.Errorf("-rewind is %v; want from 0 to %v", o.rewind, maxRewind)
	case o.mostMatches < 0:
		err = fmt.Errorf("-matches is %d; want 0 or more", o.mostMatches)
	case o.agonesRooms < 0:
		err = fmt.Errorf("-agones is %d; want 1 or more", o.agonesRooms)
	}
	return o, err
}

func (o options) inCluster() bool { return o.storeURL != "" }

type store interface {
	durable.Store
	io.Closer
}

func (o options) openStore(ctx context.Context) (store, error) {
	if o.inCluster() {
		return taktvalkey.Open(ctx, o.storeURL)
	}
	return taktbolt.Open(o.file)
}

// publicAddress returns where the other servers are to send this one's players.
func (o options) publicAddress(ctx context.Context) (public netip.AddrPort, err error) {
	address := cmp.Or(o.advertise, o.listen)
	if o.advertise == "" && o.agonesRooms > 0 {
		if address, err = agones.Address(ctx, agones.Config{}); err != nil {
			return public, err
		}
	}
	public, err = wire.Resolve(address)
	if err == nil && o.inCluster() && (!public.IsValid() || public.Addr().IsUnspecified()) {
		err = fmt.Errorf("players cannot be sent to %s; want an address that they can reach", address)
	}
	return public, err
}
