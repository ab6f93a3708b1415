package examples_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// find returns the files with an extension, in and under the given paths.
func find(t *testing.T, extension string, roots ...string) (paths []string) {
	t.Helper()
	for _, root := range roots {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == extension {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func between(t *testing.T, text, from, to string) string {
	t.Helper()
	_, rest, started := strings.Cut(text, from)
	inside, _, ended := strings.Cut(rest, to)
	if !started || !ended {
		t.Fatalf("found nothing between %q and %q", from, to)
	}
	return inside
}

func manual(t *testing.T) []string { return find(t, ".md", "../README.md", "../docs") }

func pages(t *testing.T) []string { return append(manual(t), "README.md", "../CONTRIBUTING.md") }

var (
	goBlock     = regexp.MustCompile("(?s)```go\n(.*?)```")
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	indentation = regexp.MustCompile(`(?m)^\t+`)
	link        = regexp.MustCompile(`(?:\]\(|src=")([^)"#]*)#?([^)"]*)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// testedCode returns the files that the manual may quote, with no indentation.
func testedCode(t *testing.T) string {
	var code strings.Builder
	for _, path := range find(t, ".go", "recipes", "hello", "bubbletea", "ebitengine", "glfw") {
		code.WriteString("\n" + read(t, path))
	}
	for _, path := range []string{"prometheus/example_test.go", "bolt/example_store_test.go", "valkey/example_store_test.go"} {
		code.WriteString("\n" + read(t, "../contrib/"+path))
	}
	return indentation.ReplaceAllString(code.String(), "")
}

func TestTheManualsCodeIsCopiedFromTestedCode(t *testing.T) {
	code, blocks := testedCode(t), 0
	for _, page := range pages(t) {
		for _, block := range goBlock.FindAllStringSubmatch(read(t, page), -1) {
			blocks++
			// Whole functions may come from different parts of a file, and a whole file from a test's package.
			for _, part := range regexp.MustCompile(`(?m)\n^func `).Split(strings.TrimPrefix(block[1], "package main\n"), -1) {
				if !strings.Contains(code, indentation.ReplaceAllString(part, "")) {
					t.Errorf("%s has code that no test runs:\n%s", page, part)
				}
			}
		}
	}
	if blocks == 0 {
		t.Error("found no code in the manual")
	}
	for _, span := range codeSpan.FindAllStringSubmatch(between(t, read(t, "../README.md"), "| I have |", "\n\n"), -1) {
		if !strings.Contains(code, span[1]) {
			t.Errorf("the README's table has code that no test runs: %s", span[1])
		}
	}
}

func anchors(page string) (all []string) {
	for _, h := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return all
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, l := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(goBlock.ReplaceAllString(read(t, page), ""), ""), -1) {
			target, anchor := page, l[2]
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to #%s, which is not in %s", page, anchor, target)
			}
		}
	}
}
