//go:build !js && !android && !ios && !nintendosdk && !playstation5

package taktebiten

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/exp/vmhost"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// A game and its libraries read input from the engine, so a replay must feed the engine itself. The engine takes input
// only from a window, or from a host process through its package exp/vmhost. So in a replay the game's process runs the
// engine as a guest, and starts the same program again as the host. The host has the window, the GPU and the speakers.
// The guest reads the recording, and tells the host which input to give and which call to make.
//
// The two meet at two sockets in a folder that only the user can open.
const (
	hostVariable = "TAKT_EBITEN_REPLAY_HOST" // the folder
	orderSocket  = "orders"
	engineSocket = "engine"
)

// order is a message from the guest to the host. Before the first order, the guest sends the size of the window. The
// host answers only showOrder, with the viewer's input.
type order struct {
	Kind    orderKind
	Input   tickinput.Sample // for updateOrder
	Updates int              // for idleOrder
	Readout *drive.Readout   // for showOrder, if there is an overlay
}

type orderKind int

const (
	updateOrder orderKind = iota
	idleOrder
	drawOrder
	showOrder
)

// startFolder is where the program was started, which the game may have left since.
var startFolder, _ = os.Getwd()

func replay(game ebiten.Game, o *Options) (err error) {
	cfg, err := o.config()
	if err != nil {
		return err
	}
	player, err := drive.NewPlayer(game.Update, cfg)
	if err != nil {
		return err
	}
	running.Store(player.Session)
	err = playWithHost(player, game, o)
	if closeErr := player.Close(); closeErr != nil {
		return errors.Join(err, closeErr)
	}
	return err
}

func playWithHost(player *drive.Player, game ebiten.Game, o *Options) error {
	folder, err := os.MkdirTemp("", "takt")
	if err != nil {
		return fmt.Errorf("takt: Replay: %w", err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it holds only sockets
	options := *cmp.Or(o.Engine, &ebiten.RunGameOptions{})
	options.VMGuestEndpoint, err = vmhost.EndpointURLFromAddr(socketIn(folder, engineSocket))
	if err != nil {
		return fmt.Errorf("takt: Replay: %w", err)
	}
	host, err := startHost(folder)
	if err != nil {
		return fmt.Errorf("takt: Replay: %w", err)
	}

	g, played := newGuest(game, host.conn, o.Overlay), make(chan error)
	go func() {
		err := player.Play(stage{g})
		host.conn.Close() //nolint:errcheck // the host takes it as the end, and then ends this process's engine
		played <- err
	}()
	engineErr := ebiten.RunGameWithOptions(g, &options)
	close(g.engineEnded)
	host.conn.Close() //nolint:errcheck // as above
	err = <-played
	hostErr := host.wait()
	if errors.Is(err, errHostGone) {
		return fmt.Errorf("takt: Replay: %w", cmp.Or(errors.Join(engineErr, hostErr), err))
	}
	return err
}

func socketIn(folder, name string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(folder, name)}
}

// hostProcess is the guest's view of the host.
type hostProcess struct {
	command *exec.Cmd
	conn    net.Conn
	output  bytes.Buffer
	exited  chan error
}

// startHost returns once the host is ready for the engine to connect.
func startHost(folder string) (*hostProcess, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", socketIn(folder, orderSocket))
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // it has done its work

	h := &hostProcess{command: exec.Command(program, os.Args[1:]...), exited: make(chan error, 1)}
	h.command.Dir, h.command.Env = startFolder, append(os.Environ(), hostVariable+"="+folder)
	h.command.Stderr, h.command.WaitDelay = &h.output, time.Second
	if err := h.command.Start(); err != nil {
		return nil, err
	}
	go func() {
		h.exited <- h.command.Wait()
		listener.Close() //nolint:errcheck // it ends the wait for a host that never came
	}()
	if h.conn, err = listener.Accept(); err != nil {
		return nil, cmp.Or(h.wait(), errHostGone)
	}
	return h, nil
}

var errHostGone = errors.New("the process with the window has ended")

// wait returns why the host failed, if it did. A host that does not end by itself is killed.
func (h *hostProcess) wait() error {
	const patience = 5 * time.Second
	defer time.AfterFunc(patience, func() { h.command.Process.Kill() }).Stop() //nolint:errcheck // it may just have ended
	if err := <-h.exited; err != nil {
		return fmt.Errorf("%w (%w): %s", errHostGone, err, bytes.TrimSpace(h.output.Bytes()))
	}
	return nil
}

// link carries orders one way, and the viewer's input the other.
type link struct {
	*gob.Encoder
	*gob.Decoder
}

func newLink(conn net.Conn) link { return link{gob.NewEncoder(conn), gob.NewDecoder(conn)} }
