//go:build !js

package recipes

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/fleet/durable"
	"github.com/takt/takt/fleet/durable/durabletest"
	"github.com/takt/takt/internal/testkit/simtest"
)

type Duel struct {
	Scores [2]int
}

func (d *Duel) Tick(tick fleet.Tick) error {
	if tick.Time >= 3*time.Minute {
		return takt.ErrStop // the match is over
	}
	return nil
}

func hostDuels(store durable.Store, addr string, saveResult func(context.Context, string, *Duel) error) (*durable.Host[Duel], error) {
	f, err := fleet.New(fleet.Config{})
	if err != nil {
		return nil, err
	}
	return durable.New(f, durable.Config[Duel]{
		Store: store,
		Addr:  addr, // where players reach this server
		Start: func(m *durable.Match[Duel]) fleet.LoopConfig {
			return fleet.LoopConfig{TickRate: takt.Hz(64), Tick: m.State.Tick}
		},
		Ended: saveResult,
	})
}

// score returns the address that the player is to try next, if the match is on another server.
func score(ctx context.Context, host *durable.Host[Duel], id string, player int) (next string, err error) {
	if m := host.Find(id); m != nil {
		err := m.Loop().Post(func() { m.State.Scores[player]++ })
		if !errors.Is(err, fleet.ErrStopped) { // otherwise it has just left, or ended
			return "", err
		}
	}
	place, err := host.Where(ctx, id)
	return place.Addr, err
}

func TestADuelSurvivesACrashAndADeploy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, results := durabletest.NewStore(), make(chan Duel, 3)
		serve := func(addr string) (*durable.Host[Duel], *durabletest.Store, func() error) {
			link := store.Connect()
			host, err := hostDuels(link, addr, func(_ context.Context, _ string, final *Duel) error { results <- *final; return nil })
			simtest.Must(t, err)
			ctx, sigterm := context.WithCancel(t.Context())
			ended := make(chan error)
			go func() { ended <- host.Run(ctx) }()
			return host, link, func() error { sigterm(); return <-ended }
		}
		play := func(host *durable.Host[Duel], want string) {
			next, err := score(t.Context(), host, "duel-17", 1)
			simtest.Must(t, err)
			simtest.Equal(t, "the next address", next, want)
			time.Sleep(time.Second)
		}
		a, link, stopA := serve("a")
		b, _, stopB := serve("b")
		simtest.Must(t, a.Create(t.Context(), "duel-17", &Duel{}))
		play(b, "a")
		play(a, "")

		link.SetFault(durabletest.Fault{Down: true}) // to the others, this server has crashed
		time.Sleep(3 * time.Second)
		play(b, "")

		c, _, stopC := serve("c")
		simtest.Must(t, stopB())
		time.Sleep(time.Second)
		play(c, "")

		simtest.Equal(t, "the result", <-results, Duel{Scores: [2]int{0, 3}})
		link.SetFault(durabletest.Fault{})
		simtest.Must(t, errors.Join(stopA(), stopC()))
		simtest.Equal(t, "further results", len(results), 0)
	})
}
