// Package redistest starts private Redis or Valkey servers on loopback, for tests.
//
// The program is $TAKT_REDIS_SERVER, or else redis-server or valkey-server on PATH. With none, the test is skipped.
package redistest

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Config describes a server. The zero value has no password and no TLS, and keeps nothing on disk.
type Config struct {
	Password string
	// TLS makes the server speak only TLS, with the certificate in [Server.CertFile].
	TLS bool
	// Persist syncs each write to disk, so that a restart keeps the data.
	Persist bool
	// Args are further arguments, such as "--maxmemory", "1mb".
	Args []string
}

// Server is a server that ends with its test. Call its methods from the test's goroutine.
type Server struct {
	// Addr is its host and port, which a restart keeps.
	Addr string
	// CertFile and KeyFile are set with [Config.TLS]. The certificate is its own authority, and serves for a client too.
	CertFile, KeyFile string

	tb           testing.TB
	config       Config
	program, dir string
	process      *os.Process
	ended        chan struct{}
}

const startLimit = time.Minute

// Start returns a server that is ready for commands.
func Start(tb testing.TB, config Config) *Server {
	tb.Helper()
	s := &Server{tb: tb, config: config, program: findProgram(tb), dir: tb.TempDir()}
	if config.TLS {
		s.CertFile, s.KeyFile = writeCertificate(tb, s.dir)
	}
	tb.Cleanup(s.Kill)
	var err error
	for range 3 { // another process may take the port first
		s.Addr = freeAddr(tb)
		if err = s.launch(); err == nil {
			return s
		}
	}
	tb.Fatal(err)
	return nil
}

// URL is what taktvalkey.Open needs to reach the server.
func (s *Server) URL() string {
	u := url.URL{Scheme: "redis", Host: s.Addr}
	if s.config.Password != "" {
		u.User = url.UserPassword("", s.config.Password)
	}
	if s.config.TLS {
		u.Scheme, u.RawQuery = "rediss", url.Values{"ca": {s.CertFile}}.Encode()
	}
	return u.String()
}

// Stop shuts the server down in good order, and waits for that.
func (s *Server) Stop() {
	s.tb.Helper()
	s.signal(syscall.SIGTERM)
	_ = s.process.Signal(continueSignal) // in case it is paused; it may have ended already
	<-s.ended
}

// Kill ends the server without warning, if it is running.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.ended
	}
}

// Restart kills the server if it is running, and starts it again on the same port. It is empty unless [Config.Persist] is set.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	if err := s.launch(); err != nil {
		s.tb.Fatal(err)
	}
}

// Pause sends SIGSTOP. The system still accepts connections for the server, and nothing answers them.
func (s *Server) Pause() {
	s.tb.Helper()
	s.signal(pauseSignal)
}

// Continue sends SIGCONT.
func (s *Server) Continue() {
	s.tb.Helper()
	s.signal(continueSignal)
}

func (s *Server) signal(signal os.Signal) {
	s.tb.Helper()
	if err := s.process.Signal(signal); err != nil {
		s.tb.Fatalf("signalling %s: %v", s.program, err)
	}
}

func findProgram(tb testing.TB) string {
	tb.Helper()
	if pauseSignal == nil {
		tb.Skip("needs Linux")
	}
	if chosen := os.Getenv("TAKT_REDIS_SERVER"); chosen != "" {
		return chosen
	}
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	tb.Skip("needs redis-server or valkey-server on PATH, or its path in TAKT_REDIS_SERVER")
	return ""
}

func freeAddr(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func (s *Server) args() []string {
	host, port, _ := net.SplitHostPort(s.Addr)
	args := []string{"--bind", host, "--dir", s.dir, "--save", "", "--requirepass", s.config.Password}
	if s.config.TLS {
		args = append(args, "--port", "0", "--tls-port", port, "--tls-auth-clients", "optional",
			"--tls-cert-file", s.CertFile, "--tls-key-file", s.KeyFile, "--tls-ca-cert-file", s.CertFile)
	} else {
		args = append(args, "--port", port)
	}
	if s.config.Persist {
		args = append(args, "--appendonly", "yes", "--appendfsync", "always")
	}
	return append(args, s.config.Args...)
}

// launch reads the log to learn that the server is ready. An open port could be another process's, or that of a server that is still loading.
func (s *Server) launch() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	cmd := exec.Command(s.program, s.args()...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, endWithParent()
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	ended := make(chan struct{})
	s.process, s.ended = cmd.Process, ended
	go func() {
		defer close(ended)
		_ = cmd.Wait() // reports the kill
	}()
	defer time.AfterFunc(startLimit, func() { _ = cmd.Process.Kill() }).Stop()
	for {
		select {
		case <-ended:
			printed, _ := os.ReadFile(log.Name())
			return fmt.Errorf("%s did not start:\n%s", s.program, printed)
		case <-time.After(5 * time.Millisecond):
			if printed, _ := os.ReadFile(log.Name()); bytes.Contains(printed, []byte("Ready to accept connections")) {
				return nil
			}
		}
	}
}
