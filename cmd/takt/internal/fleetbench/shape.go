package fleetbench

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/cmd/takt/internal/output"
	"github.com/takt/takt/fleet"
	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/sys/cputime"
)

// The real shape is that of a server such as Nakama: matches that query a database now and then, and take joins and messages.
const (
	shapeMatches, shapeHz = 1000, 30
	shapeCost, badCost    = 16 * time.Microsecond, 10 * time.Millisecond
	shapeQuery            = 5 * time.Millisecond // about once a second in each match
	letterCost            = time.Microsecond
	joinsASecond          = 200
	messagesASecond       = 4000
	badMatches            = 8
	shapeWarmUp           = 1500 * time.Millisecond
)

type shapeResult struct {
	BadMatches int          `json:"bad_matches"`
	Fleet      shapeFigures `json:"fleet"`
	Tickers    shapeFigures `json:"tickers"`
}

// shapeFigures are medians of the rounds. Lateness and loss are the healthy matches'.
type shapeFigures struct {
	LateUS  output.Spread `json:"tick_late_us"`
	Lost    float64       `json:"lost"`
	CPU     *float64      `json:"cpu"`      // in cores; nil where the platform does not say
	BadWork float64       `json:"bad_work"` // the time that the bad matches' ticks got, in cores
}

type shapeMatch struct {
	cost      time.Duration
	measuring *atomic.Bool
	late      []time.Duration
}

func spin(length time.Duration) {
	for began := time.Now(); time.Since(began) < length; {
		continue
	}
}

func handleLetter() { spin(letterCost) }

func (m *shapeMatch) tick(due time.Time) {
	if m.measuring.Load() {
		m.late = append(m.late, max(time.Since(due), 0))
	}
	spin(m.cost)
	if m.cost == shapeCost && rand.N(shapeHz) == 0 {
		time.Sleep(shapeQuery)
	}
}

// shapeServer runs matches until ctx ends. A join waits for its match, and a message does not.
type shapeServer struct{ join, message func(match int) }

type shapeDesign func(ctx context.Context, running *sync.WaitGroup, matches []shapeMatch) (shapeServer, error)

func shapeOnFleet(ctx context.Context, running *sync.WaitGroup, matches []shapeMatch) (shapeServer, error) {
	f, err := fleet.New(fleet.Config{Report: func(fleet.Incident) {}})
	if err != nil {
		return shapeServer{}, err
	}
	running.Go(func() { _ = f.Run(ctx) }) // returns only ctx's error
	a := &arena{epoch: time.Now()}
	epoch, loops := a.epoch.Add(epochOf(f, a)), make([]*fleet.Loop, len(matches))
	for i := range matches {
		m := &matches[i]
		loops[i], err = f.Add(fleet.LoopConfig{TickRate: takt.Hz(shapeHz), Tick: func(tick fleet.Tick) error {
			m.tick(epoch.Add(tick.Due))
			return nil
		}})
		if err != nil {
			return shapeServer{}, err
		}
	}
	// Either can fail only as the round ends.
	return shapeServer{
		join:    func(i int) { _ = loops[i].Call(ctx, handleLetter) },
		message: func(i int) { _ = loops[i].Post(handleLetter) },
	}, nil
}

func shapeOnTickers(ctx context.Context, running *sync.WaitGroup, matches []shapeMatch) (shapeServer, error) {
	a := &arena{workload: workload{loops: len(matches)}, epoch: time.Now()}
	tickers, _ := spreadTickers(a, time.Second/shapeHz)
	inboxes := make([]chan func(), len(matches))
	for i, ticker := range tickers {
		m, inbox := &matches[i], make(chan func(), 128)
		inboxes[i] = inbox
		running.Go(func() {
			defer ticker.Stop()
			for ctx.Err() == nil { // cheaper than a case on a channel that all share
				select {
				case due := <-ticker.C:
					m.tick(due)
				case letter := <-inbox:
					letter()
				}
			}
		})
	}
	send := func(i int, letter func()) {
		select {
		case inboxes[i] <- letter:
		default:
		}
	}
	join := func(i int) {
		done := make(chan struct{})
		send(i, func() { handleLetter(); close(done) })
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
	return shapeServer{join: join, message: func(i int) { send(i, handleLetter) }}, nil
}

// sendTraffic catches up if it is held up, so that both designs get the same.
func sendTraffic(ctx context.Context, running *sync.WaitGroup, s shapeServer) {
	began := time.Now()
	for sent := 0; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		for ; sent < int(time.Since(began).Seconds()*messagesASecond); sent++ {
			s.message(rand.N(shapeMatches))
			if sent%(messagesASecond/joinsASecond) == 0 {
				running.Go(func() { s.join(rand.N(shapeMatches)) })
			}
		}
	}
}

func runShapeRound(ctx context.Context, start shapeDesign, bad int, length time.Duration) (shapeFigures, error) {
	var measuring atomic.Bool
	matches := make([]shapeMatch, shapeMatches+bad)
	for i := range matches {
		matches[i] = shapeMatch{shapeCost, &measuring, make([]time.Duration, 0, shapeHz*(length/time.Second+2))}
		if i >= shapeMatches {
			matches[i].cost = badCost
		}
	}
	var running sync.WaitGroup
	round, stop := context.WithCancel(ctx)
	defer running.Wait()
	defer stop()
	server, err := start(round, &running, matches)
	if err != nil {
		return shapeFigures{}, err
	}
	running.Go(func() { sendTraffic(round, &running, server) })
	sleep(ctx, min(shapeWarmUp, length))
	began, cpu := time.Now(), cputime.Process()
	measuring.Store(true)
	sleep(ctx, length)
	measuring.Store(false)
	seconds, cpu := time.Since(began).Seconds(), cputime.Process()-cpu
	stop()
	running.Wait()

	var late []time.Duration
	for _, m := range matches[:shapeMatches] {
		late = append(late, m.late...)
	}
	var badWork time.Duration
	for _, m := range matches[shapeMatches:] {
		badWork += time.Duration(len(m.late)) * m.cost
	}
	return shapeFigures{
		LateUS: output.SpreadOf(late), BadWork: badWork.Seconds() / seconds,
		Lost: max(1-float64(len(late))/(seconds*shapeHz*shapeMatches), 0), CPU: new(cpu.Seconds() / seconds),
	}, ctx.Err()
}

// compareInShape runs the two designs by turns. A round is longer than usual, so that a backlog has time to stand.
func compareInShape(ctx context.Context, bad int, duration time.Duration, progress io.Writer) (shapeResult, error) {
	rounds := max(int(duration/time.Second), 1)
	designs, all := [...]shapeDesign{shapeOnFleet, shapeOnTickers}, [2][]shapeFigures{}
	for turn := range 2 * rounds {
		i := (turn + turn/2) % 2
		fmt.Fprintf(progress, "the real shape with %d bad matches: %s, round %d of %d\n", bad, [...]string{"fleet", "tickers"}[i], turn/2+1, rounds)
		figures, err := runShapeRound(ctx, designs[i], bad, 2*duration/time.Duration(rounds))
		if err != nil {
			return shapeResult{}, err
		}
		all[i] = append(all[i], figures)
	}
	return shapeResult{bad, medianOf(all[0]), medianOf(all[1])}, nil
}

func medianOf(rounds []shapeFigures) shapeFigures {
	var late []output.Spread
	var lost, cpus, badWork []float64
	for _, r := range rounds {
		late, lost = append(late, r.LateUS), append(lost, r.Lost)
		cpus, badWork = append(cpus, *r.CPU), append(badWork, r.BadWork)
	}
	f := shapeFigures{LateUS: usualLateness(late), Lost: measure.Median(lost), BadWork: measure.Median(badWork)}
	if cputime.Process() > 0 {
		f.CPU = new(measure.Median(cpus))
	}
	return f
}
