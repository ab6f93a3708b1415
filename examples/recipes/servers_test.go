package recipes

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/capture"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/timer"
)

// The recipe for metrics is run in contrib/prometheus.

func serveOneWorld(ctx context.Context, world *World, readPackets, sendSnapshots func()) error {
	loop, err := takt.New(takt.Config{TickRate: takt.Hz(64), Pacing: takt.PaceServer})
	if err != nil {
		return err
	}
	defer loop.Close()
	for frame := range loop.Frames(ctx) {
		readPackets()
		for tick := range frame.Ticks() {
			world.Step(tick.Delta)
		}
		sendSnapshots()
	}
	return loop.Err()
}

func TestServeOneWorld(t *testing.T) {
	runFor(t, time.Second, func(ctx context.Context, t *testing.T) {
		var world World
		sent := 0
		timedOut(t, serveOneWorld(ctx, &world, func() {}, func() { sent++ }))
		simtest.Equal(t, "ticks", world.X, 64)
		simtest.Equal(t, "snapshots", sent, 64)
	})
}

// Match stands for the reader's match.
type Match struct {
	World
	ID      string
	players []string
	timers  timer.Set[string]
	events  []string
}

func (m *Match) Join(player string) (slot int) {
	m.players = append(m.players, player)
	return len(m.players) - 1
}

func (m *Match) Tick(tick fleet.Tick) error {
	m.Step(tick.Delta) // your game
	return nil
}

func startAFleet(ctx context.Context) (*fleet.Fleet, error) {
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return nil, err
	}
	go func() { log.Print("the fleet has ended: ", f.Run(ctx)) }()
	return f, nil
}

func addAMatch(f *fleet.Fleet, match *Match) (*fleet.Loop, error) {
	loop, err := f.Add(fleet.LoopConfig{
		Name:     match.ID,
		TickRate: takt.Hz(64),
		Tick:     match.Tick,
	})
	if err != nil {
		return nil, err
	}
	return loop, nil
}

func join(ctx context.Context, loop *fleet.Loop, match *Match, player string) (int, error) {
	var slot int
	if err := loop.Call(ctx, func() { slot = match.Join(player) }); err != nil {
		return 0, err // do not read slot: the function may still be running
	}
	return slot, nil
}

func receive(loop *fleet.Loop, match *Match, packet []byte) error {
	return loop.Post(func() { match.Handle(packet) })
}

func shutDown(f *fleet.Fleet) error {
	deadline, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return f.Shutdown(deadline) // its error names the matches that are stuck
}

func pauseAMatch(loop *fleet.Loop) {
	loop.Pause() // the ticks and the game time stop; posted functions still run
}

func resumeAMatch(loop *fleet.Loop) {
	loop.Resume() // the match goes on from its next tick, with no burst
}

func stopAndWait(loop *fleet.Loop) {
	loop.Stop()
	<-loop.Done() // the match's state is now free to use from any goroutine
}

func logTheFleetsFigures(f *fleet.Fleet, loop *fleet.Loop, log *log.Logger) {
	all := f.Stats()
	log.Printf("%d matches, load %.2f, %d ticks dropped", all.Loops, all.Load, all.DroppedTicks)
	one := loop.Stats()
	log.Printf("%s: %d ticks of %v each, %d late", loop.Name(), one.Ticks, one.Cost, one.LateTicks)
}

func TestPauseAndStopAMatch(t *testing.T) {
	runFor(t, time.Minute, func(ctx context.Context, t *testing.T) {
		f, err := startAFleet(ctx)
		simtest.Must(t, err)
		match := &Match{ID: "duel"}
		loop, err := addAMatch(f, match)
		simtest.Must(t, err)
		pauseAMatch(loop)
		simtest.Must(t, receive(loop, match, []byte{7}))
		time.Sleep(10 * time.Second)
		resumeAMatch(loop)
		time.Sleep(time.Second + ms)
		var lines strings.Builder
		logTheFleetsFigures(f, loop, log.New(&lines, "", 0))
		simtest.Equal(t, "the log", lines.String(), "1 matches, load 0.00, 0 ticks dropped\nduel: 64 ticks of 0s each, 0 late\n")
		stopAndWait(loop)
		simtest.Equal(t, "the world", match.World, World{X: 64, Inputs: 7, Played: time.Second})
		simtest.Equal(t, "a message is refused", errors.Is(receive(loop, match, nil), fleet.ErrStopped), true)
		simtest.Must(t, shutDown(f))
	})
}

type Lobby struct {
	mu    sync.Mutex
	loops map[string]*fleet.Loop // by the match's ID
}

func (l *Lobby) Start(f *fleet.Fleet, match *Match) error {
	l.mu.Lock() // held across Add, since the match can end before Add returns
	defer l.mu.Unlock()
	loop, err := f.Add(fleet.LoopConfig{Name: match.ID, Tick: match.Tick, OnStop: func(error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.loops, match.ID)
	}})
	if err == nil {
		l.loops[match.ID] = loop
	}
	return err
}

func TestALobbyForgetsAMatchThatHasEnded(t *testing.T) {
	runFor(t, time.Minute, func(ctx context.Context, t *testing.T) {
		f, err := startAFleet(ctx)
		simtest.Must(t, err)
		lobby := Lobby{loops: map[string]*fleet.Loop{}}
		simtest.Must(t, lobby.Start(f, &Match{ID: "duel"}))
		stopAndWait(lobby.loops["duel"])
		simtest.Equal(t, "matches", len(lobby.loops), 0)
		simtest.Must(t, shutDown(f))
	})
}

func TestServeManyMatches(t *testing.T) {
	runFor(t, time.Minute, func(ctx context.Context, t *testing.T) {
		f, err := startAFleet(ctx)
		simtest.Must(t, err)
		match := &Match{ID: "duel"}
		loop, err := addAMatch(f, match)
		simtest.Must(t, err)
		for want, player := range []string{"red", "blue"} {
			slot, err := join(ctx, loop, match, player)
			simtest.Must(t, err)
			simtest.Equal(t, "the slot", slot, want)
		}
		simtest.Must(t, receive(loop, match, []byte{7}))
		time.Sleep(time.Second + ms)
		simtest.Must(t, shutDown(f))
		simtest.Equal(t, "the world", match.World, World{X: 64, Inputs: 7, Played: time.Second})
	})
}

func (m *Match) tickWhenNeeded(tick fleet.Tick) error {
	for fired := range m.timers.Advance(tick.Tick) {
		m.handle(fired.Payload)
	}
	tick.Loop.SleepUntil(m.timers.NextDue()) // math.MaxInt64 if no timer is set
	return nil
}

func (m *Match) handle(event string) {
	m.events = append(m.events, fmt.Sprint(event, " on tick ", m.timers.Now().Index))
}

func (m *Match) startATurn(loop *fleet.Loop) error {
	return loop.Post(func() {
		m.timers.Advance(loop.LastTick()) // bring the timers up to date after the sleep
		m.timers.After(timer.GameTime(30*time.Second), "turn over")
		loop.Wake()
	})
}

func TestLetAnIdleMatchSleep(t *testing.T) {
	runFor(t, time.Hour, func(ctx context.Context, t *testing.T) {
		f, err := startAFleet(ctx)
		simtest.Must(t, err)
		var match Match
		loop, err := f.Add(fleet.LoopConfig{TickRate: takt.Hz(10), Tick: match.tickWhenNeeded})
		simtest.Must(t, err)
		time.Sleep(time.Minute + ms)
		simtest.Must(t, match.startATurn(loop))
		time.Sleep(time.Minute)
		simtest.Must(t, shutDown(f))
		simtest.Equal(t, "what happened", strings.Join(match.events, ", "), "turn over on tick 900")
		simtest.Equal(t, "the ticks that ran", f.Stats().Ticks, 3)
	})
}

func admit(f *fleet.Fleet, match *Match, sendElsewhere func(*Match)) (*fleet.Loop, error) {
	loop, err := f.Admit(fleet.LoopConfig{
		TickRate: takt.Hz(64),
		Reserve:  300 * time.Microsecond, // the length of a busy tick
		Tick:     match.Tick,
	})
	if errors.Is(err, fleet.ErrFull) {
		sendElsewhere(match)
	}
	return loop, err
}

func TestRefuseMatchesWhenFull(t *testing.T) {
	f, err := fleet.New(fleet.Config{Workers: 1})
	simtest.Must(t, err)
	sent := 0
	for err == nil {
		_, err = admit(f, new(Match), func(*Match) { sent++ })
	}
	simtest.Equal(t, "matches, at 1.92% of the core each", f.Stats().Loops, 41)
	simtest.Equal(t, "sent elsewhere", sent, 1)
	simtest.Must(t, shutDown(f))
}

func checkpoint(ctx context.Context, loop *fleet.Loop, match *Match, store func(resume, game []byte) error) error {
	resume, game, err := loop.Checkpoint(ctx, match.Save) // Save is a func() ([]byte, error)
	if err != nil {
		return err
	}
	return store(resume, game)
}

func resumeFromACheckpoint(f *fleet.Fleet, match *Match, resume []byte) (*fleet.Loop, error) {
	return f.Add(fleet.LoopConfig{Resume: resume, Tick: match.Tick})
}

func TestSaveARunningMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, err := startAFleet(t.Context())
		simtest.Must(t, err)
		match := new(Match)
		loop, err := addAMatch(f, match)
		simtest.Must(t, err)
		time.Sleep(time.Second + ms)
		simtest.Must(t, checkpoint(t.Context(), loop, match, func(resume, game []byte) error {
			simtest.Equal(t, "the game has been saved", len(game) > 0, true)
			twin, err := resumeFromACheckpoint(f, new(Match), resume)
			simtest.Must(t, err)
			simtest.Equal(t, "the tick that it goes on from", twin.LastTick().Index, 64)
			return nil
		}))
		simtest.Equal(t, "the match has stopped", loop.Err(), nil)
	})
}

func (m *Match) tickWithZones(tick fleet.Tick, findPaths func()) {
	zone := tick.Loop.Zone("pathfind")
	findPaths()
	zone.End()
}

func logTheSlowest(f *fleet.Fleet, log *log.Logger) {
	for _, s := range f.Slowest(5) {
		log.Printf("%s: tick %d took %v, in %q", s.Loop.Name(), s.WorstTick.Index, s.WorstTick.Took, s.WorstTick.Zone)
	}
}

func TestFindTheMatchBehindASpike(t *testing.T) {
	runFor(t, time.Minute, func(ctx context.Context, t *testing.T) {
		f, err := startAFleet(ctx)
		simtest.Must(t, err)
		var match Match
		_, err = f.Add(fleet.LoopConfig{Name: "duel", Tick: func(tick fleet.Tick) error {
			match.tickWithZones(tick, func() {
				if tick.Index == 70 {
					time.Sleep(15 * ms)
				}
			})
			return nil
		}})
		simtest.Must(t, err)
		time.Sleep(10 * time.Second)
		var lines strings.Builder
		logTheSlowest(f, log.New(&lines, "", 0))
		simtest.Equal(t, "the log", lines.String(), "duel: tick 70 took 15ms, in \"pathfind\"\n")
		simtest.Must(t, shutDown(f))
	})
}

func (m *Match) addWithARing(f *fleet.Fleet, path string) (*fleet.Loop, func([]byte) error, error) {
	ring, err := capture.NewRing(30*time.Second, capture.Config{Save: m.Save})
	if err != nil {
		return nil, nil, err
	}
	loop, err := f.Add(fleet.LoopConfig{
		Observers: []takt.Observer{ring},
		Tick: func(tick fleet.Tick) error {
			m.Step(tick.Delta)
			ring.Checksum(tick.Index, m.Checksum())
			return nil
		},
		OnStop: func(error) { log.Print("saving the match: ", ring.Save(path)) },
	})
	if err != nil {
		return nil, nil, err
	}
	receive := func(packet []byte) error {
		return loop.Post(func() {
			if err := ring.Message(packet); err != nil {
				log.Print(err) // the replay will stop here
			}
			m.Handle(packet)
		})
	}
	return loop, receive, nil
}

func (m *Match) replay(reader *capture.Reader) error {
	m.World = loadWorld(reader.Header())
	for frame := range reader.Replay() {
		for _, packet := range reader.Messages() {
			m.Handle(packet)
		}
		for tick := range frame.Ticks() {
			m.Step(tick.Delta)
			reader.Verify(tick.Index, m.Checksum())
		}
	}
	return reader.Err()
}

func TestRecordOneMatch(t *testing.T) {
	path := filepath.Join(t.TempDir(), "match.takt")
	runFor(t, time.Hour, func(ctx context.Context, t *testing.T) {
		f, err := startAFleet(ctx)
		simtest.Must(t, err)
		var played, replayed Match
		_, receive, err := played.addWithARing(f, path)
		simtest.Must(t, err)
		for i := range byte(200) {
			time.Sleep(317 * ms)
			simtest.Must(t, receive([]byte{i}))
		}
		simtest.Must(t, shutDown(f))
		file, err := os.Open(path)
		simtest.Must(t, err)
		defer func() { _ = file.Close() }()
		reader, err := capture.NewReader(file)
		simtest.Must(t, err)
		simtest.Must(t, replayed.replay(reader))
		simtest.Equal(t, "the world", replayed.World, played.World)
	})
}
