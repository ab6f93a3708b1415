//go:build unix

package logreport

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/takt/takt/internal/sys/replace"
	"github.com/takt/takt/internal/testkit/simtest"
)

func TestInterruptedExportLeavesOnlyTheOldFile(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		path := tempFile(t, "out.html", "old")
		stuck := func(_ *result, w io.Writer) error {
			_, _ = w.Write(make([]byte, 1<<20))
			err := syscall.Kill(os.Getpid(), signal)
			<-t.Context().Done()
			return err
		}
		err := new(result).export([]export{{"--html", path, stuck}, {"--trace", path + ".json", (*result).writeTrace}})
		left, readErr := os.ReadDir(filepath.Dir(path))
		simtest.Must(t, readErr)
		if !errors.Is(err, replace.ErrInterrupted) || contentOf(t, path) != "old" || len(left) != 1 {
			t.Errorf("%v: got %v, and the folder holds %v", signal, err, left)
		}
	}
}
