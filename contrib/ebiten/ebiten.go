// Package taktebiten runs an Ebitengine game on takt, which takes most of its input lag away. Change one call:
//
//	err := taktebiten.RunGame(game) // was ebiten.RunGame(game)
//
// Under ebiten.RunGame, each drawn frame waits behind others in the driver's swap queue. Here that queue is kept empty,
// and each frame starts just in time for the refresh that shows it. That is the late start.
//
// Update runs once a tick, at the rate of ebiten.SetTPS. The engine's input, inpututil and the libraries built on them
// work as before, and each event reaches one tick. For smooth motion, give [Tick] and [Frame] to package interp.
//
// [Options] adds a pause, an overlay, a log of late frames, recording and replay.
package taktebiten

import (
	"cmp"
	"errors"
	"log"
	"runtime"
	"sync/atomic"

	"github.com/hajimehoshi/ebiten/v2"

	"github.com/takt/takt"
	"github.com/takt/takt/contrib/ebiten/internal/drive"
)

// Options are for [RunGameWithOptions]. Messages go to the standard logger.
type Options struct {
	// Engine is passed on to ebiten.RunGameWithOptions.
	Engine *ebiten.RunGameOptions

	// FullQueue turns the late start off, so that the swap queue stays full as under ebiten.RunGame. A full queue hides a
	// lone slow frame, and adds up to three refreshes of input lag.
	FullQueue bool

	// Controls turns on three keys. F6 pauses and resumes, F7 runs one tick, and F8 goes through the speeds 1/2, 1/4, 4, 2
	// and 1.
	Controls bool
	// Overlay shows the frame rate, the state of the swap queue, a graph of frame times, and the function behind a recent
	// hitch. F3 hides it.
	Overlay bool
	// Keys moves takt's keys, for a game that has its own use for them: {ebiten.KeyF3: ebiten.KeyF12}
	// has F12 hide the overlay. A key that is moved to -1 is turned off.
	Keys map[ebiten.Key]ebiten.Key
	// LogLateFrames logs each late frame with its cause, and dropped ticks. Repeats are summed up in one line now and
	// then.
	LogLateFrames bool
	// Target is the frame rate against which frames are judged late: by the overlay, the log, the recordings, and any
	// capture.Ring in Observers. It does not limit the rate. The default is the best rate that the display has kept. Set
	// it for a slow display, such as a 30 Hz TV, which otherwise looks like a game that misses every other refresh.
	Target takt.Rate
	// Observers are told of every frame.
	Observers []takt.Observer

	// UpdatePaused is called in place of Update, once a frame, while the loop is paused or its scale is 0. A game can
	// stop its music there, run a pause menu, and resume. Without it, a game that pauses its loop
	// in Update gets one more Update whenever the key or button that paused it is pressed again.
	UpdatePaused func() error

	// Record is a file to record the game to, for "takt report" and for Replay. A browser has no files, so there Record
	// and Ring are ignored, with a line in the log.
	Record string
	// Ring is a file to which F9 saves the last minute of the game. It is ignored during a replay.
	Ring string
	// Replay is a recording to watch, in place of the player's input. The game ends with it.
	// If a checksum differs, the error wraps a capture.MismatchError. A game that ends before its
	// recording does is an error too, even with ebiten.Termination. Closing the window is not.
	//
	// It needs a desktop. The program is started a second time, to show the window and to feed the recorded input
	// to this one's engine. That copy stops before main, or on macOS in its call of RunGameWithOptions.
	Replay string

	// Loaded is for a game that loads on another goroutine, which takes a different number of ticks each time.
	// Until it reports true, Update runs as under ebiten.RunGame, with the zero Tick.
	// Then takt takes over, and a recording or a replay starts.
	Loaded func() bool
	// Seed is called once, before the first tick, with a random number, or in a replay with the recorded one. Seed the
	// game's generator with it, and make again whatever was made with random numbers.
	Seed func(seed uint64)
	// Checksum digests the game's state after a tick, so that a replay can name the first that differs.
	Checksum func() uint64
	// Save and Load copy the game's whole state, with its generator. With them, a Ring that
	// is saved after the first minute can be replayed too.
	Save func() []byte
	Load func(state []byte) error
}

// RunGame takes the place of ebiten.RunGame.
func RunGame(game ebiten.Game) error { return RunGameWithOptions(game, nil) }

// RunGameWithOptions takes the place of ebiten.RunGameWithOptions. The options may be nil.
func RunGameWithOptions(game ebiten.Game, options *Options) error {
	hostIfAsked()
	options = cmp.Or(options, &Options{})
	if options.Replay != "" {
		return replay(game, options)
	}
	wrapped, err := wrap(game, options)
	if err != nil {
		return err
	}
	err = ebiten.RunGameWithOptions(wrapped, options.Engine)
	if closeErr := wrapped.close(); closeErr != nil {
		return errors.Join(err, closeErr)
	}
	return err
}

// Wrap returns a game to give to mobile.SetGame. The options may be nil. A process can run only one game.
//
// Nothing tells Wrap when the game ends, so a recording is never marked as complete. Options.Engine is not used, and
// Options.Replay is refused.
func Wrap(game ebiten.Game, options *Options) (ebiten.Game, error) {
	wrapped, err := wrap(game, cmp.Or(options, &Options{}))
	if err != nil {
		return nil, err
	}
	return wrapped, nil
}

func wrap(game ebiten.Game, o *Options) (*adapter, error) {
	if o.Replay != "" {
		return nil, errors.New("takt: Wrap cannot replay; want RunGameWithOptions, on a desktop")
	}
	cfg, err := o.config()
	if err != nil {
		return nil, err
	}
	cfg.StartsLate = canHold && !o.FullQueue && (o.Engine == nil || !o.Engine.SingleThread)
	a := &adapter{game: game}
	a.driver, err = drive.New(&a.engine, game.Update, cfg)
	if err != nil {
		return nil, err
	}
	running.Store(a.driver.Session)
	if o.Overlay {
		a.overlay = new(overlay)
	}
	if cfg.StartsLate {
		a.hold = newHold(a.driver.Loop.NextPoll)
	}
	return a, nil
}

func (o *Options) config() (drive.Config, error) {
	keys, err := moveKeys(o.Keys)
	return drive.Config{
		Controls: o.Controls, Overlay: o.Overlay, LogLateFrames: o.LogLateFrames, Observers: o.Observers, Keys: keys,
		Record: o.Record, Ring: o.Ring, Replay: o.Replay, Target: o.Target,
		UpdatePaused: o.UpdatePaused, Loaded: o.Loaded, Seed: o.Seed, Checksum: o.Checksum, Save: o.Save, Load: o.Load,
		Termination: ebiten.Termination, NoFiles: runtime.GOOS == "js", Logger: log.Default(),
	}, err
}

var running atomic.Pointer[drive.Session]

// Tick returns the tick that Update is running, or that ran last. Call it only from the game's own methods.
// Before the game runs, it is the zero Tick.
func Tick() takt.Tick {
	if session := running.Load(); session != nil {
		return session.Tick()
	}
	return takt.Tick{}
}

// Frame returns the frame that Draw is drawing, for its Alpha and its clocks. Call it only from the game's own methods.
// Before the game runs, it is the zero Frame.
func Frame() takt.Frame {
	if session := running.Load(); session != nil {
		return session.Frame()
	}
	return takt.Frame{}
}

// Loop returns the game's loop, for its controls and zones, or nil before the game runs. For a pause menu,
// see [Options.UpdatePaused]. Leave Next, EndWork and Close to this package.
func Loop() *takt.Loop {
	if session := running.Load(); session != nil {
		return session.Loop
	}
	return nil
}
