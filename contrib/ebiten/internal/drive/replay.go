package drive

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// header is what a recording starts from. Its version also covers the input of each tick.
type header struct {
	Version int    `json:"taktebiten"`
	Seed    uint64 `json:"seed,string"`
	// A ring that starts at a checkpoint also has the controls that were on, and what Save returned.
	Input tickinput.Sample `json:"input,omitempty"`
	State *[]byte          `json:"state,omitempty"`
}

const version = 1

func (h header) encode() []byte {
	h.Version = version
	text, _ := json.Marshal(h) // a sample has only finite numbers
	return text
}

// replay is a recording that is being watched.
type replay struct {
	file   *os.File
	reader *capture.Reader
	header header
	sample tickinput.Sample
	ticks  int64
}

func openReplay(path string, cfg *Config) (*replay, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("takt: Replay: %w", err)
	}
	r := &replay{file: file}
	if err := r.readHeader(cfg); err != nil {
		return nil, errors.Join(fmt.Errorf("takt: %s: %w", path, err), file.Close())
	}
	return r, nil
}

func (r *replay) readHeader(cfg *Config) (err error) {
	r.reader, err = capture.NewReader(r.file)
	if err != nil {
		return err
	}
	err = json.Unmarshal(r.reader.Header(), &r.header)
	switch h := &r.header; {
	case len(r.reader.Header()) == 0:
		return errors.New("it has no start to replay from; a ring that is saved after the first minute needs Save and Load")
	case h.Version > version:
		return fmt.Errorf("its input is of version %d, and this takt reads up to version %d: use a newer takt", h.Version, version)
	case err != nil || h.Version < 1:
		return errors.New("it was not recorded by taktebiten")
	case h.State != nil && cfg.Load == nil:
		return errors.New("it starts in the middle of a game; want Load to be set")
	}
	for _, reading := range r.header.Input {
		r.sample.Set(reading.Control, reading.Value)
	}
	return nil
}

// read moves the sample on to a tick.
func (r *replay) read(tick takt.Tick) error {
	r.ticks++
	if err := r.sample.ApplyChanges(r.reader.Input(tick.Index)); err != nil {
		return fmt.Errorf("takt: %s: the input of tick %d is damaged: %w", r.file.Name(), tick.Index, err)
	}
	return nil
}

// report returns what went wrong, or logs how much was checked.
func (r *replay) report(cfg *Config) error {
	err := r.reader.Err()
	if _, differs := errors.AsType[*capture.MismatchError](err); differs {
		return fmt.Errorf("takt: %s: %w (the game may read input from the engine itself, a clock, a map's order, random numbers that Seed does not fix, or another goroutine's work)", r.file.Name(), err)
	}
	switch {
	case err != nil:
		return fmt.Errorf("takt: %s: %w", r.file.Name(), err)
	case r.reader.Verified() == 0:
		cfg.Logger.Printf("takt: replayed %d ticks, unchecked: that needs Checksum, when recording and when replaying", r.ticks)
	default:
		cfg.Logger.Printf("takt: replayed %d ticks, and all %d checksums matched", r.ticks, r.reader.Verified())
	}
	if r.reader.Truncated() {
		cfg.Logger.Print("takt: the recording was cut off there, as by a crash")
	}
	return nil
}
