package redistest

import (
	"os"
	"syscall"
)

var pauseSignal, continueSignal os.Signal = syscall.SIGSTOP, syscall.SIGCONT

// endWithParent is for a test that crashes, and so runs no cleanup.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
