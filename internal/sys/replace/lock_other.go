//go:build !unix || aix

package replace

import (
	"errors"
	"os"
)

// lock is not offered here, so a file's age decides. Windows also refuses to remove a file that its writer has open.
func lock(*os.File) (unlock func(), err error) { return func() {}, errors.ErrUnsupported }
