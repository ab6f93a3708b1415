package durable

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"runtime/debug"

	"github.com/takt/takt/internal/saved"
)

// This file turns the user's state into bytes and back.

type encodingName string

const asJSON, asBinary encodingName = "json", "binary"

// mostStateBytes keeps one match's save within the deadline of a call.
const mostStateBytes = 4 << 20

type selfEncoder interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// encoderOf returns the state's binary encoder, or nil if the state is saved as JSON.
//
// A struct that embeds a type such as time.Time inherits a MarshalBinary that would save only that field. Such types
// have MarshalJSON too. So a state with both methods is saved as JSON, where findLoss notices the missing fields.
func encoderOf[G any](state *G) selfEncoder {
	if _, hasJSON := any(state).(json.Marshaler); hasJSON {
		return nil
	}
	encoder, _ := any(state).(selfEncoder)
	return encoder
}

func encodingOf[G any]() encodingName {
	if encoderOf(new(G)) != nil {
		return asBinary
	}
	return asJSON
}

func encodeState[G any](state *G) (data []byte, err error) {
	defer catchPanic(&err)
	if encoder := encoderOf(state); encoder != nil {
		data, err = encoder.MarshalBinary()
		data = bytes.Clone(data) // the match may reuse its buffer
	} else {
		data, err = json.Marshal(state)
	}
	if len(data) > mostStateBytes {
		return nil, fmt.Errorf("its state has %d bytes; want at most %d", len(data), mostStateBytes)
	}
	return data, err
}

// findLoss names any part of a state that JSON would lose in silence. It costs several times as much as a save.
func findLoss[G any](state *G) (err error) {
	defer catchPanic(&err)
	if encoderOf(state) == nil {
		_, err = saved.Marshal(state)
	}
	return err
}

// decodeState refuses a state with fields that this build lacks, since the next checkpoint would lose them.
// Only a build with a higher StateVersion than the record's may drop fields.
func decodeState[G any](head matchHead, data []byte, stateVersion int) (state *G, err error) {
	defer catchPanic(&err)
	state = new(G)
	decoder, decodesItself := any(state).(encoding.BinaryUnmarshaler)
	switch {
	case head.StateVersion > stateVersion:
		return nil, fmt.Errorf("its StateVersion is %d, from a newer build; this one has %d", head.StateVersion, stateVersion)
	case head.Encoding == asBinary && decodesItself:
		return state, decoder.UnmarshalBinary(bytes.Clone(data))
	case head.Encoding != asJSON:
		return nil, fmt.Errorf("its encoding is %q, which a %T cannot read", head.Encoding, state)
	case head.StateVersion < stateVersion:
		return state, json.Unmarshal(data, state)
	}
	if err := saved.DecodeStrictly(data, state); err != nil {
		return nil, fmt.Errorf("%w; to drop a field, raise Config.StateVersion", err)
	}
	return state, nil
}

// catchPanic is deferred around the user's code, so that one match's fault does not end the process.
func catchPanic(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
	}
}
