package main

import (
	"errors"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// load returns the packages of the module in folder that a user can import.
func load(folder string) ([]*types.Package, error) {
	paths, err := goList(folder, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, isInternal)
	rows, err := goList(folder, append([]string{"-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	if err != nil {
		return nil, err
	}
	exportFiles := map[string]string{}
	for _, row := range rows {
		path, file, _ := strings.Cut(row, " ")
		exportFiles[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})
	packages := make([]*types.Package, len(paths))
	for i, path := range paths {
		packages[i], err = compiled.Import(path)
		if err != nil {
			return nil, err
		}
	}
	return packages, nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// goList fixes the platform, so that every machine writes the same record.
func goList(folder string, args ...string) ([]string, error) {
	list := exec.Command("go", append([]string{"list"}, args...)...)
	list.Dir, list.Env = folder, append(os.Environ(), "GOOS=linux", "GOARCH=amd64")
	out, err := list.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go list in %s: %s", folder, exit.Stderr)
	}
	return splitLines(string(out)), err
}

func splitLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}
