package saved

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
)

// Marshal is json.Marshal for a value of a user's type, but gives an error that names any part that would be lost.
//
// encoding/json drops unexported fields and fields whose names clash, turns an int in an interface into a
// float64, and replaces bytes that are not UTF-8, all with no error. Listing such rules would miss
// some, so Marshal loads what it has written and compares the two values. It trusts a type that
// has methods both to save and to load itself, and skips fields that are tagged `json:"-"`.
func Marshal[V any](value *V) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil || isPlain(reflect.TypeFor[V]()) && !mayHaveLostText(data) {
		return data, err
	}
	var loaded V
	if err := DecodeStrictly(data, &loaded); err != nil {
		return nil, fmt.Errorf("a %v could not be loaded again: %w", reflect.TypeFor[V](), err)
	}
	if lost := compare(reflect.ValueOf(value).Elem(), reflect.ValueOf(&loaded).Elem()); lost != nil {
		return nil, lost.under("%v", reflect.TypeFor[V]())
	}
	return data, nil
}

// lossError is a part of a value that does not survive being saved and loaded.
type lossError struct {
	path   string // from the value to the part, such as ".Items[2].name"
	reason string
	ofText bool // a string is at fault, and not the type
}

func (l *lossError) Error() string { return l.path + " " + l.reason }

func (l *lossError) under(format string, step any) *lossError {
	return &lossError{fmt.Sprintf(format, step) + l.path, l.reason, l.ofText}
}

// compare returns the first loss from a value to its loaded copy, or nil.
func compare(value, loaded reflect.Value) *lossError {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Interface:
		return compareTargets(value, loaded)
	case savesItself(value):
		return compareBesideEmbedded(value, loaded)
	case kind == reflect.Struct:
		return compareFields(value, loaded)
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		return compareElements(value, loaded)
	case value.IsZero() && loaded.IsZero() || value.Comparable() && value.Equal(loaded):
		return nil
	}
	return changed(value, loaded)
}

func changed(value, loaded reflect.Value) *lossError {
	return &lossError{reason: fmt.Sprintf("is %#v, but would be loaded as %#v", value, loaded), ofText: value.Kind() == reflect.String}
}

func compareTargets(value, loaded reflect.Value) *lossError {
	switch {
	case value.IsNil() && loaded.IsNil():
		return nil
	case value.IsNil() || loaded.IsNil():
		return changed(value, loaded)
	case value.Elem().Type() != loaded.Elem().Type():
		return &lossError{reason: fmt.Sprintf("is an interface that holds a %v, but would be loaded as a %v; use a concrete type",
			value.Elem().Type(), loaded.Elem().Type())}
	}
	return compare(value.Elem(), loaded.Elem())
}

func compareFields(value, loaded reflect.Value) *lossError {
	for field, part := range value.Fields() {
		if holdsNoState(field) {
			continue
		}
		lost := &lossError{reason: "is unexported, so JSON would lose it; export it, tag it `json:\"-\"`, " +
			"or give its struct MarshalJSON and UnmarshalJSON methods"}
		if field.IsExported() || embedsStruct(field) {
			lost = compare(part, loaded.FieldByIndex(field.Index))
		}
		if lost != nil {
			return lost.under(".%s", field.Name)
		}
	}
	return nil
}

func holdsNoState(field reflect.StructField) bool {
	return field.Tag.Get("json") == "-" || field.Name == "_" || field.Type.Size() == 0
}

// embedsStruct reports whether JSON saves the fields of field as if they were its parent's.
func embedsStruct(field reflect.StructField) bool {
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return field.Anonymous && t.Kind() == reflect.Struct
}

func compareElements(value, loaded reflect.Value) *lossError {
	if value.Len() != loaded.Len() {
		return &lossError{reason: fmt.Sprintf("has a length of %d, but would be loaded with %d", value.Len(), loaded.Len()),
			ofText: value.Kind() == reflect.Map && value.Type().Key().Kind() == reflect.String}
	}
	for key, element := range value.Seq2() {
		var loadedElement reflect.Value
		switch {
		case value.Kind() != reflect.Map:
			loadedElement = loaded.Index(int(key.Int()))
		case loaded.MapIndex(key).IsValid():
			loadedElement = loaded.MapIndex(key)
		case savesItself(key): // a key such as a time.Time need not be == to its copy
			loadedElement = element
		default:
			return &lossError{reason: fmt.Sprintf("would lose its key %#v", key), ofText: key.Kind() == reflect.String}
		}
		if lost := compare(element, loadedElement); lost != nil {
			return lost.under("[%#v]", key)
		}
	}
	return nil
}

// compareBesideEmbedded checks a value that saves itself. A struct that embeds a type such as
// time.Time inherits that type's methods, and those methods save none of the struct's other fields.
func compareBesideEmbedded(value, loaded reflect.Value) *lossError {
	if value.Kind() != reflect.Struct {
		return nil
	}
	for embedded := range value.Type().Fields() {
		if !embedded.Anonymous || !marshals(embedded.Type) && !marshals(reflect.PointerTo(embedded.Type)) {
			continue
		}
		for field, part := range value.Fields() {
			if !holdsNoState(field) && !part.IsZero() && loaded.FieldByIndex(field.Index).IsZero() {
				return &lossError{path: "." + field.Name, reason: fmt.Sprintf("would be lost, since the embedded %v saves the whole struct; give that field a name", embedded.Type)}
			}
		}
		return compare(value.FieldByIndex(embedded.Index), loaded.FieldByIndex(embedded.Index))
	}
	return nil
}

// savesItself reports whether encoding/json uses the value's own methods both ways. It calls
// a marshaller with a pointer receiver only if the value has an address, which one in a map has not.
func savesItself(value reflect.Value) bool {
	pointer := reflect.PointerTo(value.Type())
	return (marshals(value.Type()) || value.CanAddr() && marshals(pointer)) && unmarshals(pointer)
}

func unmarshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Unmarshaler]()) || t.Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func marshals(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}
