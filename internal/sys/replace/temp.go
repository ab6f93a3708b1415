package replace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A process that is killed cannot remove its temporary file, so the next writer in that folder does. Other
// writers may be at work there too. Each holds a lock on its file, which the system frees when a process dies.

const (
	tempPrefix = ".takt-"
	// The rest of the name is so many of these characters, from rand.Text.
	tempLetters, tempLength = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 26
	// Where files cannot be locked, one that has not been written for abandonedAfter is taken to have no writer.
	abandonedAfter = time.Minute
)

var errLocked = errors.New("another writer has the lock")

// createTemp returns a new file, and a function that frees its lock.
func createTemp(dir string) (temp *os.File, unlock func(), err error) {
	for {
		// Unlike os.CreateTemp, this leaves the permissions to the umask.
		temp, err = os.OpenFile(filepath.Join(dir, tempPrefix+rand.Text()[:tempLength]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, nil, err
		}
		// Until the file is locked, another writer can take it for abandoned. Then start again.
		unlock, err = lock(temp)
		if _, statErr := os.Stat(temp.Name()); !errors.Is(err, errLocked) && !errors.Is(statErr, fs.ErrNotExist) {
			return temp, unlock, nil
		}
		unlock()
		_ = temp.Close()
		_ = os.Remove(temp.Name())
	}
}

// removeAbandoned ignores errors, since a file that cannot be removed is no reason to fail a save.
func removeAbandoned(dir string) {
	folder, err := os.Open(dir)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(0) // os.ReadDir would also sort them
	_ = folder.Close()
	for _, name := range names {
		if rest, ok := strings.CutPrefix(name, tempPrefix); !ok || len(rest) != tempLength || strings.Trim(rest, tempLetters) != "" {
			continue
		}
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		file, err := os.OpenFile(path, os.O_WRONLY, 0) // NFS gives an exclusive lock only to a writer
		if err != nil {
			continue
		}
		unlock, err := lock(file)
		_ = file.Close()
		if err == nil || !errors.Is(err, errLocked) && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(path)
		}
		unlock()
	}
}
