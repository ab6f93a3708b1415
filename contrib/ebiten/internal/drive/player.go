package drive

import (
	"context"
	"errors"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/contrib/ebiten/internal/tickinput"
)

// Stage is an engine that makes its calls when it is told to, with the input that it is given.
type Stage interface {
	// Update has the engine make one Update. In that it calls run, with the input as the engine reports it.
	Update(input tickinput.Sample, run func(seen tickinput.Sample)) error
	// Idle has the engine make so many more Updates, with the input as it stands and no call of the game's code.
	Idle(updates int) error
	// Draw has the engine make one Draw. In that it calls run, with the game's Draw.
	Draw(run func(draw func())) error
	// Show puts the latest picture on screen, waits for the next refresh, and returns the viewer's own input.
	Show(readout *Readout) (tickinput.Sample, error)
}

// Player replays a recording: it has a stage make the calls that the engine made, and gives the game the recorded frames and ticks.
// The session's loop only times what the viewer sees, so the game's own use of its controls cannot change the replay.
type Player struct {
	*Session
	stage  Stage
	update func() error
	script *script
	scout  *script // one Update ahead of script
	err    error   // it ends the replay

	updates int64 // the engine's
	begun   bool  // the game has been seeded
	verdict verdict

	shown            takt.Frame    // the loop's latest
	ahead            time.Duration // how long the recording must wait for the viewer's clock
	rate             float64
	paused, stepping bool
}

// errClosed ends a replay whose viewer has closed the window.
var errClosed = errors.New("the window was closed")

// longestUnshown keeps the picture moving while a replay hurries, or cannot keep up.
const longestUnshown = 30 * time.Millisecond

// NewPlayer returns a player of Config.Replay, for a game with this Update.
func NewPlayer(update func() error, cfg Config) (_ *Player, err error) {
	if cfg.Record != "" {
		return nil, errors.New("takt: Replay is set together with Record; want only one, or the replay could overwrite its own file")
	}
	cfg.Ring, cfg.StartsLate = "", false
	p := &Player{update: update, rate: 1}
	if p.script, err = openScript(cfg.Replay); err != nil {
		return nil, err
	}
	if p.scout, err = openScript(cfg.Replay); err != nil {
		return nil, errors.Join(err, p.script.close())
	}
	p.scout.skipTo(engineUpdates)
	if p.script.header.State != nil && cfg.Load == nil {
		err = errors.New("takt: " + cfg.Replay + ": it starts in the middle of a game; want Load to be set")
	} else {
		p.Session, err = newSession(cfg, p.script.frame.TickRate)
	}
	if err != nil {
		return nil, errors.Join(err, p.script.close(), p.scout.close())
	}
	return p, nil
}

// Play runs the replay to its end, and logs how much was checked. It returns the game's own error, or what went wrong.
func (p *Player) Play(stage Stage) error {
	p.stage = stage
	p.show()
	p.load()
	p.warmUp()
	for p.err == nil && p.playStep() {
		continue
	}
	return p.conclude()
}

// Close releases the recording and the loop.
func (p *Player) Close() error {
	return errors.Join(p.Session.Close(), p.script.close(), p.scout.close())
}

func (p *Player) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// gameReturned takes the result of the game's Update or UpdatePaused.
func (p *Player) gameReturned(err error) {
	if p.err == nil && err != nil {
		p.err, p.verdict.gameEnded = err, true
	}
}

// load runs the game until it has loaded, which may take more Updates than it did in the recording. The engine's count
// of Updates should not pass the recorded count, so the extra ones run inside the engine's Draw. That is done only for
// a limited time, since the game may be waiting for an engine Update, as to start a sound.
func (p *Player) load() {
	const longestHeldBack = 10 * time.Second
	heldBackUntil := p.Loop.Now()
	for p.err == nil && p.cfg.Loaded != nil && !p.cfg.Loaded() {
		if p.updates < p.script.start.Updates && p.script.header.Version > 1 {
			heldBackUntil = p.Loop.Now() + longestHeldBack
		}
		updated := p.updates < p.script.start.Updates || p.Loop.Now() >= heldBackUntil
		if updated {
			p.leadIn(func() { p.gameReturned(p.update()) })
		}
		p.draw(func(draw func()) {
			if !updated {
				p.gameReturned(p.update())
			}
			if p.err == nil {
				draw()
			}
		})
		p.show()
	}
}

// warmUp makes the Updates that came before the recording, so that the engine's tick and the durations of held keys are as they were.
func (p *Player) warmUp() {
	const worthMentioning = 50_000
	if left := p.script.start.Updates - p.updates; left > worthMentioning {
		p.cfg.Logger.Printf("takt: winding the engine on to its tick %d, where the recording starts", p.script.start.Updates)
	}
	for p.err == nil && p.updates < p.script.start.Updates {
		p.leadIn(func() {})
		const batch = 100
		if idle := min(p.script.start.Input.Unchanged(p.script.start.Updates-p.updates), batch); idle > 0 && p.err == nil {
			p.updates += idle
			p.fail(p.stage.Idle(int(idle)))
		}
		if p.overdue() {
			p.show()
		}
	}
	if p.updates > p.script.start.Updates && p.script.header.Version > 1 {
		p.verdict.lacks("the engine's own Tick", 1)
	}
}

func (p *Player) leadIn(run func()) {
	p.updates++
	start := &p.script.start
	p.fail(p.stage.Update(start.Input.Earlier(max(start.Updates-p.updates, 0)), func(tickinput.Sample) { run() }))
}

func (p *Player) draw(run func(draw func())) {
	if p.err == nil {
		p.fail(p.stage.Draw(run))
	}
}

// playStep makes the engine's next call, and reports false at the end of the recording.
func (p *Player) playStep() bool {
	next, ok := p.script.take()
	switch {
	case !ok:
		return false
	case next.kind == frameBegins:
		p.beginFrame()
	case next.kind == engineUpdates:
		p.playUpdate(next.input)
	case next.kind == engineDraws && p.updates > 0:
		p.draw(p.playGame)
		p.wait()
	default:
		p.fail(errors.New("takt: " + p.cfg.Replay + ": its input is damaged: the steps are out of order"))
	}
	return true
}

func (p *Player) playUpdate(recorded tickinput.Sample) {
	after := p.scout.skipTo(engineUpdates)
	input, hasEdges := recorded.Settled(after.input), p.script.header.Version > 1
	if !hasEdges {
		input = recorded.ReleasedEarly(after.input)
	}
	p.updates++
	p.fail(p.stage.Update(input, func(seen tickinput.Sample) {
		if hasEdges {
			p.verdict.compare(recorded, seen, p.tick.Index+1)
		}
		p.playGame(nil)
	}))
}

// playGame makes the calls of the game's code that came inside one call of the engine's.
func (p *Player) playGame(draw func()) {
	if !p.begun {
		p.begun = true
		p.fail(p.start(&p.script.header))
	}
	for p.err == nil {
		next, ok := p.script.peek()
		if !ok || next.kind < gameTicks || next.kind == gameDraws && draw == nil {
			return
		}
		p.script.take()
		switch next.kind {
		case frameBegins:
			p.beginFrame()
		case gameTicks:
			p.playTick()
		case gameUpdatesPaused:
			if p.cfg.UpdatePaused == nil {
				p.verdict.lacks("the calls of UpdatePaused, which is not set", p.tick.Index)
			} else {
				p.gameReturned(p.cfg.UpdatePaused())
			}
		default:
			draw()
			return
		}
	}
}

func (p *Player) beginFrame() {
	f := &p.script.frame
	if f.TickRate != p.frame.TickRate {
		p.fail(p.Loop.SetTickRate(f.TickRate))
	}
	p.follow(f)
	p.verify()
	// A pause that the game did not hear of has nothing to show.
	if !f.Paused || f.TickCount > 0 || p.cfg.UpdatePaused != nil {
		p.ahead += min(f.SmoothDelta, longestHostFrame)
	}
}

func (p *Player) playTick() {
	p.stepping = false
	p.verdict.ticks++
	p.gameReturned(p.runTick(&p.shown, p.update))
	if p.err == nil && p.cfg.Checksum != nil {
		p.verdict.sums = append(p.verdict.sums, checksum{p.tick.Index, p.cfg.Checksum()})
		p.verify()
	}
}

// verify checks the ticks up to the frame's last. One that ran early has its checksum in a later frame.
func (p *Player) verify() {
	v := &p.verdict
	for ; len(v.sums) > 0 && v.sums[0].tick <= p.frame.LastTick; v.sums = v.sums[1:] {
		if !p.script.reader.Verify(v.sums[0].tick, v.sums[0].sum) {
			p.fail(p.script.err())
		}
	}
}

// wait is called after each recorded Draw, and shows it until the next is due.
func (p *Player) wait() {
	if p.overdue() {
		p.show()
	}
	for p.err == nil && !p.stepping && (p.paused || p.ahead > p.shown.FrameRate.Interval()/2) {
		p.show()
	}
}

func (p *Player) overdue() bool { return p.Loop.Now()-p.shown.Stamp > longestUnshown }

// show ends one of the viewer's frames, and begins the next.
func (p *Player) show() {
	if p.err != nil {
		return
	}
	if p.shown.Index > 0 {
		p.Loop.EndWork()
		viewed := p.shown
		viewed.LastTick, viewed.Paused, viewed.Scale = p.tick.Index, p.paused, p.rate
		p.Readout.add(&viewed, p.Loop)
	}
	viewer, err := p.stage.Show(&p.Readout)
	p.fail(err)
	if viewer.Has(closing) {
		p.fail(errClosed)
	}
	p.fail(p.pressKeys(viewer, p))
	if p.frame.Index < startUpFrames || !p.begun {
		p.Loop.Reset()
	}
	p.shown, err = p.Loop.Next(context.Background())
	p.fail(err)
	if p.paused || !p.begun {
		p.ahead = 0
	} else {
		p.ahead = max(p.ahead-time.Duration(float64(p.shown.SmoothDelta)*p.rate), -longestHostFrame)
	}
}

func (p *Player) togglePause() { p.paused = !p.paused }

func (p *Player) step() error {
	p.paused, p.stepping = true, true
	return nil
}

func (p *Player) setSpeed(speed float64) error {
	p.rate = speed
	return nil
}
