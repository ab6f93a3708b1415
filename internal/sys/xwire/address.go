package xwire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"strconv"
	"strings"
)

// FirstPort is the TCP port of display 0. Display N listens N above it.
const FirstPort = 6000

// address is a parsed display name.
type address struct {
	network string
	targets []string // tried in order
	number  string   // the display's, as Xauthority spells it
	screen  int
}

// parseDisplay reads [protocol/][host]:number[.screen], or the path of a socket.
func parseDisplay(name string) (address, error) {
	if name == "" {
		return address{}, errors.New("DISPLAY is not set")
	}
	isPath := name[0] == '/'
	colon := strings.LastIndexByte(name, ':')
	if isPath && colon < strings.LastIndexByte(name, '/') {
		return address{network: "unix", targets: []string{name}, number: "0"}, nil
	}
	numberText, screenText, hasScreen := strings.Cut(name[colon+1:], ".")
	if !hasScreen {
		screenText = "0"
	}
	number, numberErr := strconv.ParseUint(numberText, 10, 16)
	screen, screenErr := strconv.ParseUint(screenText, 10, 8)
	if colon < 0 || numberErr != nil || screenErr != nil {
		return address{}, errors.New("want [host]:number[.screen], such as :0")
	}

	a := address{network: "unix", number: strconv.FormatUint(number, 10), screen: int(screen)}
	protocol, host, hasProtocol := strings.Cut(name[:colon], "/")
	if !hasProtocol {
		protocol, host = "", protocol
	}
	switch {
	case isPath: // launchd keeps ":0" in its socket's name; others do not
		a.targets = []string{name[:colon+1] + numberText, name[:colon]}
	case protocol == "unix" || protocol == "" && (host == "" || host == "unix"):
		a.targets = []string{"/tmp/.X11-unix/X" + a.number}
		if runtime.GOOS == "linux" { // the abstract socket also reaches into a private /tmp
			a.targets = []string{"@" + a.targets[0], a.targets[0]}
		}
	case protocol == "" || protocol == "tcp" || protocol == "inet" || protocol == "inet6":
		port := strconv.FormatUint(FirstPort+number, 10)
		a.network, a.targets = "tcp", []string{net.JoinHostPort(strings.Trim(host, "[]"), port)}
	default:
		return address{}, fmt.Errorf("protocol %q is not unix, tcp, inet or inet6", protocol)
	}
	return a, nil
}

// dial connects to the first target that answers.
func (a address) dial(ctx context.Context) (socket net.Conn, err error) {
	for _, target := range a.targets {
		socket, err = new(net.Dialer).DialContext(ctx, a.network, target)
		if err == nil {
			break
		}
	}
	return socket, err
}
