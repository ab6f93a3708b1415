//go:build !js

package main

import (
	"bytes"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"
)

//go:embed index.html
var page []byte

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "address to serve the page on")
	flag.Parse()
	log.SetFlags(0)
	log.Fatal(serve(*address))
}

func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with -listen", err)
	}
	game, err := compileGame()
	if err != nil {
		return err
	}
	loader, err := readLoader()
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", file("index.html", page))
	mux.Handle("GET /game.wasm", file("game.wasm", game))
	mux.Handle("GET /wasm_exec.js", file("wasm_exec.js", loader))
	fmt.Printf("open http://%s/\n", listener.Addr())
	return (&http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}).Serve(listener)
}

func file(name string, content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	}
}

// compileGame builds this same package for js/wasm.
func compileGame() ([]byte, error) {
	self, ok := debug.ReadBuildInfo()
	if !ok {
		return nil, errors.New("this program does not know its own package; start it with go run")
	}
	dir, err := os.MkdirTemp("", "takt-browser")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	output := filepath.Join(dir, "game.wasm")
	build := exec.Command("go", "build", "-o", output, self.Path)
	build.Env, build.Stderr = append(os.Environ(), "GOOS=js", "GOARCH=wasm"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("compiling the game, which needs Go and a working directory inside the module: %w", err)
	}
	return os.ReadFile(output)
}

// readLoader returns the script that starts a Go program. It must come from the
// toolchain that compiled the game.
func readLoader() ([]byte, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}
	return os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "lib", "wasm", "wasm_exec.js"))
}
