package x11

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/takt/takt/internal/sys/xwire"
)

// ErrRootWindow is why Open refuses the root window under Xwayland.
var ErrRootWindow = errors.New("the X server is Xwayland, whose root window reports a 60 Hz timer and not the monitor's refreshes")

const opGetAtomName = 17 // of the core protocol

// The RandR extension, version 1.5. Its list of monitors always fits in a packet, which its
// list of outputs and modes may not.
const (
	opRandRQueryVersion = 0
	opGetMonitors       = 42

	monitorSize = 24 // followed by four bytes for each of its outputs
)

// checkRoot returns an error if the root window's events do not come from a monitor.
func (w *watcher) checkRoot() error {
	found, err := w.isXwayland()
	if found {
		return fmt.Errorf("%w; set Config.Window to the ID of the window that you draw in", ErrRootWindow)
	}
	return err
}

// isXwayland tries two signs. Newer versions have an extension for the purpose, and older
// ones, such as 22.1, name their monitors XWAYLAND0 and so on.
func (w *watcher) isXwayland() (bool, error) {
	const sign = "XWAYLAND"
	if _, err := w.Extension(sign); !errors.Is(err, xwire.ErrLacks) {
		return err == nil, err
	}
	names, err := w.monitorNames()
	if err != nil {
		return false, err
	}
	for _, atom := range names {
		reply, err := w.Call(xwire.Request(nil, opGetAtomName, 0, atom))
		if err != nil {
			return false, err
		}
		if bytes.HasPrefix(reply[xwire.PacketSize:], []byte(sign)) {
			return true, nil
		}
	}
	return false, nil
}

// monitorNames returns the atom that names each monitor, or none if the server cannot list them.
func (w *watcher) monitorNames() ([]uint32, error) {
	randr, err := w.Extension("RANDR")
	if errors.Is(err, xwire.ErrLacks) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	const major, minor = 1, 5
	version, err := w.Call(xwire.Request(nil, randr, opRandRQueryVersion, major, minor))
	if err != nil || xwire.Order.Uint32(version[8:]) != major || xwire.Order.Uint32(version[12:]) < minor {
		return nil, err
	}
	const inactiveToo = 0
	list, err := w.Call(xwire.Request(nil, randr, opGetMonitors, w.Root, inactiveToo))
	if err != nil {
		return nil, err
	}
	var atoms []uint32
	for at := xwire.PacketSize; at+monitorSize <= len(list); at += monitorSize + 4*int(xwire.Order.Uint16(list[at+6:])) {
		if atom := xwire.Order.Uint32(list[at:]); atom != 0 { // asking for the name of None is an error
			atoms = append(atoms, atom)
		}
	}
	return atoms, nil
}
