package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/takt/takt/fleet/agones"
)

const (
	maxLobbies = 10_000
	maxRewind  = time.Second
)

type options struct {
	listen, metrics, advertise, peer string
	lobbies, agonesRooms             int
	rewind, drain                    time.Duration
}

func parseFlags() (o options, err error) {
	flag.StringVar(&o.listen, "listen", "127.0.0.1:7777", "UDP address for players")
	flag.StringVar(&o.metrics, "metrics", "127.0.0.1:7778", "private HTTP address, for /metrics, /debug/takt/ and for peers")
	flag.IntVar(&o.lobbies, "matches", 100, "how many matches to keep open; any other starts with its first player")
	flag.DurationVar(&o.rewind, "rewind", 400*time.Millisecond, "how far in the past a shot may be judged; 0 turns it off")
	flag.StringVar(&o.peer, "peer", "", "URL of the server, or the service, that takes the matches on SIGTERM")
	flag.DurationVar(&o.drain, "drain", 20*time.Second, "how long to keep trying to move them")
	flag.StringVar(&o.advertise, "advertise", "", "address that players are redirected to for this server, if it is not its own")
	flag.IntVar(&o.agonesRooms, "agones", 0, "run under Agones, and offer at most so many rooms")
	flag.Parse()
	o.peer = strings.TrimSuffix(o.peer, "/")
	switch peer, err := url.Parse(o.peer); {
	case o.lobbies < 0 || o.lobbies > maxLobbies:
		return o, fmt.Errorf("-matches is %d; want from 0 to %d", o.lobbies, maxLobbies)
	case o.rewind < 0 || o.rewind > maxRewind:
		return o, fmt.Errorf("-rewind is %v; want from 0 to %v", o.rewind, maxRewind)
	case o.peer != "" && (err != nil || peer.Scheme != "http"):
		return o, fmt.Errorf("-peer is %q; want a URL such as http://127.0.0.1:7788", o.peer)
	case o.drain <= 0:
		return o, fmt.Errorf("-drain is %v; want more than 0", o.drain)
	case o.agonesRooms < 0 || o.agonesRooms > 0 && o.lobbies > 0:
		return o, fmt.Errorf("-agones is %d; want 1 or more, with -matches 0, since an open match counts as a room", o.agonesRooms)
	}
	return o, nil
}

// publicAddress returns the zero address if players reach the server at its own.
func (o options) publicAddress(ctx context.Context) (netip.AddrPort, error) {
	address := o.advertise
	if address == "" && o.agonesRooms > 0 {
		var err error
		address, err = agones.Address(ctx, agones.Config{})
		if err != nil {
			return netip.AddrPort{}, err
		}
	}
	if address == "" {
		return netip.AddrPort{}, nil
	}
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return netip.AddrPort{}, fmt.Errorf("-advertise: %w", err)
	}
	return resolved.AddrPort(), nil
}
