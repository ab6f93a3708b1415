// Package xauth makes Xauthority files for tests.
package xauth

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// Entry encodes an entry. Its fields are the host, the display's number, the scheme and the cookie.
func Entry(family uint16, fields ...string) []byte {
	b := binary.BigEndian.AppendUint16(nil, family)
	for _, field := range fields {
		b = append(binary.BigEndian.AppendUint16(b, uint16(len(field))), field...)
	}
	return b
}

// File returns the path of a new file that lasts as long as the test.
func File(tb testing.TB, content []byte) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "my cookies")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}
