package capture_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/clock"
)

func Example() {
	var file bytes.Buffer // in a game, an *os.File
	cfg := takt.Config{TickRate: takt.Hz(100), FrameRate: takt.Hz(50), Clock: clock.NewSim(clock.SimConfig{})}

	recorder, err := capture.NewRecorder(&file, capture.Config{Loop: cfg})
	if err != nil {
		log.Fatal(err)
	}
	cfg.Observers = append(cfg.Observers, recorder)
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		switch frame.Index {
		case 2:
			loop.Pause()
		case 3:
			_ = loop.Close()
		}
	}
	if err := recorder.Close(); err != nil {
		log.Fatal(err)
	}

	reader, err := capture.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	for frame := range reader.Replay() {
		fmt.Println("frame", frame.Index, "paused:", frame.Paused)
		for tick := range frame.Ticks() {
			fmt.Println("  tick", tick.Index, "at", tick.Time)
		}
	}
	if err := reader.Err(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// frame 1 paused: false
	//   tick 1 at 10ms
	//   tick 2 at 20ms
	// frame 2 paused: false
	//   tick 3 at 30ms
	//   tick 4 at 40ms
	// frame 3 paused: true
}

// A game keeps its last second, and a replay of that finds where a later version differs.
func ExampleRing() {
	cfg := takt.Config{Clock: clock.NewSim(clock.SimConfig{})}
	ring, err := capture.NewRing(time.Second, capture.Config{Loop: cfg, Header: []byte{0}})
	if err != nil {
		log.Fatal(err)
	}
	cfg.Observers = append(cfg.Observers, ring)
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	var score byte
	for frame := range loop.Frames(context.Background()) {
		for tick := range frame.Ticks() {
			input := []byte{byte(tick.Index % 7)}
			_ = ring.Input(tick.Index, input)
			score += input[0]
			ring.Checksum(tick.Index, uint64(score))
		}
		if frame.Index%100 == 0 {
			_ = ring.Checkpoint([]byte{score})
		}
		if frame.Index == 1000 {
			_ = loop.Close()
		}
	}
	var file bytes.Buffer
	if _, err := ring.WriteTo(&file); err != nil {
		log.Fatal(err)
	}

	reader, err := capture.NewReader(&file)
	if err != nil {
		log.Fatal(err)
	}
	score = reader.Header()[0]
	for frame := range reader.Replay() {
		for tick := range frame.Ticks() {
			score += min(reader.Input(tick.Index)[0], 5) // the change
			reader.Verify(tick.Index, uint64(score))
		}
	}
	if mismatch, ok := errors.AsType[*capture.MismatchError](reader.Err()); ok {
		fmt.Println("it differs after tick", mismatch.Tick)
	}
	// Output: it differs after tick 902
}

// A recording starts in the middle of a game, with the game's state as its header.
func ExampleCreate() {
	folder, err := os.MkdirTemp("", "takt")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "bug.takt")
	cfg := takt.Config{Clock: clock.NewSim(clock.SimConfig{})}
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	var recorder *capture.Recorder
	for frame := range loop.Frames(context.Background()) {
		switch frame.Index { // after the frame's ticks
		case 100:
			recorder, err = capture.Create(path, capture.Config{Loop: cfg, Header: []byte("level 3")})
			if err != nil {
				log.Fatal(err)
			}
			loop.AddObserver(recorder)
		case 102:
			loop.Close()
		}
	}
	closeErr := recorder.Close()
	file, readErr := os.ReadFile(path)
	reader, err := capture.NewReader(bytes.NewReader(file))
	if err := errors.Join(closeErr, readErr, err, os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n", reader.Header())
	for frame := range reader.ReplayPaced(context.Background()) {
		fmt.Println("frame", frame.Index)
	}
	// Output:
	// level 3
	// frame 101
	// frame 102
}

// recordAGame records three ticks of a 10 Hz game.
func recordAGame() *bytes.Buffer {
	var file bytes.Buffer
	cfg := takt.Config{TickRate: takt.Hz(10), Clock: clock.NewSim(clock.SimConfig{})}
	recorder, err := capture.NewRecorder(&file, capture.Config{Loop: cfg})
	if err != nil {
		log.Fatal(err)
	}
	cfg.Observers = append(cfg.Observers, recorder)
	loop, err := takt.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	for frame := range loop.Frames(context.Background()) {
		for tick := range frame.Ticks() {
			_ = recorder.Input(tick.Index, fmt.Append(nil, "move ", tick.Index))
		}
		if frame.Index == 3 {
			break
		}
	}
	if err := errors.Join(loop.Close(), recorder.Close()); err != nil {
		log.Fatal(err)
	}
	return &file
}

// Three ticks that were recorded at 10 frames a second are watched at 40, at half speed.
func ExampleReader_Watch() {
	reader, err := capture.NewReader(recordAGame())
	if err != nil {
		log.Fatal(err)
	}
	loop, err := reader.Watch(takt.Config{FrameRate: takt.Hz(40), Clock: clock.NewSim(clock.SimConfig{})})
	if err != nil {
		log.Fatal(err)
	}
	if err := loop.SetScale(0.5); err != nil {
		log.Fatal(err)
	}
	defer loop.Close()
	for frame := range loop.Frames(context.Background()) {
		for tick := range reader.Ticks(frame) {
			fmt.Printf("frame %d: %s\n", frame.Index, reader.Input(tick.Index))
		}
		if frame.Limited { // the recording has ended
			break
		}
	}
	// Output:
	// frame 8: move 1
	// frame 16: move 2
	// frame 24: move 3
}
