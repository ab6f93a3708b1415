package main

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/takt/takt/internal/testkit/simtest"
)

const releasedSource = `package game
const Limit = 10
var Default Config
type Config struct { Rate int "json:\"rate\""; base; spare int }
type base struct { Name string }
func (base) Title() string
func (c Config) Valid() bool
func (c *Config) Reset()
type Clock interface { Now() int64 }
type Kind uint8
type hidden struct { Count int }
func New(c Config, each func(tick int), more ...Kind) (*hidden, error)
func First[T any](all []T) T { return all[0] }
type Box[V any] struct { value V }
`

func linesOf(t *testing.T, source string) []string {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "game.go", source, 0)
	simtest.Must(t, err)
	pkg, err := (&types.Config{IgnoreFuncBodies: true}).Check("example.com/owner/game", files, []*ast.File{file}, nil)
	simtest.Must(t, err)
	return describe([]*types.Package{pkg})
}

func emptyRecord(t *testing.T) record {
	t.Helper()
	r := record{t.TempDir()}
	simtest.Must(t, errors.Join(r.write(releasedFile, nil), r.write(nextFile, nil)))
	return r
}

func releasedRecord(t *testing.T) record {
	t.Helper()
	r := emptyRecord(t)
	simtest.Must(t, r.apply("release", linesOf(t, releasedSource)))
	return r
}

func (r record) text(t *testing.T, name string) string {
	t.Helper()
	lines, err := r.read(name)
	simtest.Must(t, err)
	return marked("", lines)
}

func TestRecordIsSortedTextWithOneFactALine(t *testing.T) {
	simtest.Equal(t, "record", releasedRecord(t).text(t, releasedFile), `pkg game, const Limit untyped int = 10
pkg game, func First[$0 any]([]$0) $0
pkg game, func New(Config, func(int), ...Kind) (*hidden, error)
pkg game, method (*Config) Reset()
pkg game, method (Config) Title() string
pkg game, method (Config) Valid() bool
pkg game, type Box[$0 any] struct
pkg game, type Box[$0 any] struct is comparable
pkg game, type Clock interface{Now() int64}
pkg game, type Config struct
pkg game, type Config struct is comparable
pkg game, type Config struct, Rate int `+"`json:\"rate\"`"+`
pkg game, type Config struct, promoted Name string
pkg game, type Kind uint8
pkg game, type hidden struct
pkg game, type hidden struct is comparable
pkg game, type hidden struct, Count int
pkg game, var Default Config
`)
}

func TestIncompatibleChangesAreRefused(t *testing.T) {
	for _, c := range []struct{ from, to, gone string }{
		{"var Default Config", "", "var Default"},
		{"= 10", "= 11", "const Limit"},
		{"Rate int", "Rate int64", "type Config struct, Rate"},
		{`\"rate`, `\"hz`, "type Config struct, Rate"},
		{"spare int", "spare []int", "type Config struct is comparable"},
		{"value V", "value []V", "type Box[$0 any] struct is comparable"},
		{"Name string", "name string", "type Config struct, promoted Name"},
		{"Now() int64", "Now() int64; Wake()", "type Clock"},
		{"Now() int64", "Now() int64; wake()", "type Clock"},
		{"(c Config) Valid", "(c *Config) Valid", "method (Config) Valid"},
		{"...Kind", "[]Kind", "func New"},
		{"Count int", "", "type hidden struct, Count"},
		{"T any", "T comparable", "func First"},
	} {
		r, changed := releasedRecord(t), linesOf(t, strings.Replace(releasedSource, c.from, c.to, 1))
		before := r.text(t, releasedFile)
		for _, verb := range []string{"check", "record", "release"} {
			if err := r.apply(verb, changed); err == nil || !strings.Contains(err.Error(), "\n- pkg game, "+c.gone) {
				t.Errorf("%s of %q to %q: got %v; want it to name %s", verb, c.from, c.to, err, c.gone)
			}
		}
		simtest.Equal(t, "the record", r.text(t, releasedFile)+r.text(t, nextFile), before)
	}
}

func TestNamesThatUsersCannotSeeMayChange(t *testing.T) {
	renamed := strings.NewReplacer("tick int", "n int", "[T any](all []T) T", "[E any](all []E) E", "spare", "other", "base", "common")
	simtest.Must(t, releasedRecord(t).apply("check", linesOf(t, renamed.Replace(releasedSource))))
}

func TestAdditionsMustBeRecordedAndMayChangeUntilReleased(t *testing.T) {
	r := releasedRecord(t)
	for _, c := range []struct{ source, next string }{
		{"func Freeze()", "pkg game, func Freeze()\n"},
		{"", ""},
		{"func Freeze(int)", "pkg game, func Freeze(int)\n"},
	} {
		current := linesOf(t, releasedSource+c.source)
		if err := r.apply("check", current); err == nil || !strings.Contains(err.Error(), "func Freeze(") {
			t.Errorf("%q unrecorded: got %v", c.source, err)
		}
		simtest.Must(t, errors.Join(r.apply("record", current), r.apply("check", current)))
		simtest.Equal(t, nextFile, r.text(t, nextFile), c.next)
	}
	simtest.Must(t, r.apply("release", linesOf(t, releasedSource+"func Freeze(int)")))
	simtest.Equal(t, nextFile, r.text(t, nextFile), "")
	if r.apply("record", linesOf(t, releasedSource)) == nil {
		t.Error("a released function was removed")
	}
}

func TestOnlyImportablePackagesAreRecorded(t *testing.T) {
	module, r := t.TempDir(), emptyRecord(t)
	for name, text := range map[string]string{
		"go.mod":                "module example.com/owner/game\n",
		"game.go":               "package game\nimport \"example.com/owner/game/internal/part\"\nvar Used part.Used\n",
		"internal/part/part.go": "package part\ntype Used int\ntype Unused int\n",
		"cmd/main.go":           "package main\nvar Flag int\nfunc main() {}\n",
	} {
		path := filepath.Join(module, name)
		simtest.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	simtest.Must(t, run("record", r.folder, []string{module}))
	simtest.Equal(t, nextFile, r.text(t, nextFile), "pkg game, var Used game/internal/part.Used\npkg game/internal/part, type Used int\n")
}
