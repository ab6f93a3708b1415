package drive

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// version covers the header and the input.
//
// Version 1 has, as each tick's input, the changes to its sample. Version 2 has the engine's calls, as steps in each frame's
// messages. Libraries count the engine's Updates, and some act on input in Draw, so a replay must make the very same calls.
const version = 2

// header is what a recording starts from.
type header struct {
	Version int    `json:"taktebiten"`
	Seed    uint64 `json:"seed,string"`
	// A ring that starts at a checkpoint also has the engine's state, and what Save returned.
	engineState
	State *[]byte `json:"state,omitempty"`
}

// engineState is what the engine remembers: how many Updates it has made, and the input of the last.
type engineState struct {
	Updates int64            `json:"updates,omitempty"`
	Input   tickinput.Sample `json:"input,omitempty"`
}

func (h header) encode() []byte {
	h.Version = version
	text, _ := json.Marshal(h) // a sample has only finite numbers
	return text
}

func decodeHeader(text []byte) (h header, err error) {
	err = json.Unmarshal(text, &h)
	switch {
	case len(text) == 0:
		return h, errors.New("it has no start to replay from; a ring that is saved after the first minute needs Save and Load")
	case h.Version > version:
		return h, fmt.Errorf("its input is of version %d, and this takt reads up to version %d: use a newer takt", h.Version, version)
	case err != nil || h.Version < 1:
		return h, errors.New("it was not recorded by taktebiten")
	}
	return h, nil
}

// stepKind is a step's first byte. Recordings hold these numbers.
type stepKind byte

const (
	// These two are followed by a length, as an unsigned varint, and so many bytes.
	engineStarts  stepKind = iota // an engineState in JSON, from when the game had loaded
	engineUpdates                 // the changes to the sample

	engineDraws

	// These are calls of the game's code, inside the engine's latest call.
	gameTicks
	gameUpdatesPaused
	gameDraws

	// frameBegins is not stored. It stands where the next row of the recording does.
	frameBegins
)

func appendStep(steps []byte, kind stepKind, data []byte) []byte {
	steps = append(steps, byte(kind))
	if kind > engineUpdates {
		return steps
	}
	return append(binary.AppendUvarint(steps, uint64(len(data))), data...)
}

func cutStep(steps []byte) (kind stepKind, data, rest []byte, err error) {
	kind, rest = stepKind(steps[0]), steps[1:]
	switch {
	case kind >= frameBegins:
		return kind, nil, nil, fmt.Errorf("it has a step of kind %d, which this takt does not know", kind)
	case kind > engineUpdates:
		return kind, nil, rest, nil
	}
	length, size := binary.Uvarint(rest)
	if size <= 0 || length > uint64(len(rest)-size) {
		return kind, nil, nil, errors.New("it is cut short")
	}
	rest = rest[size:]
	return kind, rest[:length], rest[length:], nil
}
