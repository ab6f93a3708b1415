// Package taktebiten runs an Ebitengine game on takt. Change one call:
//
//	err := taktebiten.RunGame(game) // was ebiten.RunGame(game)
//
// Each frame then starts as late as it can, with an empty swap queue, which takes most of the input lag away.
// Update runs once a tick, at the rate of ebiten.SetTPS. The engine's
// input, inpututil and the libraries built on them go on working, and each event reaches one tick.
// For smooth motion, give [Tick] and [Frame] to package interp.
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

	// FullQueue declines the late start. The swap queue then stays full, as under ebiten.RunGame: that
	// adds up to three refreshes of input lag, and hides a lone slow frame.
	FullQueue bool

	// Controls has F6 pause and resume, F7 run one tick, and F8 go through the speeds 1/2, 1/4, 4, 2 and 1.
	Controls bool
	// Overlay shows a graph of frame times, and the function behind a recent hitch. F3 hides it.
	Overlay bool
	// Keys moves takt's keys, for a game that has its own use for them: {ebiten.KeyF3: ebiten.KeyF12}
	// has F12 hide the overlay. A key that is moved to -1 is turned off.
	Keys map[ebiten.Key]ebiten.Key
	// LogLateFrames logs each kind of late frame with its cause, and dropped ticks. It folds repeats.
	LogLateFrames bool
	// Target is the frame rate that the game is held to: by the overlay, the log, its recordings, and any capture.Ring in Observers.
	// It does not limit the rate. The default is the best rate that the display has kept, and suits all but a slow one, such as a 30 Hz TV.
	Target takt.Rate
	// Observers are told of every frame.
	Observers []takt.Observer

	// UpdatePaused is called in place of Update, once a frame, while the loop is paused or its scale is 0. A game can
	// stop its music there, run a pause menu, and resume. Without it, a game that pauses its loop
	// in Update gets one more Update whenever the key or button that paused it is pressed again.
	UpdatePaused func() error

	// Record is a file to record the game to, for "takt report" and for Replay.
	Record string
	// Ring is a file to which F9 saves the last minute. A replay leaves it off.
	// A browser runs without Record and Ring, and logs that.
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
	// Seed is called once, before the first tick, with a random number or a replay's. Seed the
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

// Wrap returns a game to give to mobile.SetGame, which has no end. So a recording is
// never marked as complete, Options.Engine is not used, and Replay is refused. A process can run one game.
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
