//go:build !js && !android && !ios && !nintendosdk && !playstation5

package taktebiten

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"net"
	"os"
	"runtime"
	"time"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/exp/vmhost"

	"github.com/takt/takt/contrib/ebiten/internal/drive"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// The host takes over before main, so that what the game does there, such as starting its music, is not done twice.
// On macOS the system calls the engine from its own threads, and Go holds such calls up until main has begun.
func init() {
	if runtime.GOOS != "darwin" {
		hostIfAsked()
	}
}

// hostIfAsked does not return in a process that was started as a replay's host.
func hostIfAsked() {
	folder := os.Getenv(hostVariable)
	if folder == "" {
		return
	}
	if err := runHost(folder); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runHost(folder string) error {
	listener, err := net.ListenUnix("unix", socketIn(folder, engineSocket))
	if err != nil {
		return err
	}
	orders, err := net.DialUnix("unix", nil, socketIn(folder, orderSocket))
	if err != nil {
		return err
	}
	if err := listener.SetDeadline(time.Now().Add(time.Minute)); err != nil { // in case the guest has died
		return err
	}
	guestsEngine, err := listener.Accept()
	if err != nil {
		return err
	}
	// Nothing is left behind now, even if both processes are killed.
	listener.Close()                              //nolint:errcheck // it has done its work
	os.Remove(socketIn(folder, orderSocket).Name) //nolint:errcheck // the guest may have done so
	os.Remove(folder)                             //nolint:errcheck // the guest tries again

	h := &host{guest: newLink(orders)}
	h.session, err = vmhost.NewGuestSession(guestsEngine, &vmhost.NewGuestSessionOptions{OnAudioStream: h.speakers.add, OnTextInput: h.feeder.beginText})
	if err != nil {
		return err
	}
	var window image.Point
	if err := h.guest.Decode(&window); err != nil {
		return err
	}
	ebiten.SetWindowSize(window.X, window.Y)
	ebiten.SetWindowTitle("Replay")
	ebiten.SetWindowResizingMode(ebiten.WindowResizingModeEnabled)
	ebiten.SetWindowClosingHandled(true)
	ebiten.SetRunnableOnUnfocused(true)
	ebiten.SetTPS(ebiten.SyncWithFPS)
	return ebiten.RunGame(h)
}

// host is the game that has a replay's window.
type host struct {
	guest    link
	session  *vmhost.GuestSession
	feeder   feeder
	speakers speakers

	engine    engine
	owesInput bool // the guest is waiting for the viewer's

	screen  *ebiten.Image // the guest's
	overlay overlay
	readout *drive.Readout // nil for none
}

// Update obeys the guest until that has something to show.
func (h *host) Update() error {
	if h.owesInput {
		var viewer tickinput.Sample
		h.engine.Sample(&viewer)
		if h.guest.Encode(viewer) != nil {
			return h.end()
		}
	}
	// Each of the guest's calls asks for the monitor, which the engine keeps only while it has a tick rate.
	ebiten.SetTPS(ebiten.DefaultTPS)
	defer ebiten.SetTPS(ebiten.SyncWithFPS)
	scale := monitorScale()
	for h.session.Err() == nil {
		var next order
		if h.guest.Decode(&next) != nil {
			break
		}
		switch next.Kind {
		case updateOrder:
			if err := h.resize(next.Input); err != nil {
				return err
			}
			h.feeder.feed(h.session, next.Input, scale)
			h.session.AdvanceTicks(1)
			h.session.WaitTicks()
		case idleOrder:
			h.session.AdvanceTicks(next.Updates)
			h.session.WaitTicks()
		case drawOrder:
			h.session.AdvanceFrame()
			h.session.WaitFrame()
		case showOrder:
			h.session.CompositeFrame()
			h.readout, h.owesInput = next.Readout, true
			ebiten.SetCursorShape(h.session.CursorShape())
			return h.speakers.update(h.session.AudioSampleRate())
		}
	}
	return h.end()
}

func (h *host) end() error {
	return cmp.Or(h.session.Err(), h.session.Close(), ebiten.Termination)
}

// resize gives the guest a screen of the recorded size, and the window that size too. The viewer's own resizing only scales the picture.
func (h *host) resize(input tickinput.Sample) error {
	size := image.Pt(input.Pixels())
	if h.screen != nil && h.screen.Bounds().Size() == size {
		return nil
	}
	width, height := input.OutsideSize()
	ebiten.SetWindowSize(int(math.Round(width)), int(math.Round(height)))
	h.screen = ebiten.NewImage(size.X, size.Y)
	return h.session.SetOutsideScreen(h.screen)
}

// The guest's screen goes straight to the final one, so the host's own is only a pixel.
func (*host) Layout(int, int) (int, int) { return 1, 1 }
func (*host) Draw(screen *ebiten.Image)  { screen.Clear() }

func (h *host) DrawFinalScreen(screen ebiten.FinalScreen, _ *ebiten.Image, _ ebiten.GeoM) {
	if h.screen == nil {
		return
	}
	window, picture := screen.Bounds().Size(), h.screen.Bounds().Size()
	zoom := min(float64(window.X)/float64(picture.X), float64(window.Y)/float64(picture.Y))
	var centred ebiten.GeoM
	centred.Scale(zoom, zoom)
	centred.Translate((float64(window.X)-zoom*float64(picture.X))/2, (float64(window.Y)-zoom*float64(picture.Y))/2)
	ebiten.DefaultDrawFinalScreen(screen, h.screen, centred)
	if h.readout != nil {
		h.overlay.draw(screen, h.readout)
	}
}
