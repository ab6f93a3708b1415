package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// LoadList is [Load] for a format that is mostly one long list, in the field of that name.
//
// Decoded whole, a list of a million would be in memory three times over. So LoadList calls readElement for
// each element in turn, which must decode one value. The other fields may come after the list, so into is filled in last.
func LoadList[F File](data []byte, newest Header, into *F, name string, readElement func(*json.Decoder) error) error {
	decoder := strictDecoder(bytes.NewReader(data))
	others, err := readObject(decoder, name, readElement)
	if err == nil {
		err = DecodeStrictly(others, into)
	}
	return finishLoad(data, newest, into, decoder, err)
}

// readObject reads the named list of an object, and returns the object without it.
func readObject(decoder *json.Decoder, list string, readElement func(*json.Decoder) error) (others []byte, err error) {
	if !takeDelim(decoder, '{') {
		return nil, errors.New("want an object")
	}
	fields, hasList := map[string]json.RawMessage{}, false
	for decoder.More() {
		key, err := decoder.Token()
		if name, _ := key.(string); name == list {
			hasList, err = true, readList(decoder, list, readElement)
		} else if err == nil {
			var value json.RawMessage
			err = decoder.Decode(&value)
			fields[name] = value
		}
		if err != nil {
			return nil, err
		}
	}
	if !takeDelim(decoder, '}') || !hasList {
		return nil, missingListError(list)
	}
	return json.Marshal(fields)
}

func readList(decoder *json.Decoder, name string, readElement func(*json.Decoder) error) error {
	if !takeDelim(decoder, '[') {
		return missingListError(name)
	}
	for i := 0; decoder.More(); i++ {
		if err := readElement(decoder); err != nil {
			return fmt.Errorf("%s[%d]: %w", name, i, err)
		}
	}
	_, err := decoder.Token() // the closing bracket
	return err
}

// takeDelim drops a syntax error, since finishLoad finds it again.
func takeDelim(decoder *json.Decoder, want json.Delim) bool {
	token, _ := decoder.Token()
	return token == want
}

func missingListError(name string) error { return fmt.Errorf("%s is missing; want a list", name) }

// Series is [DecodeStrictly] for many small values, which share one decoder. A new decoder costs more than a small value.
// The zero Series is ready. It must not be used after an error.
type Series[V any] struct {
	text    bytes.Buffer
	decoder *json.Decoder
}

// Decode decodes data, which must be exactly one JSON value.
func (s *Series[V]) Decode(data json.RawMessage, into *V) error {
	if s.decoder == nil {
		s.decoder = strictDecoder(&s.text)
	}
	s.text.Write(data)
	s.text.WriteByte('\n') // ends a number
	return s.decoder.Decode(into)
}
