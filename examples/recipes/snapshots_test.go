package recipes

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/history"
	"github.com/takt/takt/internal/testkit/simtest"
	"github.com/takt/takt/netsync"
)

type Player struct {
	history.Teleports // the tick of the latest teleport, which is sent with the position
	X                 float64
}

// Lerp returns the player a fraction of the way to a later state.
func (p Player) Lerp(to Player, fraction float64) Player {
	p.X += (to.X - p.X) * fraction
	return p
}

// Respawn moves the player at once. Without Teleport, the player would slide across the map.
func (p *Player) Respawn(tick takt.Tick, x float64) {
	p.X = x
	p.Teleport(tick)
}

// Snapshot is the state of the world after one of the server's ticks.
type Snapshot struct {
	Epoch   uint64         // 0, unless the server can go back to a checkpoint
	Tick    int64          // the server's tick.Index
	Players map[int]Player // by id
}

func drawOtherPlayers(ctx context.Context, loop *takt.Loop, onSnapshot func(func(Snapshot)), draw func(int, float64)) error {
	serverRate := takt.Hz(64)
	snapshots, err := netsync.NewSnapshots[map[int]Player](netsync.ViewConfig{TickRate: serverRate})
	if err != nil {
		return err
	}
	onSnapshot(func(s Snapshot) { snapshots.Add(s.Epoch, s.Tick, s.Players, loop.Now()) })
	for frame := range loop.Frames(ctx) {
		from, to, fraction, _ := snapshots.At(frame.Stamp) // both are nil until the first snapshot
		for id, player := range history.BlendMap(from, to, fraction) {
			draw(id, player.X)
		}
	}
	return loop.Err()
}

// The two players of these tests move by 1 a tick, and the second respawns far away.
const (
	walker, respawner      = 1, 2
	respawnTick, respawnAt = 40, 10_000
)

func movePlayers(players map[int]Player, tick takt.Tick) {
	for id, player := range players {
		player.X++
		if id == respawner && tick.Index == respawnTick {
			player.Respawn(tick, respawnAt)
		}
		players[id] = player
	}
}

// sendSnapshots plays a 64 Hz server's first 320 ticks. It stalls for 400 ms, and the snapshot of the respawn is lost.
func sendSnapshots(start time.Duration, epoch uint64, arrive func(Snapshot)) {
	players := map[int]Player{walker: {}, respawner: {}}
	for tick := int64(1); tick <= 320; tick++ {
		movePlayers(players, takt.Tick{Index: tick})
		sent, jitter := takt.Hz(64).Duration(tick), time.Duration(tick*7%20)*ms
		if sent > 1000*ms {
			sent = max(sent, 1400*ms)
		}
		if s := (Snapshot{epoch, tick, maps.Clone(players)}); tick != respawnTick {
			time.AfterFunc(start+sent+oneWay+jitter, func() { arrive(s) })
		}
	}
}

func TestDrawOtherPlayersThroughARespawnAStallAndARestart(t *testing.T) {
	for _, epochs := range [][2]uint64{{0, 0}, {1, 2}} {
		runFor(t, 10*time.Second, func(ctx context.Context, t *testing.T) {
			var shown picture
			onSnapshot := func(arrive func(Snapshot)) {
				sendSnapshots(0, epochs[0], arrive)
				sendSnapshots(5*time.Second, epochs[1], arrive)
			}
			timedOut(t, drawOtherPlayers(ctx, newLoop(t, takt.Config{TickRate: takt.Hz(128)}), onSnapshot, func(id int, x float64) {
				if id == walker {
					shown.draw(x)
				} else if x >= respawnTick && x < respawnAt {
					t.Errorf("a player was drawn at %v, on the way to a respawn", x)
				}
			}))
			shown.movesBy(t, 0.5, 0.026)
		})
	}
}

// arena stands for the reader's server, with one shooter.
type arena struct {
	players map[int]Player
	inputs  *netsync.Inputs[Input]
	sent    *history.Buffer[map[int]Player]
	targets map[int]Player // where the last shot found them
}

func (a *arena) open() error {
	sent, err := history.New[map[int]Player](64) // the last 64 snapshots
	if err != nil {
		return err
	}
	a.sent = sent
	return nil
}

func (a *arena) step(tick takt.Tick) {
	players, inputs, sent := a.players, a.inputs, a.sent
	shootAt := func(targets iter.Seq2[int, Player]) { a.targets = maps.Collect(targets) }
	movePlayers(players, tick)
	input, arrived := inputs.Take(tick.Index)
	if arrived && input.Fire {
		from, to, fraction, _ := sent.Rewind(input.Drawn, 32) // at most 32 ticks back
		shootAt(history.BlendMap(from, to, fraction))
	}
	sent.Put(tick.Index, maps.Clone(players)) // only in ticks whose snapshot you send
}

func TestJudgeAShot(t *testing.T) {
	inputs, err := netsync.NewInputs[Input](128)
	simtest.Must(t, err)
	a := arena{players: map[int]Player{walker: {}, respawner: {}}, inputs: inputs}
	simtest.Must(t, a.open())
	const age = 26 // ticks, as the manual gives for a round trip of 200 ms
	inputs.Put(respawnTick+age, Input{Fire: true, Drawn: respawnTick - 0.75})
	for index := range int64(100) {
		a.step(takt.Tick{Index: index + 1})
	}
	simtest.Equal(t, "where the shot found the walker", a.targets[walker].X, respawnTick-0.75)
	simtest.Equal(t, "where it found the player who was about to respawn", a.targets[respawner].X, respawnTick-1)
}

func describeSnapshots(snapshots *netsync.Snapshots[map[int]Player]) string {
	status := snapshots.Status()
	return fmt.Sprintf("delay %v, %d of %d frames starved", status.Delay, status.Starved, status.Frames)
}

func aim(snapshots *netsync.Snapshots[map[int]Player], input *Input) {
	input.Drawn = snapshots.Drawn() // the server's tick that is on the screen, such as 1041.25
}

func TestReadTheDelayAndTheDrawnTick(t *testing.T) {
	snapshots, err := netsync.NewSnapshots[map[int]Player](netsync.ViewConfig{TickRate: takt.Hz(50)})
	simtest.Must(t, err)
	snapshots.Add(0, 1000, nil, 0)
	snapshots.At(0)
	simtest.Equal(t, "the text", describeSnapshots(snapshots), "delay 100ms, 0 of 1 frames starved")
	var input Input
	aim(snapshots, &input)
	simtest.Equal(t, "the drawn tick", input.Drawn, 1000)
}
