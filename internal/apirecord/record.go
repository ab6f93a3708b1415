package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	releasedFile = "released.txt" // every line must stay
	nextFile     = "next.txt"     // added since the release, and free to change
)

// record is the folder that holds the two files.
type record struct{ folder string }

// apply runs a verb on the lines of the current API. Every verb refuses an
// incompatible change.
func (r record) apply(verb string, current []string) error {
	released, releasedErr := r.read(releasedFile)
	next, nextErr := r.read(nextFile)
	if err := errors.Join(releasedErr, nextErr); err != nil {
		return err
	}
	current = slices.Compact(slices.Sorted(slices.Values(current)))
	added := without(current, released)
	if gone := without(released, current); len(gone) > 0 {
		return fmt.Errorf("the released API has changed incompatibly:\n%s%sUndo the change to each line marked -", marked("- ", gone), marked("+ ", without(added, next)))
	}
	switch verb {
	case "check":
		if changes := marked("- ", without(next, added)) + marked("+ ", without(added, next)); changes != "" {
			return fmt.Errorf("the API differs from %s:\n%sIf that is meant, run \"scripts/api record\"", nextFile, changes)
		}
		return nil
	case "record":
		return r.write(nextFile, added)
	case "release":
		if err := r.write(releasedFile, current); err != nil {
			return err
		}
		return r.write(nextFile, nil)
	}
	return fmt.Errorf("the verb is %q; want check, record or release", verb)
}

func (r record) read(name string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(r.folder, name))
	return splitLines(string(text)), err
}

func (r record) write(name string, lines []string) error {
	return os.WriteFile(filepath.Join(r.folder, name), []byte(marked("", lines)), 0o666)
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

// marked joins lines, each with the mark before it and a line end after it.
func marked(mark string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(mark + line + "\n")
	}
	return text.String()
}
