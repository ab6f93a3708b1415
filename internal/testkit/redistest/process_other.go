//go:build !linux

package redistest

import (
	"os"
	"syscall"
)

var pauseSignal, continueSignal os.Signal

func endWithParent() *syscall.SysProcAttr { return nil }
