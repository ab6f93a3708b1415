package takt_test

import (
	"os"
	"strings"
	"testing"

	"github.com/takt/takt/internal/simtest"
)

// The README's program is examples/hello, so whatever builds that has compiled the README.
func TestReadmeShowsTheHelloExample(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		simtest.Must(t, err)
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	if !strings.Contains(read("README.md"), "```go\n"+read("examples/hello/main.go")+"```") {
		t.Error("README.md does not hold examples/hello/main.go as it is")
	}
}
