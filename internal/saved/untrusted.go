package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// MarshalUntrusted is Marshal for a list of values that players chose. A player must not be able to stop a save, so
// a value that JSON cannot hold, such as a NaN or text that is not UTF-8, is written as the zero value.
// A fault of the type is still an error, since that is the program's to mend.
func MarshalUntrusted[V any](values []V) ([]byte, error) {
	if data, err := Marshal(&values); err == nil {
		return data, nil
	}
	written := make([][]byte, len(values))
	for i := range values {
		data, err := Marshal(&values[i])
		if err != nil && !isOfType(err) {
			data, err = Marshal(new(V))
		}
		if err != nil {
			return nil, err
		}
		written[i] = data
	}
	return slices.Concat([]byte("["), bytes.Join(written, []byte(",")), []byte("]")), nil
}

func isOfType(err error) bool {
	if lost, ok := errors.AsType[*lossError](err); ok {
		return !lost.ofText
	}
	_, unsupported := errors.AsType[*json.UnsupportedTypeError](err)
	_, undecodable := errors.AsType[*json.UnmarshalTypeError](err)
	return unsupported || undecodable
}
