package examples_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// The programs are read as text, so that this module does not need Ebitengine.
const (
	beforePath = "ebitengine/recipe/before/main.go"
	afterPath  = "ebitengine/recipe/after/main.go"
	manualPath = "../docs/recipes/engines.md"
)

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

// side returns a diff's text without the lines that start with omit.
func side(diff string, omit byte) string {
	var text strings.Builder
	for line := range strings.Lines(diff) {
		if line == "\n" {
			text.WriteString(line)
		} else if line[0] != omit {
			text.WriteString(line[1:])
		}
	}
	return text.String()
}

func TestTheManualShowsTheWholeEbitengineChange(t *testing.T) {
	diff := between(t, read(t, manualPath), "```diff\n", "```")
	unshown := func(path string, omit byte) string {
		head, ok := strings.CutSuffix(read(t, path), side(diff, omit))
		if !ok {
			t.Fatalf("%s does not end as the manual says:\n%s", path, side(diff, omit))
		}
		_, afterImports, _ := strings.Cut(head, "\n)\n")
		return afterImports
	}
	if before, after := unshown(beforePath, '+'), unshown(afterPath, '-'); before != after {
		t.Errorf("the manual leaves out a change from\n%s\nto\n%s", before, after)
	}
}

func TestTheEbitengineRecipeIsAsShortAsTheManualSays(t *testing.T) {
	manual := read(t, manualPath)
	lines := 0
	for line := range strings.Lines(between(t, manual, "```diff\n", "```")) {
		if strings.HasPrefix(line, "+") {
			lines++
		}
	}
	if lines > 20 {
		t.Errorf("the recipe takes %d lines, want at most 20", lines)
	}
	imports := func(path string) int { return len(strings.Fields(between(t, read(t, path), "import (", ")"))) }
	for _, claim := range []string{
		fmt.Sprintf("**%d lines**", lines),
		fmt.Sprintf("%d imports", imports(afterPath)-imports(beforePath)),
	} {
		if !strings.Contains(manual, claim) {
			t.Errorf("the manual does not say %q", claim)
		}
	}
}
