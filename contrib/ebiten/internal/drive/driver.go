// Package drive runs an Ebitengine game's Update once a tick. It does not import the engine, so it is tested without
// one.
//
// Here an engine Update is the engine's call of the adapter, and a tick is the adapter's call of the game's Update. The
// engine advances its input before each engine Update. If two ticks ran in one engine Update, both would see the same
// key press. If an engine Update ran no tick, its presses would be lost. So each tick needs one engine Update.
//
// The engine decides how many Updates to make from its tick rate, which it reads once a frame. So at the end of each
// frame the driver forecasts the next frame's ticks, and sets the engine's rate to match. Where the forecast is wrong,
// a tick runs a frame early or late. Two ticks share an engine Update only if that Update has no events.
//
// A recording holds the engine's calls in order, and a [Player] has an engine make the same calls again.
package drive

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// Engine is what the driver needs of Ebitengine.
type Engine interface {
	TPS() int
	SetTPS(tps int)
	// Throttled reports whether the engine is holding its frames to 60 a second, for lack of focus.
	Throttled() bool
	// Sample reads the input. Describe adds what only a recording needs, which costs more.
	Sample(into *tickinput.Sample)
	Describe(into *tickinput.Sample)
}

// Driver is called by the engine: BeginFrame, Update any number of times, BeginDraw and EndDraw.
type Driver struct {
	*Session
	engine    Engine
	update    func() error
	rate      engineRate
	pauseKeys pauseKeys
	err       error // it ends the game at the engine's next Update

	moved   float64 // how far ticks + alpha moved in the latest frame
	begun   bool    // the game has had an Update
	loading bool    // see Config.Loaded

	latest    engineState // as of the engine's latest Update
	spare     tickinput.Sample
	hasEvents bool
	sampledAt time.Duration

	// These describe the engine's current frame.
	updates  int
	listens  bool // the frame's engine Update is only there to read the input
	madeOne  bool // the loop has made its frame for this one
	drewOne  bool // madeOne as it was at EndDraw
	behind   int  // frames in a row that have ended with a tick still to run
	drawnAt  time.Duration
	hostTook time.Duration // the engine's own time, from the last EndDraw to this BeginFrame

	gaps      int  // frames in a row whose hostTook was over longestHostFrame
	covered   bool // those gaps are being forgiven, because the window has no focus
	throttled bool
	askAt     time.Duration // the UITime at which to ask for the focus again
}

var closing = tickinput.Of(tickinput.Window, 0, tickinput.Closing)

const (
	// longestHostFrame is the loop's backlog limit. A longer gap means that the engine had stopped calling.
	longestHostFrame = 250 * time.Millisecond
	// After more than mostGaps such gaps in a row, the engine has not stopped: its rendering is that slow.
	mostGaps = 2
	// focusKeptFor is how long the engine's answer about the focus is believed.
	focusKeptFor = 100 * time.Millisecond
	// In its first frames the engine compiles shaders and shows its window, so a much shorter gap is forgiven there.
	startUpFrames = 10
	// nearlyDue is the Alpha from which a tick may run early, to use the engine Update that was meant for it.
	nearlyDue = 0.75
	// The engine merges two presses of a key that come between two engine Updates. Nobody presses a key twice within
	// longestUnread, so slow motion reads the input at least that often.
	longestUnread = 70 * time.Millisecond
)

// New returns a driver for a game with this Update.
func New(engine Engine, update func() error, cfg Config) (*Driver, error) {
	d := &Driver{engine: engine, update: update, rate: engineRate{engine: engine, games: engine.TPS(), set: engine.TPS()}}
	var err error
	d.Session, err = newSession(cfg, d.rate.tickRate(takt.Hz(60)))
	if err != nil {
		return nil, err
	}
	d.rate.changed, d.loading = true, cfg.Loaded != nil
	return d, nil
}

// BeginFrame comes before any of the game's code in a frame.
func (d *Driver) BeginFrame() {
	d.hostTook = d.Loop.Now() - d.drawnAt
	d.rate.lend()
}

// Update handles one engine Update. At most one tick sees its new input.
func (d *Driver) Update() error {
	if d.err != nil {
		return d.err
	}
	d.loading = d.loading && !d.cfg.Loaded()
	d.sample()
	if d.loading {
		d.err, d.begun = d.update(), true
		return d.err
	}
	d.updates++
	d.err = d.pressKeys(d.latest.Input, d)
	if d.owed() > 0 { // a frame cannot end before its ticks have run
		d.play()
		d.catchUp()
		d.makeFrame()
		return d.err
	}
	d.makeFrame()
	switch {
	case d.err != nil:
	case d.owed() > 0 || d.latest.Input.Has(closing) || d.mayRunEarly():
		d.play()
	case !d.stopped() || d.rate.games == noUpdate:
	case d.cfg.UpdatePaused != nil:
		d.journal.add(gameUpdatesPaused)
		d.err = d.cfg.UpdatePaused()
	case d.pauseKeys.pressedIn(d.latest.Input):
		d.play()
	}
	return d.err
}

// sample reads the input of the engine's Update, and records it once the game has loaded.
func (d *Driver) sample() {
	before := d.latest
	d.latest = engineState{Updates: before.Updates + 1, Input: d.spare[:0]}
	d.engine.Sample(&d.latest.Input)
	if d.journal.recording() {
		d.engine.Describe(&d.latest.Input)
	}
	d.latest.Input.CountTicks(before.Input)
	d.spare, d.hasEvents, d.sampledAt = before.Input, d.latest.Input.HasEventsSince(before.Input), d.Loop.Now()
	if !d.loading {
		d.journal.addUpdate(before, d.latest.Input)
	}
}

func (d *Driver) stopped() bool { return d.frame.Paused || d.frame.Scale == 0 }

// mayRunEarly reports whether an engine Update that has no tick due should run the next tick early. Otherwise its
// events would be lost.
func (d *Driver) mayRunEarly() bool {
	f := &d.frame
	forecast := d.updates == 1 && !d.listens && d.owed() == 0 && f.Alpha >= nearlyDue && !f.Frozen
	return !d.stopped() && !f.Limited && (d.hasEvents || forecast)
}

// makeFrame has the loop make one frame in each of the engine's.
func (d *Driver) makeFrame() {
	if d.madeOne || d.loading || d.owed() > 0 || d.err != nil {
		return
	}
	d.madeOne = true
	if d.journal.gameRan { // those ticks were late, and belong to the frame that is ending
		d.journal.write(&d.frame)
	}
	d.followEngine()
	// In slow motion each press runs a tick early, so ticks can get well ahead of the clock. Sprint brings the loop level
	// with them. Otherwise the game would stand still until the clock had caught up.
	if early := -d.owed(); early > 1 && d.frame.Scale < 1 && !d.stopped() {
		d.err = errors.Join(d.err, d.Loop.Sprint(int(early-1)))
	}
	frame, err := d.Loop.Next(context.Background())
	if err != nil {
		d.err = err
		return
	}
	wasStopped := d.stopped()
	d.moved = float64(frame.LastTick-d.frame.LastTick) + frame.Alpha - d.frame.Alpha
	d.follow(&frame)
	d.pauseKeys.noteFrame(d.stopped() && !wasStopped)
	if frame.Index == 1 {
		d.err = errors.Join(d.err, d.start(&header{Seed: d.seed}))
	}
}

// followEngine tells the loop what the engine and the game have done since the last frame.
func (d *Driver) followEngine() {
	f := &d.frame
	if d.rate.changed || d.rate.games < 0 && f.FrameRate != f.TickRate {
		d.rate.changed = false
		d.err = errors.Join(d.err, d.rate.apply(d.Loop, f))
	}
	if f.Index == 0 {
		return
	}
	if d.wasAway() {
		d.Loop.Reset()
	}
	// Asking for the focus is slow, so most frames do not. On a fast display a late frame may be the first sign of a loss.
	late := !d.throttled && d.hostTook > f.FrameRate.Interval()*9/8
	if !late && f.UITime < d.askAt {
		return
	}
	d.askAt = f.UITime + focusKeptFor
	if d.engine.Throttled() != d.throttled {
		d.throttled = !d.throttled
		d.Loop.SetFocused(!d.throttled)
	}
}

// wasAway reports whether the engine had stopped calling, as in a hidden tab. The game should not catch up on such a
// gap, and the gap is no late frame.
func (d *Driver) wasAway() bool {
	if d.frame.Index < startUpFrames {
		return d.hostTook > longestHostFrame/5
	}
	if d.hostTook <= longestHostFrame {
		d.gaps, d.covered = 0, false
		return false
	}
	d.gaps++
	if d.gaps <= mostGaps {
		return true
	}
	// A covered window may get one frame a second, which cannot be told from slow rendering.
	was := d.covered
	d.covered = d.engine.Throttled()
	if d.covered && !was {
		d.announce("under 4 fps without focus, so the game runs slow")
	}
	return d.covered
}

// announce tells the overlay and the log what no frame's figures will show.
func (d *Driver) announce(text string) {
	if d.cfg.Overlay {
		d.Readout.Figures = text
	}
	if d.cfg.LogLateFrames {
		d.cfg.Logger.Print("takt: ", text)
	}
}

// play runs the next tick, with the engine's latest input.
func (d *Driver) play() {
	if d.err != nil {
		return
	}
	d.begun = true
	d.pauseKeys.noteTick(d.latest.Input)
	d.journal.add(gameTicks)
	d.err = d.runTick(&d.frame, d.update)
	// A tick that ends the game is not checked, since it may do so for a reason that no recording holds.
	if d.err == nil && d.cfg.Checksum != nil && d.journal.recording() {
		d.journal.sums = append(d.journal.sums, checksum{d.tick.Index, d.cfg.Checksum()})
	}
}

// catchUp runs the ticks that are owed, unless they would see the same events again.
func (d *Driver) catchUp() {
	for d.owed() > 0 && !d.hasEvents && d.err == nil {
		d.play()
	}
}

// BeginDraw reports whether the game is to draw. As in the engine, it never does before its first Update or after its last.
func (d *Driver) BeginDraw() bool {
	d.journal.add(engineDraws)
	d.makeFrame()
	if d.updates > 0 { // otherwise the ticks wait for the next frame's input
		d.catchUp()
	}
	if !d.begun || d.err != nil {
		return false
	}
	d.journal.add(gameDraws)
	return true
}

// EndDraw ends the game's work, and asks for the next frame's engine Updates.
func (d *Driver) EndDraw() {
	d.journal.write(&d.frame)
	if d.madeOne && d.err == nil && d.owed() == 0 {
		d.checkpoint(d.latest)
	}
	if d.madeOne {
		d.Loop.EndWork()
		d.Readout.add(&d.frame, d.Loop)
	}
	d.behind++
	if d.owed() <= 0 {
		d.behind = 0
	}
	d.updates, d.drewOne, d.madeOne, d.drawnAt = 0, d.madeOne, false, d.Loop.Now()
	tps := d.forecast()
	d.listens = tps == noUpdate && d.mustListen()
	if d.listens {
		tps = oneUpdate
	}
	d.rate.ask(tps)
}

// mustListen reports whether slow motion would leave the input unread for too long, if the next frame had no Update.
func (d *Driver) mustListen() bool {
	f := &d.frame
	unread := d.drawnAt - d.sampledAt + f.FrameRate.Interval()
	return f.Scale < 1 && unread > max(longestUnread, f.TickRate.Interval())
}

// BeginSwap is called when the final screen has been drawn. It returns the length of a frame, or false if the loop made none.
func (d *Driver) BeginSwap() (interval time.Duration, drew bool) {
	if d.drewOne {
		d.Loop.EndWork()
	}
	return d.frame.FrameRate.Interval(), d.drewOne
}

// WithGamesRate runs more of the game's code after EndDraw.
func (d *Driver) WithGamesRate(run func()) {
	asked := d.rate.set
	d.rate.lend()
	run()
	d.rate.ask(asked)
}

// forecast returns the engine's tick rate for its next frame.
func (d *Driver) forecast() int {
	f := &d.frame
	perSecond, frames := f.TickRate.Hz()*f.Scale, f.FrameRate.Hz()
	step := perSecond / frames
	if math.Abs(d.moved-step) < step/8 { // LowLatency ends a frame too near a tick for the rates to tell
		step = d.moved
	}
	switch {
	case d.loading:
		return d.rate.games
	case d.err != nil || d.stopped() || f.Limited: // the keys must still be read
		return oneUpdate
	case d.behind > 1: // the first engine Update of each frame has events, so catching up needs more Updates
		return int(max(3*frames, perSecond))
	case step > 1.05:
		return int(math.Round(perSecond))
	case d.owed() > 0 || !f.Frozen && float64(d.owed())+f.Alpha+step >= 1:
		return oneUpdate
	}
	return noUpdate
}
