package taktvalkey

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// target is what a URL says.
type target struct {
	addr, user, password string
	database             int
	prefix               string
	tls                  *tls.Config // nil for none
}

var validPrefix = regexp.MustCompile(`^[\w.:-]{1,64}$`)

// parseURL quotes nothing of a bad URL in its errors: a password with a / ? or # in it spills into the other parts.
func parseURL(text string) (t target, err error) {
	u, err := url.Parse(strings.TrimSpace(text)) // a URL from a file often ends in a newline
	if err != nil || u.Hostname() == "" || strings.Contains(text, "#") || strings.Contains(u.Path+u.RawQuery, "@") {
		return t, errors.New("the URL is malformed; want redis://[[user:]password@]host[:port][/database], with any / ? # @ or % in the password percent-encoded")
	}
	t.addr = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "6379"))
	if password, hasBoth := u.User.Password(); hasBoth {
		t.user, t.password = u.User.Username(), password
	} else {
		t.password = u.User.Username() // as redis-cli reads it
	}
	if t.database, err = strconv.Atoi(cmp.Or(strings.TrimPrefix(u.Path, "/"), "0")); err != nil || t.database < 0 {
		return t, errors.New("the URL's path is not a database's number; want one such as /0, or none")
	}
	options, err := parseOptions(u.RawQuery)
	if err != nil {
		return t, err
	}
	if t.prefix = cmp.Or(options.Get("prefix"), "takt"); !validPrefix.MatchString(t.prefix) {
		return t, errors.New("the URL's prefix is not valid; want up to 64 letters, digits and _ . : -")
	}
	switch u.Scheme {
	case "rediss", "valkeys":
		t.tls, err = loadTLS(options)
	case "redis", "valkey":
		if options.Has("ca") || options.Has("cert") || options.Has("key") {
			err = errors.New("the URL has ca, cert or key, but its scheme has no TLS; want rediss:// or valkeys://")
		}
	default:
		err = errors.New("the URL's scheme is unknown; want redis, rediss, valkey or valkeys")
	}
	return t, err
}

// parseOptions refuses what it would otherwise ignore, since a mistyped or empty prefix would mix two games' matches.
func parseOptions(query string) (url.Values, error) {
	options, err := url.ParseQuery(query)
	valid := err == nil
	for name, values := range options {
		valid = valid && slices.Contains([]string{"prefix", "ca", "cert", "key"}, name) && len(values) == 1 && values[0] != ""
	}
	if !valid {
		return nil, errors.New("the URL has an unknown, empty or repeated option; want prefix, ca, cert or key, joined by &")
	}
	return options, nil
}

func loadTLS(options url.Values) (*tls.Config, error) {
	config := new(tls.Config)
	if options.Has("ca") {
		authorities, err := os.ReadFile(options.Get("ca"))
		if err != nil {
			return nil, fmt.Errorf("the URL's ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("the URL's ca names a file with no certificate; want one in PEM")
		}
	}
	if options.Has("cert") || options.Has("key") {
		pair, err := tls.LoadX509KeyPair(options.Get("cert"), options.Get("key"))
		if err != nil {
			return nil, fmt.Errorf("the URL's cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
