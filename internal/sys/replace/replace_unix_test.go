//go:build unix && !aix

package replace

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

func save(path, text string) error {
	return File(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func namesIn(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	simtest.Must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestTheNextSaveClearsWhatAKilledOneLeft(t *testing.T) {
	const variable = "TAKT_TEST_STALLED_SAVE"
	if path := os.Getenv(variable); path != "" {
		simtest.Must(t, File(path, func(io.Writer) error {
			fmt.Println("writing")
			_, err := io.ReadAll(os.Stdin)
			return err
		}))
		return
	}
	dir := t.TempDir()
	simtest.Must(t, os.WriteFile(filepath.Join(dir, ".takt-settings"), nil, 0o600))
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+filepath.Join(dir, "first"))
	_, err := child.StdinPipe()
	simtest.Must(t, err)
	output, err := child.StdoutPipe()
	simtest.Must(t, err)
	if err := child.Start(); err != nil {
		t.Skip("cannot start a process: ", err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	simtest.Equal(t, "the child's word", line, "writing\n")

	simtest.Must(t, save(filepath.Join(dir, "second"), "2"))
	simtest.Equal(t, "files, while the other writer lives", len(namesIn(t, dir)), 3)
	simtest.Must(t, child.Process.Kill())
	_ = child.Wait()
	simtest.Must(t, save(filepath.Join(dir, "third"), "3"))
	simtest.Equal(t, "the files", strings.Join(namesIn(t, dir), " "), ".takt-settings second third")
}

func TestSavesInOneFolderLeaveEachOtherAlone(t *testing.T) {
	dir := t.TempDir()
	var savers sync.WaitGroup
	for saver := range 8 {
		savers.Go(func() {
			for range 40 {
				if err := save(filepath.Join(dir, fmt.Sprint(saver)), "text"); err != nil {
					t.Error(err)
				}
			}
		})
	}
	savers.Wait()
	simtest.Equal(t, "the files", strings.Join(namesIn(t, dir), ""), "01234567")
}
