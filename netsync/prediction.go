package netsync

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/takt/takt"
)

// PredictionConfig describes a [Prediction] of a state S under inputs I. Its
// functions are all called on the goroutine that runs the frames. The first four are required.
type PredictionConfig[S, I any] struct {
	// Step runs one tick, as the server does. The tick has the server's number. It may
	// run many times for one tick, so it must change nothing but the state.
	Step func(state *S, tick takt.Tick, input I)
	// Input returns what the player does in a new tick. The result must not change afterwards.
	Input func(tick takt.Tick) I
	// Send sends a batch to the server, for [Inputs.PutBatch].
	Send func(Batch[I])
	// Ping sends a ping. Its answer goes to [Prediction.Add], with this time as Sent.
	Ping func(sent time.Duration)

	// Blend returns the state a fraction of the way from one state to another, for [Prediction.Shown]. It must not
	// change what its arguments point to. If the states are too far apart to blend, as across a teleport, return the
	// second.
	Blend func(from, to S, fraction float64) S
	// Corrected is called after each wrong prediction, with the latest state before and after the correction. The
	// pointers are valid only during the call.
	Corrected func(was, now *S)
	// Same reports whether the server's state is near enough to the predicted one.
	// The default is reflect.DeepEqual.
	Same func(predicted, actual *S) bool
	// Copy makes one state equal to another, with nothing shared. The target may be
	// a zero S. The default is assignment, for an S with no pointer, slice or map.
	Copy func(to, from *S)

	// History is how many ticks are kept, from 2 to 65,536. The server's state for an older one
	// is ignored. The default is 256.
	History int
	// BatchSize is the most inputs in one Batch: up to 1,024, or 0 for 32. See [NewSender].
	BatchSize int
	// Client says how the game is steered.
	Client Config
}

const defaultHistory = 256

// Prediction shows a player's own inputs at once, without waiting for the server. It keeps the game a little ahead of
// the server, and resends each input until the server has it. When the server's state differs from the predicted state,
// the Prediction takes the server's and runs the later ticks again.
//
// Add and Correct are safe from any goroutine. Call the other methods on the goroutine that runs the frames.
type Prediction[S, I any] struct {
	cfg    PredictionConfig[S, I]
	client *Client
	sender *Sender[I]

	timeline timeline[S, I]
	rule     guessRule[I]
	fade     fade[S]
	alpha    float64 // of the latest frame
	epoch    uint64  // that the timeline's ticks are numbered in
	hasState bool    // one has come from the server
	checked  int64   // the tick of the server's latest state, or -1 if none has come since a jump
	actual   serverState[S]
	was      S

	mu      sync.Mutex
	arrived serverState[S] // since the last frame
}

type serverState[S any] struct {
	valid bool
	epoch uint64
	tick  int64
	state S
}

// NewPrediction returns a Prediction that steers game, or an error that names what is wrong with cfg.
func NewPrediction[S, I any](game Scaler, cfg PredictionConfig[S, I]) (*Prediction[S, I], error) {
	missing := cmp.Or(
		required("Step", cfg.Step != nil), required("Input", cfg.Input != nil),
		required("Send", cfg.Send != nil), required("Ping", cfg.Ping != nil),
	)
	switch {
	case missing != nil:
		return nil, missing
	case cfg.History < 0 || cfg.History == 1 || cfg.History > maxAhead:
		return nil, fmt.Errorf("netsync: History is %d; want from 2 to %d ticks, or 0 for the default", cfg.History, maxAhead)
	case cfg.Same == nil:
		cfg.Same = func(a, b *S) bool { return reflect.DeepEqual(a, b) }
	}
	client, err := New(game, cfg.Client)
	if err != nil {
		return nil, err
	}
	sender, err := NewSender[I](client, cfg.BatchSize)
	if err != nil {
		return nil, err
	}
	timeline, err := newTimeline(cmp.Or(cfg.History, defaultHistory), cfg.Step, cfg.Copy)
	if err != nil {
		return nil, err
	}
	rule, err := guessRuleFor[I]()
	if err != nil {
		return nil, err
	}
	return &Prediction[S, I]{
		cfg: cfg, client: client, sender: sender, timeline: timeline, rule: rule, checked: -1,
		fade: fade[S]{blend: cfg.Blend, copyState: timeline.copyState},
	}, nil
}

// Add takes the answer to a ping, as [Client.Add] does.
func (p *Prediction[S, I]) Add(s Sample) error { return p.client.Add(s) }

// Correct takes the server's state after a tick, and the [Ack] that came with it. States may be lost, repeated, out of
// order or of an older epoch. Whatever the state points to must not change afterwards. Correct returns an error, and
// changes nothing, if the tick or a field of ack is out of range.
func (p *Prediction[S, I]) Correct(tick int64, state S, ack Ack) error {
	if tick < 0 || tick > maxTick {
		return fmt.Errorf("netsync: the tick is %d; want from 0 to 2^62", tick)
	}
	if err := ack.check(); err != nil || !p.sender.acknowledge(ack) {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A state from before a restart of the server must not keep out those from after it.
	if overtaken := p.arrived.tick - tick; !p.arrived.valid || ack.Epoch != p.arrived.epoch || overtaken < 0 || overtaken > overtakenBy {
		p.arrived = serverState[S]{true, ack.Epoch, tick, state}
	}
	return nil
}

// Advance does a frame's work: it steers, pings, runs the frame's ticks, sends their inputs and
// applies the server's latest state. Call it in every frame. An error names a mistake in the program,
// such as another tick rate than the server's.
func (p *Prediction[S, I]) Advance(f takt.Frame) (Status, error) {
	if err := p.timeline.accept(&f); err != nil {
		return Status{}, err
	}
	status, err := p.client.Steer(f)
	if status.Ping {
		p.cfg.Ping(f.Stamp)
	}
	if !status.Synced {
		return status, err
	}
	p.alpha = f.Alpha
	p.fade.pass(f.Delta)
	p.renumber(&f, status)
	for index := p.timeline.newest + 1; index <= f.LastTick+status.Offset; index++ {
		p.predict(tickAt(index, f.TickRate))
	}
	if batch, ok := p.sender.Next(f); ok {
		p.cfg.Send(batch)
	}
	p.reconcile()
	return status, err
}

func tickAt(index int64, rate takt.Rate) takt.Tick {
	return takt.Tick{Index: index, Time: rate.Duration(index), Delta: rate.Interval()}
}

// renumber moves the timeline after a jump or a new epoch. When the client jumps forward, as after a hit-stop, inputs
// for the last ticks that it passes over could still reach the server in time. So the timeline stops short of those
// ticks, and Advance runs them.
func (p *Prediction[S, I]) renumber(f *takt.Frame, status Status) {
	t, before := &p.timeline, max(f.LastTick-int64(f.TickCount)+status.Offset, 0)
	_, epoch := p.client.knownEpochs()
	switch {
	case epoch != p.epoch && before != t.newest:
		p.moveTo(before, -1, f.TickRate)
	case epoch != p.epoch:
		p.checked = -1
	case before > t.newest && p.hasState:
		const backlog = 250 * time.Millisecond
		if from := before - max(f.TickRate.Ticks(backlog)-int64(f.TickCount), 0); from > t.newest {
			p.moveTo(from, t.newest, f.TickRate)
		}
	case before != t.newest || status.Jumped:
		p.moveTo(before, t.newest, f.TickRate)
	}
	p.epoch = epoch
}

// moveTo makes index the newest tick after a jump. The picture keeps its state until the server's next state arrives.
// The server has this player's inputs only up to the tick sent. Later ticks get the guess that the server will make.
func (p *Prediction[S, I]) moveTo(index, sent int64, rate takt.Rate) {
	t := &p.timeline
	guess := p.rule.after(t.at(t.newest-1).input, t.at(t.newest).input)
	guessUntil := t.newest + defaultHold(rate.Interval())
	if p.hasState {
		t.copyState(&p.was, &t.at(t.newest).after)
		p.hold(index, &p.was)
	}
	p.fade.stop()
	t.newest, p.checked = index, -1
	for i := t.oldest(); i <= index; i++ {
		if played := t.at(i); played.tick.Index != i || i > sent {
			var input I
			if i <= guessUntil {
				input = guess
			}
			played.tick, played.input = tickAt(i, rate), input
		}
	}
}

// hold sets the states both before and after a tick, so that the picture stands still there.
func (p *Prediction[S, I]) hold(index int64, state *S) {
	t := &p.timeline
	t.copyState(&t.at(index).after, state)
	t.copyState(&t.at(max(index-1, 0)).after, state)
}

func (p *Prediction[S, I]) predict(tick takt.Tick) {
	t, input := &p.timeline, p.cfg.Input(tick)
	p.sender.Put(tick.Index, input)
	t.at(tick.Index).input = input
	if p.hasState {
		t.play(tick)
		if wrong := p.fade.next(); wrong != nil {
			t.step(wrong, tick, input)
		}
	} else {
		t.at(tick.Index).tick, t.newest = tick, tick.Index
	}
}

// reconcile runs the ticks after the server's latest state again, unless it is as predicted.
func (p *Prediction[S, I]) reconcile() {
	p.mu.Lock()
	p.actual, p.arrived.valid = p.arrived, false
	p.mu.Unlock()

	t, tick := &p.timeline, p.actual.tick
	told, _ := p.client.knownEpochs()
	switch epoch := cmp.Or(p.actual.epoch, told); {
	case !p.actual.valid || epoch != told:
	case epoch != p.epoch:
		// No ping has been answered in the new epoch yet, so the ticks cannot be renumbered. If the server has gone
		// back, show its state meanwhile, since the predicted state has been undone.
		if tick <= p.checked {
			p.fade.stop()
			p.hold(t.newest, &p.actual.state)
		}
	case tick <= p.checked || tick < t.oldest() || tick > t.newest:
	case p.checked < 0:
		p.fade.stop()
		p.hold(tick, &p.actual.state)
		t.playAfter(tick)
		p.checked, p.hasState = tick, true
	default:
		p.checked = tick
		if !p.cfg.Same(&t.at(tick).after, &p.actual.state) {
			p.correct(tick)
		}
	}
}

func (p *Prediction[S, I]) correct(tick int64) {
	t := &p.timeline
	p.fade.start(t.lastTwo())
	if p.cfg.Corrected != nil {
		t.copyState(&p.was, &t.at(t.newest).after)
	}
	t.copyState(&t.at(tick).after, &p.actual.state)
	t.playAfter(tick)
	if p.cfg.Corrected != nil {
		p.cfg.Corrected(&p.was, &t.at(t.newest).after)
	}
}

// Shown returns the state to draw in the latest frame, and reports false until the server has sent a state. The result
// lies between the last two ticks, and a correction fades in over about a third of a second. With no Blend, the result
// is the latest state. Do not change what the result points to, or use that after the next Advance.
func (p *Prediction[S, I]) Shown() (state S, ok bool) {
	previous, latest, ok := p.States()
	switch {
	case !ok:
		return state, false
	case p.cfg.Blend == nil:
		return *latest, true
	}
	return p.fade.at(previous, latest, p.alpha), true
}

// States returns the predicted states before and after the latest tick, with no fading. Do not change them,
// or use them after the next Advance. It reports false until the server has sent a state.
func (p *Prediction[S, I]) States() (previous, latest *S, ok bool) {
	if !p.hasState {
		return nil, nil, false
	}
	previous, latest = p.timeline.lastTwo()
	return previous, latest, true
}
