package xwire

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

const (
	cookieScheme = "MIT-MAGIC-COOKIE-1"

	maxAuthoritySize = 1 << 20 // some ten thousand entries

	familyInternet  = 0
	familyInternet6 = 6
	familyLocal     = 256
	familyWild      = 65535
)

// host is a server's machine as Xauthority names it.
type host struct {
	family  uint16
	address string
}

// hostOf names the machine at the far end of a socket. Loopback counts as local: that is how
// ssh files the cookie of a forwarded display.
func hostOf(remote net.Addr) host {
	if tcp, ok := remote.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		if v4 := tcp.IP.To4(); v4 != nil {
			return host{familyInternet, string(v4)}
		}
		return host{familyInternet6, string(tcp.IP)}
	}
	name, _ := os.Hostname() // without a name, wildcard entries still match
	return host{familyLocal, name}
}

// readCookie returns the cookie for a display from the file at path, or from the usual file
// if path is empty. Its error says why there is none.
func readCookie(path string, server host, number string) ([]byte, error) {
	if path == "" {
		path = os.Getenv("XAUTHORITY")
	}
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("XAUTHORITY is not set, and %w", err)
		}
		path = filepath.Join(home, ".Xauthority")
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxAuthoritySize { // a pipe could block for ever
		return nil, fmt.Errorf("%q is not a regular file of at most 1 MiB", path)
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	cookie, err := findCookie(file, server, number)
	if err != nil {
		return nil, fmt.Errorf("%q %w", path, err)
	}
	return cookie, nil
}

// findCookie returns the first matching entry's cookie; damage after it does not matter. An
// entry is a 16-bit family and four strings, each after its 16-bit length, all big-endian.
func findCookie(file []byte, server host, number string) ([]byte, error) {
	for rest := file; len(rest) > 0; {
		start, end := len(file)-len(rest), 2
		var fields [4][]byte
		for i := range fields {
			from := end + 2
			end = from
			if end <= len(rest) {
				end += int(binary.BigEndian.Uint16(rest[from-2:]))
			}
			if end > len(rest) {
				return nil, fmt.Errorf("is cut short or is not an Xauthority file: bad entry at byte %d", start)
			}
			fields[i] = rest[from:end]
		}
		owner := host{binary.BigEndian.Uint16(rest), string(fields[0])}
		display, scheme, cookie := string(fields[1]), string(fields[2]), fields[3]
		if (owner == server || owner.family == familyWild) && (display == number || display == "") && scheme == cookieScheme {
			return cookie, nil
		}
		rest = rest[end:]
	}
	return nil, fmt.Errorf("has no %s for display %s", cookieScheme, number)
}
