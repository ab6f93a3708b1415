// Package internal_test checks the table in docs/reference/architecture.md.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

const module = "github.com/takt/takt"

var (
	// pure packages have no clock, lock or goroutine.
	pure       = regexp.MustCompile(`^internal/(engine|host|ring|wide)/`)
	pureImport = regexp.MustCompile(`^(cmp|fmt|iter|math|math/bits|runtime|slices|strconv|strings|sync/atomic|time|/internal/(engine|host|ring|wide))$`)
	pureTime   = []string{"Duration", "ParseDuration", "Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour"}
)

func mayImport(file, path string) bool {
	switch {
	case pure.MatchString(file):
		return pureImport.MatchString(path)
	case strings.HasPrefix(file, "internal/sys/"):
		return path != "" && !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "/internal/sys/") || path == "/internal/wide"
	}
	return strings.HasPrefix(file, "internal/testkit/") || !strings.HasPrefix(path, "/internal/testkit/")
}

func TestPackagesKeepToTheirWalls(t *testing.T) {
	simtest.Must(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), "../")
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if !mayImport(name, strings.TrimPrefix(strings.Trim(spec.Path.Value, `"`), module)) {
				t.Errorf("%s imports %s", name, spec.Path.Value)
			}
		}
		for node := range ast.Preorder(file) {
			if pure.MatchString(name) && usesTimeOrGoroutine(node) {
				t.Errorf("%s reads a clock or starts a goroutine", name)
			}
		}
		return nil
	}))
}

func usesTimeOrGoroutine(node ast.Node) bool {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		from, _ := selector.X.(*ast.Ident)
		return from != nil && from.Name == "time" && !slices.Contains(pureTime, selector.Sel.Name)
	}
	_, starts := node.(*ast.GoStmt)
	return starts
}
