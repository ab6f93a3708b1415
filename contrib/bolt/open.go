package taktbolt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
)

const (
	fileMode = 0o600
	// A process that has just been killed holds its lock until the system has cleared it away.
	lockWait = time.Second
)

var errDamaged = errors.New("the file is damaged")

func openFile(path string) (*bbolt.DB, error) {
	if err := inspect(path); err != nil {
		return nil, err
	}
	db, err := openBolt(path, bbolt.Options{})
	if err != nil {
		return nil, err
	}
	var blank bool
	if err = db.View(func(tx *bbolt.Tx) error { blank = isBlank(tx); return checkLayout(tx) }); err == nil && blank {
		err = db.Update(createTables)
		syncFolder(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// syncFolder makes a new file's name survive a power cut, on the systems that need and allow that.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}

func openBolt(path string, options bbolt.Options) (*bbolt.DB, error) {
	options.Timeout = lockWait
	db, err := bbolt.Open(path, fileMode, &options)
	_, ofTheSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil || ofTheSystem:
		return db, err
	case errors.Is(err, bbolt.ErrTimeout):
		return nil, errors.New("the file is in use by another process or store; stop that one, or give each server its own file")
	}
	return nil, fmt.Errorf("the file is not a store of matches, or is damaged: %w", err)
}

// inspect checks a file without the right to write it, since bbolt may change a file merely by opening it.
func inspect(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a regular file")
	case info.Size() == 0:
		return nil
	}
	var pages pageTree
	if err := view(path, bbolt.Options{ReadOnly: true}, checkLength, pages.checkLinks, checkLayout, checkRecords); err != nil {
		return err
	}
	// The list of free pages is loaded while opening, so only now that the file is known to be ours and whole.
	return view(path, bbolt.Options{ReadOnly: true, PreLoadFreelist: true}, pages.checkFreePages)
}

func view(path string, options bbolt.Options, checks ...func(*bbolt.Tx) error) error {
	return catchDamage(func() error {
		db, err := openBolt(path, options)
		if err != nil {
			return err
		}
		defer func() { _ = db.Close() }() // nothing was written
		for _, check := range checks {
			if err := db.View(check); err != nil {
				return err
			}
		}
		return nil
	})
}

// catchDamage turns a panic into an error. bbolt trusts its file, so a damaged one makes it panic or read unmapped memory.
func catchDamage(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	return use()
}

// isBlank reports that nothing was ever committed, as when a process was killed while it made the file.
func isBlank(tx *bbolt.Tx) bool { return tx.ID() <= 1 }

func checkLength(tx *bbolt.Tx) error {
	info, err := os.Stat(tx.DB().Path())
	if err == nil && info.Size() < tx.Size() {
		return fmt.Errorf("%w: it is cut short, at %d of %d bytes", errDamaged, info.Size(), tx.Size())
	}
	return err
}

func checkLayout(tx *bbolt.Tx) error {
	if isBlank(tx) {
		return nil
	}
	format := tx.Bucket([]byte(formatBucket))
	if format == nil {
		return errors.New("the file is a bbolt database, but not a store of matches")
	}
	if found := format.Get([]byte(layoutKey)); string(found) != layout {
		return fmt.Errorf("the file has layout %.20q, and this build reads only layout %s; upgrade takt", found, layout)
	}
	return nil
}

// checkRecords reads every record, and compares the three tables.
func checkRecords(tx *bbolt.Tx) error {
	if isBlank(tx) {
		return nil
	}
	t := tablesOf(tx)
	if t.heads == nil || t.bodies == nil || t.owners == nil {
		return fmt.Errorf("%w: a bucket is missing", errDamaged)
	}
	var heads, bodies int
	for _, owner := range namesIn(t.owners) {
		for _, key := range namesIn(t.owners.Bucket(keyOf(owner))) {
			record, err := t.read(key, true)
			if err != nil {
				return err
			}
			if record.Version == "" || record.Owner != owner {
				return fmt.Errorf("%w: %.80q is listed under %.80q, which has no such record", errDamaged, key, owner)
			}
			if heads++; len(record.Body) > 0 {
				bodies++
			}
		}
	}
	if heads != len(namesIn(t.heads)) || bodies != len(namesIn(t.bodies)) {
		return fmt.Errorf("%w: a record is listed under no owner", errDamaged)
	}
	return nil
}
