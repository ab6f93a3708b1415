// Package drive runs an Ebitengine game's Update once a tick. It does not import the engine, so it is tested without one.
//
// The engine moves its input on before each of its own Updates, and reads its tick rate once a frame.
// So the driver sets that rate a frame ahead, to get one engine Update for each tick, and the engine's
// input works by ticks. Where that forecast is wrong, a tick runs a frame early or late. Two ticks
// share an engine Update only if it has no events.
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
	Sample(into *tickinput.Sample)
}

// Driver is called by the engine: BeginFrame, Update any number of times, BeginDraw and EndDraw.
type Driver struct {
	*session
	engine Engine
	update func() error
	rate   engineRate
	keys   keys
	err    error // it ends the game at the engine's next Update

	frame   takt.Frame // the loop's latest
	tick    takt.Tick  // the latest that has run
	moved   float64    // ticks + alpha, in frame
	begun   bool       // the game has had an Update
	loading bool       // see Config.Loaded

	sample, sampleBefore tickinput.Sample // of the engine's latest Updates
	hasEvents            bool

	// The engine's frame.
	updates  int
	madeOne  bool // the loop has made a frame in it
	drewOne  bool // the same, from EndDraw on
	behind   int  // frames in a row that have ended with a tick still to run
	drawnAt  time.Duration
	hostTook time.Duration // since the frame before was drawn

	gaps      int  // frames in a row that came after longestHostFrame
	covered   bool // they are being forgiven for lack of focus
	throttled bool
}

// ErrReplayEnded ends a replay in which nothing went wrong.
var ErrReplayEnded = errors.New("the replay has ended")

const (
	// longestHostFrame is the loop's backlog limit. A longer gap means that the engine had stopped calling.
	longestHostFrame = 250 * time.Millisecond
	// More such gaps in a row mean that its rendering is that slow.
	mostGaps = 2
	// In its first frames the engine compiles shaders and shows its window.
	startUpFrames = 10
	// nearlyDue is the Alpha from which a tick may run early, to use the engine Update that was meant for it.
	nearlyDue = 0.75
)

// New returns a driver for a game with this Update.
func New(engine Engine, update func() error, cfg Config) (*Driver, error) {
	d := &Driver{engine: engine, update: update, rate: engineRate{engine: engine, games: engine.TPS(), set: engine.TPS()}, keys: keys{Keys: cfg.Keys}}
	var err error
	d.session, err = newSession(cfg, d.rate.tickRate(takt.Hz(60)))
	if err != nil {
		return nil, err
	}
	d.rate.changed, d.loading = true, cfg.Loaded != nil
	tickinput.Publish(&d.input)
	return d, nil
}

// Tick returns the tick that is running, or that ran last.
func (d *Driver) Tick() takt.Tick { return d.tick }

// Frame returns the frame to draw, as it is for the ticks that have run.
func (d *Driver) Frame() takt.Frame {
	f := d.frame
	if owed := d.owed(); owed != 0 {
		f.LastTick, f.GameTime, f.Alpha = d.tick.Index, d.tick.Time, min(max(float64(owed), 0), math.Nextafter(1, 0))
	}
	return f
}

// owed is how many of the loop's ticks have yet to run. It is negative if one has run early.
func (d *Driver) owed() int64 { return d.frame.LastTick - d.tick.Index }

// BeginFrame comes before any of the game's code in a frame.
func (d *Driver) BeginFrame() {
	d.hostTook = d.Loop.Now() - d.drawnAt
	d.rate.lend()
	d.loading = d.loading && !d.cfg.Loaded()
}

// Update runs at most one tick with new input.
func (d *Driver) Update() error {
	if d.err != nil {
		return d.err
	}
	if d.loading {
		d.err, d.begun = d.update(), true
		return d.err
	}
	d.updates++
	d.sample, d.sampleBefore = d.sampleBefore[:0], d.sample
	d.engine.Sample(&d.sample)
	d.hasEvents = d.sample.HasEventsSince(d.sampleBefore)
	closing := d.sample.Has(tickinput.Control{Kind: tickinput.Window, Code: tickinput.Closing})
	d.err = d.keys.press(d)

	switch {
	case d.replay != nil && closing:
		d.err = ErrReplayEnded
	case d.replay != nil:
		d.makeFrame()
	case d.owed() > 0: // a frame cannot end before its ticks have run
		d.runTick()
		d.catchUp()
		d.makeFrame()
	default:
		d.makeFrame()
		if d.owed() > 0 || closing || d.mayRunEarly() {
			d.runTick()
		}
	}
	return d.err
}

func (d *Driver) stopped() bool { return d.frame.Paused || d.frame.Scale == 0 }

// mayRunEarly is for an engine Update that has no tick, so that its events are not lost.
func (d *Driver) mayRunEarly() bool {
	f := &d.frame
	forecast := d.updates == 1 && d.owed() == 0 && f.Alpha >= nearlyDue && !f.Frozen
	return !d.stopped() && !f.Limited && (d.hasEvents || forecast)
}

// makeFrame has the loop make one frame in each of the engine's.
func (d *Driver) makeFrame() {
	if d.madeOne || d.loading || d.owed() > 0 || d.err != nil {
		return
	}
	d.madeOne = true
	d.followEngine()
	before := d.frame
	frame, err := d.Loop.Next(context.Background())
	if err != nil {
		d.err = err
		return
	}
	d.frame, d.moved = frame, float64(frame.LastTick-before.LastTick)+frame.Alpha-before.Alpha
	if frame.Index == 1 {
		d.tick.Index, d.err = frame.LastTick-int64(frame.TickCount), d.start()
	}
	d.recordEarlyTicks(frame.LastTick)
	if d.replay != nil && d.err == nil {
		d.replayTicks()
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
	// Asking is slow, so it is done only when the answer may have changed.
	late := d.hostTook > f.FrameRate.Interval()*9/8
	if (d.throttled && f.Index%4 == 0 || !d.throttled && late) && d.engine.Throttled() != d.throttled {
		d.throttled = !d.throttled
		d.Loop.SetFocused(!d.throttled)
	}
}

// wasAway reports a gap in the engine's calls that the game should neither make up nor be blamed for.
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

// runTick runs the next tick, with the engine's latest input.
func (d *Driver) runTick() {
	if d.err != nil {
		return
	}
	if d.owed() <= 0 {
		rate, index := d.frame.TickRate, d.tick.Index
		d.play(takt.Tick{Index: index + 1, Time: d.tick.Time + rate.Duration(index+1) - rate.Duration(index), Delta: rate.Interval()}, d.sample)
		return
	}
	rest := d.frame
	rest.TickCount = int(d.owed())
	for tick := range rest.Ticks() { // which times it
		d.play(tick, d.sample)
		break
	}
}

// catchUp runs the ticks that are owed, unless they would see the same events again.
func (d *Driver) catchUp() {
	for d.owed() > 0 && !d.hasEvents && d.err == nil {
		d.runTick()
	}
}

func (d *Driver) replayTicks() {
	for tick := range d.replay.reader.Ticks(d.frame) {
		d.err = d.replay.read(tick)
		if d.err == nil {
			d.play(tick, d.replay.sample)
		}
		if d.err != nil {
			return
		}
	}
	if d.owed() > 0 {
		d.err = ErrReplayEnded
	}
}

func (d *Driver) play(tick takt.Tick, input tickinput.Sample) {
	d.tick, d.begun = tick, true
	d.input.Advance(input)
	d.beforeTick(tick.Index, d.owed() < 0)
	d.err = d.update()
	d.afterTick(tick.Index, d.owed() < 0, d.err != nil)
}

// BeginDraw reports whether the game is to draw. As in the engine, it never does before its first Update or after its last.
func (d *Driver) BeginDraw() bool {
	d.makeFrame()
	if d.updates > 0 || d.owed() > 1 { // a single tick waits for the next frame's input
		d.catchUp()
	}
	if d.err == nil && d.owed() == 0 {
		d.checkpoint(&d.frame)
	}
	return d.begun && d.err == nil
}

// EndDraw ends the game's work, and asks for the next frame's engine Updates.
func (d *Driver) EndDraw() {
	if d.madeOne {
		d.Loop.EndWork()
		d.Readout.add(&d.frame)
	}
	d.behind++
	if d.owed() <= 0 {
		d.behind = 0
	}
	d.updates, d.drewOne, d.madeOne, d.drawnAt = 0, d.madeOne, false, d.Loop.Now()
	d.rate.ask(d.forecast())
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
	case d.behind > 1: // every frame has events, and only a second Update is free of them
		return int(max(3*frames, perSecond))
	case step > 1.05:
		return int(math.Round(perSecond))
	case d.owed() > 0 || !f.Frozen && float64(d.owed())+f.Alpha+step >= 1:
		return oneUpdate
	}
	return noUpdate
}
