package saved

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"unicode"
)

var plainTypes sync.Map // from a reflect.Type to a bool

// isPlain reports whether every value of a type is sure to load as it was saved, so that Marshal need not try.
// That holds for numbers, bools and valid UTF-8 strings, in lists and in exported fields with distinct names.
func isPlain(t reflect.Type) bool {
	plain, ok := plainTypes.Load(t)
	if !ok {
		plain = hasPlainParts(t, 0)
		plainTypes.Store(t, plain)
	}
	return plain == true
}

func hasPlainParts(t reflect.Type, depth int) bool {
	const deepest = 8 // a type may contain itself
	if pointer := reflect.PointerTo(t); depth > deepest || marshals(pointer) || unmarshals(pointer) {
		return false
	}
	switch kind := t.Kind(); kind {
	case reflect.Array, reflect.Slice:
		return hasPlainParts(t.Elem(), depth+1)
	case reflect.Struct:
		names := map[string]bool{}
		for field := range t.Fields() {
			name := cmp.Or(strings.TrimSuffix(field.Tag.Get("json"), ",omitempty"), field.Name)
			if !field.IsExported() || field.Anonymous || names[name] || strings.ContainsFunc(name, isOddInAName) || !hasPlainParts(field.Type, depth+1) {
				return false
			}
			names[name] = true
		}
		return true
	case reflect.String:
		return t != reflect.TypeFor[json.Number]() // an empty Number is written as 0
	default:
		return kind >= reflect.Bool && kind <= reflect.Float64
	}
}

func isOddInAName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// mayHaveLostText looks for U+FFFD, which encoding/json writes in place of bytes that are not UTF-8.
func mayHaveLostText(data []byte) bool {
	return bytes.Contains(data, []byte(`\ufffd`)) || bytes.Contains(data, []byte("\ufffd"))
}
