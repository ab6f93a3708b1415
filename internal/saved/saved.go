// Package saved reads and writes the project's versioned JSON formats.
package saved

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
)

// Header starts every format.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

func (h Header) header() Header { return h }

// File is a struct that embeds a Header.
type File interface{ header() Header }

// Load decodes data that has the format of newest, in that version or an earlier one.
func Load[F File](data []byte, newest Header, into *F) error {
	decoder := strictDecoder(bytes.NewReader(data))
	return finishLoad(data, newest, into, decoder, decoder.Decode(into))
}

// finishLoad checks a file that has been decoded, or explains why decoding failed.
//
// Reading the header first would parse every file twice. So only a file that fails is read again, to
// tell the user of a newer version or another format, and not of some field that this version lacks.
func finishLoad[F File](data []byte, newest Header, file *F, decoder *json.Decoder, err error) error {
	textAfterEnd := bytes.Trim(data[decoder.InputOffset():], " \t\r\n")
	if err == nil && len(textAfterEnd) == 0 && (*file).header().check(newest) == nil {
		return nil
	}
	if _, err := Version(data, newest); err != nil {
		*file = *new(F) // its fields may mean something else
		return err
	}
	return err
}

// Version returns the version of data, or an error unless it has the format of newest, in that version or an
// earlier one. It reads only the header, since a later version may change all the rest.
func Version(data []byte, newest Header) (int, error) {
	var header Header
	if err := json.Unmarshal(data, &header); err != nil {
		return 0, err
	}
	return header.Version, header.check(newest)
}

func (h Header) check(newest Header) error {
	switch {
	case h.Format != newest.Format:
		return fmt.Errorf("format is %q; want %q", h.Format, newest.Format)
	case h.Version > newest.Version:
		return fmt.Errorf("version is %d, from a newer takt; this one reads up to %d", h.Version, newest.Version)
	case h.Version < 1:
		return fmt.Errorf("version is %d; want from 1 to %d", h.Version, newest.Version)
	}
	return nil
}

// DecodeStrictly refuses a field that V does not have, since loading would lose it.
func DecodeStrictly[V any](data []byte, into *V) error {
	return strictDecoder(bytes.NewReader(data)).Decode(into)
}

func strictDecoder(text io.Reader) *json.Decoder {
	decoder := json.NewDecoder(text)
	decoder.DisallowUnknownFields()
	return decoder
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
