package recipes

import (
	"context"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

// Snapshot is what a server sends.
type Snapshot struct {
	Tick  int64
	World World
}

func drawOtherPlayers(ctx context.Context, loop *takt.Loop, onSnapshot func(func(Snapshot)), draw func(float64)) error {
	view, err := netsync.NewView(netsync.ViewConfig{TickRate: takt.Hz(64)}) // the server's rate
	if err != nil {
		return err
	}
	worlds, err := history.New[World](128)
	if err != nil {
		return err
	}
	onSnapshot(func(s Snapshot) { // on any goroutine
		view.Add(s.Tick, loop.Now())
		if s.Tick <= view.Status().Newest { // keep it only if the view believed its tick
			worlds.Put(s.Tick, s.World)
		}
	})
	for frame := range loop.Frames(ctx) {
		drawn := view.At(frame.Stamp) // a server's tick, such as 1041.25
		if from, to, fraction, ok := worlds.AtTick(drawn); ok {
			draw(from.X + (to.X-from.X)*fraction)
		}
	}
	return loop.Err()
}

func TestDrawOtherPlayers(t *testing.T) {
	runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
		var shown picture
		onSnapshot := func(arrive func(Snapshot)) {
			for tick := range int64(600) {
				sent, jitter := takt.Hz(64).Duration(tick), time.Duration(tick*7%20)*ms
				time.AfterFunc(sent+oneWay+jitter, func() { arrive(Snapshot{tick, World{X: float64(tick)}}) })
			}
		}
		timedOut(t, drawOtherPlayers(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(128)}), onSnapshot, shown.draw))
		shown = shown[:1000] // the snapshots end before the context
		shown.movesBy(t, 0.5, 0.026)
	})
}

// arena stands for the reader's server, with one player.
type arena struct {
	world  World
	inputs *netsync.Inputs[Input]
	sent   *history.Buffer[World]
	aimed  float64 // where the last shot found its target
}

func (a *arena) shootAt(x float64) { a.aimed = x }

func (a *arena) step(tick takt.Tick) {
	a.world.Step(tick.Delta)
	input, came := a.inputs.Take(tick.Index) // if none came, it is the last one again
	if came && input.Fire {
		if from, to, fraction, ok := a.sent.Rewind(input.Drawn, 20); ok { // at most 20 ticks back
			a.shootAt(from.X + (to.X-from.X)*fraction)
		}
	}
	a.sent.Put(tick.Index, a.world) // only in ticks whose snapshot you send
}

func TestJudgeAShot(t *testing.T) {
	inputs, err := netsync.NewInputs[Input](128)
	simtest.Must(t, err)
	sent, err := history.New[World](64)
	simtest.Must(t, err)
	a := arena{inputs: inputs, sent: sent}
	inputs.Put(50, Input{Fire: true, Drawn: 40.25})
	for index := range int64(100) {
		a.step(takt.Tick{Index: index + 1})
	}
	simtest.Equal(t, "where the shot found its target", a.aimed, 40.25)
}
