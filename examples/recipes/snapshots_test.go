package recipes

import (
	"context"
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
	history.Teleports // send this too
	X                 float64
}

func (p Player) Lerp(to Player, fraction float64) Player {
	p.X += (to.X - p.X) * fraction
	return p
}

func (p *Player) Respawn(tick takt.Tick, x float64) { p.X = x; p.Teleport(tick) }

// Snapshot is what a server sends.
type Snapshot struct {
	Epoch   uint64
	Tick    int64
	Players map[int]Player
}

func drawOtherPlayers(ctx context.Context, loop *takt.Loop, onSnapshot func(func(Snapshot)), draw func(int, float64)) error {
	snapshots, err := netsync.NewSnapshots[map[int]Player](netsync.ViewConfig{TickRate: takt.Hz(64)}) // the server's rate
	if err != nil {
		return err
	}
	onSnapshot(func(s Snapshot) { snapshots.Add(s.Epoch, s.Tick, s.Players, loop.Now()) }) // on any goroutine, with a new map each time
	for frame := range loop.Frames(ctx) {
		from, to, fraction, _ := snapshots.At(frame.Stamp)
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

func (a *arena) shootAt(targets iter.Seq2[int, Player]) { a.targets = maps.Collect(targets) }

func (a *arena) step(tick takt.Tick) {
	movePlayers(a.players, tick)
	input, came := a.inputs.Take(tick.Index)
	if came && input.Fire {
		from, to, fraction, _ := a.sent.Rewind(input.Drawn, 32) // at most half a second back
		a.shootAt(history.BlendMap(from, to, fraction))
	}
	a.sent.Put(tick.Index, maps.Clone(a.players)) // only in ticks whose snapshot you send
}

func TestJudgeAShot(t *testing.T) {
	inputs, err := netsync.NewInputs[Input](128)
	simtest.Must(t, err)
	sent, err := history.New[map[int]Player](64)
	simtest.Must(t, err)
	a := arena{players: map[int]Player{walker: {}, respawner: {}}, inputs: inputs, sent: sent}
	const age = 26 // ticks, as the manual gives for a round trip of 200 ms
	inputs.Put(respawnTick+age, Input{Fire: true, Drawn: respawnTick - 0.75})
	for index := range int64(100) {
		a.step(takt.Tick{Index: index + 1})
	}
	simtest.Equal(t, "where the shot found the walker", a.targets[walker].X, respawnTick-0.75)
	simtest.Equal(t, "where it found the player who was about to respawn", a.targets[respawner].X, respawnTick-1)
}
