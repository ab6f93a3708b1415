package live

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A private address does not protect the page from other web sites. A site can point its own name at that address, and
// a browser then lets the site's scripts read the page. That is DNS rebinding. Such a request still has the site's name
// in its Host header, so the page answers only to the names that it was given.

// hosts are the names that the page answers to, beside IP addresses.
type hosts []string

func newHosts(names []string) (hosts, error) {
	known := hosts{"localhost"}
	for _, name := range names {
		if !regexp.MustCompile(`^[\w-]+(\.[\w-]+)*\.?$`).MatchString(name) {
			return nil, fmt.Errorf("live: Hosts has %q; want a whole name with no scheme or port, such as game.internal", name)
		}
		known = append(known, canonical(name))
	}
	return known, nil
}

func canonical(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

func (h hosts) check(r *http.Request) error {
	name := canonical((&url.URL{Host: r.Host}).Hostname())
	_, notIP := netip.ParseAddr(name)
	// httptest.NewRequest makes up this name, for a request that comes over no connection.
	inTest := name == "example.com" && r.Context().Value(http.LocalAddrContextKey) == nil
	if notIP == nil || inTest || slices.Contains(h, name) {
		return nil
	}
	return fmt.Errorf("live: this page answers only to localhost and IP addresses; if %q is your own name for this server, add it to live.Config.Hosts", label(name))
}
