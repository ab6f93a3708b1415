// Package internal_test checks the table of packages in docs/reference/architecture.md.
package internal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

const (
	module = "github.com/takt/takt"
	// root is the table's name for the top folder.
	root = "takt"
)

// row is a row of the table.
type row struct {
	folders, imports []string
	importsAnything  bool
	lacks            string // its last column
	used             map[string]bool
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

func codeSpans(cell string) (spans []string) {
	for _, match := range codeSpan.FindAllStringSubmatch(cell, -1) {
		spans = append(spans, match[1])
	}
	return spans
}

// readTable returns the row of each folder.
func readTable(t *testing.T) map[string]*row {
	page, err := os.ReadFile("../docs/reference/architecture.md")
	simtest.Must(t, err)
	rows := map[string]*row{}
	for line := range strings.Lines(string(page)) {
		if cells := strings.Split(line, "|"); strings.HasPrefix(line, "| `") {
			r := &row{codeSpans(cells[1]), codeSpans(cells[3]), strings.Contains(cells[3], "anything"), cells[4], map[string]bool{}}
			for _, folder := range r.folders {
				rows[folder] = r
			}
		}
	}
	return rows
}

// listedFolder returns the folder of the table that covers a package, or "" if none does.
func listedFolder(rows map[string]*row, folder string) string {
	if folder == "." {
		return root
	}
	for ; folder != "."; folder = path.Dir(folder) {
		if rows[folder] != nil {
			return folder
		}
	}
	return ""
}

func TestPackagesKeepToTheTable(t *testing.T) {
	rows := readTable(t)
	simtest.Must(t, filepath.WalkDir("..", func(file string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(file), "../")
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		if folder := listedFolder(rows, path.Dir(name)); folder == "" {
			t.Errorf("%s has no row", name)
		} else {
			rows[folder].used[folder] = true
			checkImports(t, rows, folder, name, parsed)
			checkLacks(t, rows[folder], name, parsed)
		}
		return nil
	}))
	for folder, r := range rows {
		for _, listed := range append([]string{folder}, r.imports...) {
			if !r.used[listed] {
				t.Errorf("the row of %s lists %s, which is missing or unused", folder, listed)
			}
		}
	}
}

func checkImports(t *testing.T, rows map[string]*row, folder, name string, file *ast.File) {
	r := rows[folder]
	for _, spec := range file.Imports {
		inModule, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
		imported := listedFolder(rows, path.Clean("."+inModule))
		if !ok || imported == folder {
			continue
		}
		r.used[imported] = true
		if !slices.Contains(r.imports, imported) && (!r.importsAnything || imported == "internal/testkit") {
			t.Errorf("%s imports %s", name, imported)
		}
	}
}

// checkLacks looks for the signs of each thing that the row says that it has none of.
func checkLacks(t *testing.T, r *row, name string, file *ast.File) {
	units := []string{"Duration", "ParseDuration", "Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour"}
	for node := range ast.Preorder(file) {
		var has string
		switch node := node.(type) {
		case *ast.GoStmt:
			has = "goroutine"
		case *ast.SelectorExpr:
			switch from, _ := node.X.(*ast.Ident); {
			case from == nil:
			case from.Name == "time" && !slices.Contains(units, node.Sel.Name):
				has = "real time"
			case from.Name == "sync":
				has = "lock"
			}
		}
		if has != "" && strings.Contains(r.lacks, has) {
			t.Errorf("%s has a %s", name, has)
		}
	}
}
