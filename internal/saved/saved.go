// Package saved reads and writes the project's versioned JSON formats.
package saved

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
)

// Header starts every format.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Load decodes data that has the format of newest, in that version or an earlier one.
func Load[V any](data []byte, newest Header, into *V) error {
	if _, err := Version(data, newest); err != nil {
		return err
	}
	return DecodeStrictly(data, into)
}

// Version returns the version of data, or an error unless it has the format of newest, in that version or an
// earlier one. It reads only the header, since a later version may change all the rest.
func Version(data []byte, newest Header) (int, error) {
	var header Header
	err := json.Unmarshal(data, &header)
	switch {
	case err != nil:
		return 0, err
	case header.Format != newest.Format:
		return 0, fmt.Errorf("format is %q; want %q", header.Format, newest.Format)
	case header.Version > newest.Version:
		return 0, fmt.Errorf("version is %d, from a newer takt; this one reads up to %d", header.Version, newest.Version)
	case header.Version < 1:
		return 0, fmt.Errorf("version is %d; want from 1 to %d", header.Version, newest.Version)
	}
	return header.Version, nil
}

// DecodeStrictly refuses a field that V does not have, since loading would lose it.
func DecodeStrictly[V any](data []byte, into *V) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Within checks a required number. It is a pointer, so that a missing one is not read as zero.
func Within(field string, value *int64, least, most int64) error {
	switch {
	case value == nil:
		return fmt.Errorf("%s is missing", field)
	case *value < least && most == math.MaxInt64:
		return fmt.Errorf("%s is %d; want %d or more", field, *value, least)
	case *value < least || *value > most:
		return fmt.Errorf("%s is %d; want from %d to %d", field, *value, least, most)
	}
	return nil
}
