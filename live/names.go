package live

import (
	"fmt"
	"hash/crc64"
	"strings"
	"unicode/utf8"

	"github.com/takt/takt/internal/report"
)

// link leads to the page of every match with one name, so it outlives a match and its server.
type link struct{ Key, Label string }

func linkTo(name string) link { return link{keyOf(name), label(name)} }

// keyOf returns a match's name as it appears in a URL. A browser would replace an invalid byte, and a server refuses
// a long URL. So such a name is given as its start and a checksum.
func keyOf(name string) string {
	const longest, start = 100, 24
	if len(name) <= longest && utf8.ValidString(name) {
		return name
	}
	sum := crc64.Checksum([]byte(name), crc64.MakeTable(crc64.ECMA))
	return fmt.Sprintf("%s~%x", strings.ToValidUTF8(name[:min(len(name), start)], ""), sum)
}

// label returns a name that can be seen and fits in a list.
func label(name string) string { return labelWithin(name, 60) }

func labelWithin(name string, longest int) string {
	if name == "" {
		return "(no name)"
	}
	text := shorten(report.Printable(name), longest)
	if strings.TrimSpace(name) != name {
		return strings.ReplaceAll(text, " ", "␣")
	}
	return text
}

// shorten marks its cut, and keeps both ends, since long names often differ only in their last characters.
func shorten(text string, longest int) string {
	runes := []rune(text)
	if len(runes) <= longest {
		return text
	}
	return string(runes[:longest/2]) + "…" + string(runes[len(runes)-longest/2+1:])
}

func errorText(err error) string { return shorten(report.Printable(fmt.Sprint(err)), 400) }
