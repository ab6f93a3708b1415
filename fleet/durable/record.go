package durable

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/takt/takt/internal/saved"
)

// This file is the stored format. A store has three kinds of record:
//
//	key          owner                         head        body
//	match/ID     a server, waiting or aside    matchHead   the match's time and state
//	server/NAME  that server                   leaseHead
//	generation   generation                    a header
//
// The version of the last is the store's generation, which changes only when the store has been emptied.
const (
	matchPrefix, serverPrefix = "match/", "server/"
	generationKey             = "generation"
	// These own the matches that no server has.
	waitingOwner, asideOwner = "waiting", "aside"
)

func header(format string) saved.Header { return saved.Header{Format: format, Version: 1} }

const matchFormat, leaseFormat, generationFormat = "takt-durable-match", "takt-durable-lease", "takt-durable-generation"

// matchHead is all that a server needs to find a match, or to decide whether to claim it.
type matchHead struct {
	saved.Header
	Phase phase `json:"phase"`
	// Birth is unique to one call of Create. It distinguishes a match from an earlier match with the same id.
	Birth string `json:"birth"`
	Epoch uint64 `json:"epoch"`
	Addr  string `json:"addr"`
	// Strikes counts the crashes and failures since it last ran well. See suspects.go.
	Strikes int `json:"strikes"`
	// Interval and Cost describe the match's ticks, so that a server can tell whether it has room for the match.
	Interval time.Duration `json:"interval_ns"`
	Cost     time.Duration `json:"cost_ns"`

	Encoding     encodingName `json:"encoding"`
	StateVersion int          `json:"state_version"`
}

type phase string

const (
	// A reservation has no body, and is deleted if its server does not fill it. See [keeper.reserve].
	reserved phase = "reserved"
	playing  phase = "playing"
	ended    phase = "ended"
)

func loadHead(text []byte) (head matchHead, err error) {
	if err := saved.Load(text, header(matchFormat), &head); err != nil {
		return head, err
	}
	switch {
	case !slices.Contains([]phase{reserved, playing, ended}, head.Phase):
		return head, fmt.Errorf("phase is %q; want reserved, playing or ended", head.Phase)
	case head.Birth == "" || head.Epoch == 0:
		return head, errors.New("birth or epoch is missing")
	case head.Strikes < 0 || head.Interval < 0 || head.Cost < 0:
		return head, errors.New("strikes, interval_ns or cost_ns is negative")
	}
	return head, nil
}

type leaseHead struct {
	saved.Header
	Addr    string `json:"addr"`
	Leaving bool   `json:"leaving"`
	// Room is the work that the server could take on in each second.
	Room time.Duration `json:"room_ns"`
}

// encodeHead cannot fail: a head has only strings and whole numbers.
func encodeHead[H matchHead | leaseHead | saved.Header](head H) []byte {
	text, _ := json.Marshal(head)
	return text
}

// checkpoint is a match between two ticks.
type checkpoint struct {
	resume json.RawMessage // nil before its first save, and once it has ended
	state  []byte
}

// A body is the CRC-32 of the rest, the length of resume, resume and the state. The numbers have four bytes, lowest first.
const bodyPrefix = 8

func (c checkpoint) body() []byte {
	body := make([]byte, bodyPrefix, bodyPrefix+len(c.resume)+len(c.state))
	binary.LittleEndian.PutUint32(body[4:], uint32(len(c.resume)))
	body = append(append(body, c.resume...), c.state...)
	binary.LittleEndian.PutUint32(body, crc32.ChecksumIEEE(body[4:]))
	return body
}

func loadBody(body []byte) (c checkpoint, err error) {
	if len(body) < bodyPrefix || binary.LittleEndian.Uint32(body) != crc32.ChecksumIEEE(body[4:]) {
		return c, errors.New("its body does not match its checksum")
	}
	length, rest := binary.LittleEndian.Uint32(body[4:]), body[bodyPrefix:]
	if int64(length) > int64(len(rest)) {
		return c, errors.New("its body is cut short")
	}
	if length > 0 {
		c.resume = rest[:length]
	}
	c.state = rest[length:]
	return c, nil
}
