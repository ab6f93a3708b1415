package saved

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
	"unicode"
)

var plainTypes sync.Map // from a reflect.Type to a bool

// isPlain reports whether each value of a type that encoding/json writes is sure to load as it was, so that
// Marshal need not try. That holds for numbers and bools, in lists and in exported fields with distinct names.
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
	default:
		return kind >= reflect.Bool && kind <= reflect.Float64
	}
}

func isOddInAName(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
