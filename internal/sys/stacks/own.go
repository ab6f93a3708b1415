package stacks

import (
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// Own returns the innermost function of the program's own modules. Failing that, it returns
// the innermost outside the standard library. It never returns one of takt's. The body of a
// range over a function is given as the function that it is written in. source is the file and line there.
func (t Trace) Own() (function, source string) { return thisProgram().ownOf(t) }

func (p program) ownOf(t Trace) (function, source string) {
	i := p.own(t)
	if i < 0 {
		return "", ""
	}
	if i < len(t.places) {
		source, _, _ = strings.Cut(strings.TrimSpace(t.places[i]), " +0x")
	}
	return withoutRanges(t.Functions[i]), source
}

// program tells whose code a function is.
type program struct {
	modules                []string // the user's own
	taktModule, taktFolder string
}

var thisProgram = sync.OnceValue(func() program {
	const thisPackage = "/internal/sys/stacks"
	_, thisFile, _, _ := runtime.Caller(0)
	p := program{
		taktModule: strings.TrimSuffix(reflect.TypeFor[program]().PkgPath(), thisPackage),
		taktFolder: strings.TrimSuffix(thisFile, thisPackage+"/own.go"),
	}
	info, ok := debug.ReadBuildInfo()
	if ok {
		p.modules = ownModules(info)
	}
	return p
})

// ownModules returns the main module and the rest of its workspace. Under "go run main.go"
// the main module too is listed only as a dependency with no version.
func ownModules(info *debug.BuildInfo) (paths []string) {
	if info.Main.Path != "" {
		paths = append(paths, info.Main.Path)
	}
	for _, module := range info.Deps {
		if module.Version == "(devel)" {
			paths = append(paths, module.Path)
		}
	}
	return paths
}

// own returns an index of the trace's functions, or -1.
func (p program) own(t Trace) int {
	library := -1
	for i, name := range t.Functions {
		path := packageOf(name)
		if i < len(t.places) && p.isTakts(name, t.places[i]) {
			continue
		}
		if path == "main" || slices.ContainsFunc(p.modules, func(module string) bool { return inModule(path, module) }) {
			return i
		}
		if host, _, _ := strings.Cut(path, "/"); library < 0 && strings.Contains(host, ".") {
			library = i
		}
	}
	return library
}

// isTakts needs the place, because an iterator that is inlined is named after its caller, as in
// main.main.Frame.Ticks.func3. It needs the name, because a game may be written in takt's folder.
func (p program) isTakts(name, place string) bool {
	file, inFolder := strings.CutPrefix(place, p.taktFolder+"/")
	if !inFolder || strings.HasPrefix(file, "examples/") || strings.HasPrefix(file, "cmd/") || strings.Contains(file, "_test.go:") {
		return false
	}
	return inModule(packageOf(name), p.taktModule) || strings.Contains(name, ".func")
}

// packageOf returns a function's import path. Go escapes the dots in its last element.
func packageOf(name string) string {
	folder := strings.LastIndexByte(name, '/') + 1
	last, _, _ := strings.Cut(name[folder:], ".")
	return name[:folder] + strings.ReplaceAll(last, "%2e", ".")
}

func inModule(path, module string) bool {
	return path == module || path == module+"_test" || strings.HasPrefix(path, module+"/")
}

// withoutRanges removes each -rangeN, which the compiler adds for the body of a range over a function.
func withoutRanges(name string) string {
	function := strings.LastIndexByte(name, '/') + 1
	function += max(strings.IndexByte(name[function:], '.'), 0)
	parts := strings.Split(name[function:], "-range")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimLeft(parts[i], "0123456789")
	}
	return name[:function] + strings.Join(parts, "")
}
