package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/clock"
)

// stage is where a game is played: on the real clock or the simulated one.
type stage struct {
	clock   clock.Clock
	display takt.Display                // for --vblank
	work    func(time.Duration)         // uses the CPU for that long
	freeze  func(time.Duration)         // does nothing for that long
	screen  *screen                     // nil without vsync
	after   func(time.Duration, func()) // calls the function later
	watch   takt.Observer               // may be nil
	limit   *sizeLimit                  // nil on the real clock
}

// game is the synthetic game of run and simulate.
type game struct {
	*scenario
	stage
	loop     *takt.Loop
	tally    *tally // nil in a rehearsal
	length   time.Duration
	stalls   []stall // yet to come, in order
	finished bool
}

func newGame(s *scenario, on stage, t *tally, length time.Duration) (*game, error) {
	g := &game{scenario: s, stage: on, tally: t, length: length}
	g.stalls = slices.SortedFunc(slices.Values(s.Stall), func(a, b stall) int { return cmp.Compare(a.at, b.at) })

	cfg := s.config()
	cfg.Clock, cfg.Observers = on.clock, []takt.Observer{g}
	if on.display != nil {
		cfg.Pacing, cfg.Vblank.Display = takt.PaceVblank, on.display
	}
	var err error
	g.loop, err = takt.New(cfg)
	if err != nil {
		return nil, err
	}
	return g, g.loop.SetScale(s.scale())
}

// play runs the loop to the first frame at or past the end, or until ctx ends,
// and returns the real time that the summary covers.
func (g *game) play(ctx context.Context) (time.Duration, error) {
	defer g.loop.Close()
	g.closeAtEnd()
	began := g.clock.Now()
	for frame := range g.loop.Frames(ctx) {
		if err := g.limit.admit(&frame); err != nil {
			return 0, err
		}
		g.finished = frame.UITime >= g.length
		g.playFrame(ctx, &frame)
		if g.finished {
			return frame.UITime, nil
		}
	}
	return max(g.loop.Latest().UITime, min(g.clock.Now()-began, g.length)), nil
}

// closeAtEnd stops a slow loop, whose next frame may lie far past the end.
func (g *game) closeAtEnd() {
	const grace = 100 * time.Millisecond
	if _, origin, _ := g.stepper(); origin.FrameRate.Interval() > grace {
		g.after(g.length+grace, func() { _ = g.loop.Close() })
	}
}

func (g *game) playFrame(ctx context.Context, frame *takt.Frame) {
	polled := g.clock.Now()
	for tick := range frame.Ticks() {
		if ctx.Err() != nil {
			return
		}
		g.tally.tickLate.Add(g.clock.Now() - frame.Due(tick))
		g.work(g.Update)
	}
	g.draw(frame, polled)
}

func (g *game) draw(frame *takt.Frame, polled time.Duration) {
	if frame.SkipDraw {
		return
	}
	g.work(g.Draw)
	if g.screen != nil && g.loop.WantsVsync() {
		g.loop.EndWork()
		g.screen.present(g.loop, frame, polled)
	}
}

// Observe also plays the stalls, which so fall between frames and count as nobody's work.
func (g *game) Observe(frame takt.Frame, timing takt.Timing) {
	if g.tally != nil {
		g.tally.Observe(frame, timing)
	}
	if g.watch != nil {
		g.watch.Observe(frame, timing)
	}
	for ; len(g.stalls) > 0 && g.stalls[0].at <= frame.UITime && !g.finished; g.stalls = g.stalls[1:] {
		g.freeze(g.stalls[0].length)
	}
}
