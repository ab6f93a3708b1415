package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/audioclock"
	"github.com/takt/takt/input"
)

const fastForwardScale = 8

type game struct {
	loop    *takt.Loop
	device  *audioclock.Clock
	presses *input.Stamped[press]
	speaker *speaker
	track   track
	out     io.Writer

	fastForward, quit bool
	underruns         int
	buffered          time.Duration
	lastDue           time.Duration // when the newest tick was due
}

func play(ctx context.Context, opts options, keyboard *os.File, out io.Writer) (err error) {
	g := game{out: out}
	g.device, err = audioclock.New(audioclock.Config{Delay: opts.delay, Level: level})
	if err != nil {
		return fmt.Errorf("-delay: %w", err)
	}
	g.presses, err = input.NewStamped[press](input.Config{})
	if err != nil {
		return err
	}
	// MinFrameRate keeps frames, and so writes, coming when fast-forward cannot keep up.
	// KeepJitter is for the input.Stamped. LowLatency would do nothing while the sound card steers the loop.
	g.loop, err = takt.New(takt.Config{TickRate: tickRate, MinFrameRate: takt.Hz(30), KeepJitter: true})
	if err != nil {
		return err
	}
	defer g.loop.Close()
	g.speaker, err = openSpeaker(opts.server)
	if err != nil {
		return fmt.Errorf("cannot play through PulseAudio (start it, or set -server): %w", err)
	}
	defer g.speaker.close()
	restore, err := makeRaw(keyboard)
	if err != nil {
		return err
	}
	defer restore()
	go readKeys(keyboard, g.loop, g.presses)

	g.say("space: on the beat, f: fast-forward, q: quit")
	for frame := range g.loop.Frames(ctx) {
		if err := g.runFrame(frame); err != nil {
			return err
		}
		if g.quit || opts.duration > 0 && frame.UITime >= opts.duration {
			break
		}
	}
	g.say(fmt.Sprintf("%d ticks, %d underruns, buffer at %d ms of %d ms",
		g.track.lastTick, g.underruns, g.buffered.Milliseconds(), level.Milliseconds()))
	return g.loop.Err()
}

func (g *game) runFrame(frame takt.Frame) error {
	played, empty, err := g.speaker.position()
	if err != nil {
		return fmt.Errorf("lost PulseAudio: %w", err)
	}
	g.device.Report(played, g.loop.Now())
	if empty && g.track.samples > 0 {
		g.underruns++
	}

	// Ratio corrects only 5 ms a second, so sound well beyond the level is skipped.
	limit := played + level + level/4
	if g.fastForward || empty {
		limit = played + level
	}
	if err := g.presses.Mark(frame); err != nil {
		return err
	}
	for tick := range frame.Ticks() {
		if err := g.runTick(tick, limit); err != nil {
			return err
		}
		g.lastDue = frame.Due(tick)
	}
	if empty {
		g.track.addSilenceUntil(played + level)
	}

	if err := g.speaker.send(g.track.unsent); err != nil {
		return fmt.Errorf("lost PulseAudio: %w", err)
	}
	g.track.unsent = g.track.unsent[:0]
	g.buffered = g.track.length() - played
	return g.loop.RampScale("audio", g.device.Ratio(g.track.length(), g.lastDue), 0)
}

func (g *game) runTick(tick takt.Tick, soundLimit time.Duration) error {
	g.track.addTick(tick.Index, soundLimit)
	if startsBeat(tick.Index) {
		fmt.Fprintf(g.out, "beat %d\r", tick.Index/ticksPerBeat)
	}
	events, _ := g.presses.Take(tick)
	for _, event := range events {
		switch event.Value.key {
		case ' ':
			// A hit has no Freeze: with no ticks there is no sound, and the buffer would run out.
			g.say(verdict(g.track.offBeat(g.device.Position(event.Value.at))))
		case 'f':
			if err := g.toggleFastForward(); err != nil {
				return err
			}
		case 'q', ctrlC:
			g.quit = true
		}
	}
	return nil
}

func (g *game) toggleFastForward() error {
	g.fastForward = !g.fastForward
	scale := 1.0
	if g.fastForward {
		scale = fastForwardScale
	}
	g.say(fmt.Sprintf("speed is now %gx", scale))
	return g.loop.RampScale("fast-forward", scale, 0)
}

// say overwrites the beat counter, and ends the line as a raw terminal needs.
func (g *game) say(line string) { fmt.Fprintf(g.out, "%-12s\r\n", line) }

func verdict(off time.Duration) string {
	if off < 0 {
		return fmt.Sprintf("%d ms early", -off.Milliseconds())
	}
	return fmt.Sprintf("%d ms late", off.Milliseconds())
}
