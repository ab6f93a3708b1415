package durable

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/takt/takt/fleet"
)

// generation distinguishes a record that was deleted from a record that the store has lost.
//
// An owner that finds its match's record missing has two explanations. Another server may have taken the match over and
// finished it, and writing the match again would then give it a second result. Or the store may have come back empty, and
// not writing the match would then lose it. So the store holds one marker record that no server changes or deletes.
// The marker's version is the generation. If the generation has changed, the store was emptied.
type generation struct {
	settleFor time.Duration

	mu      sync.Mutex
	latest  string // empty if the store had none
	settled time.Time
}

func (g *generation) current() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.latest
}

func (g *generation) note(version string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.latest != "" && version != g.latest {
		g.settled = time.Now().Add(g.settleFor)
	}
	g.latest = version
}

// untilSettled returns how much longer the owners may need to write their matches again, after the store was emptied.
// Until then, a missing record does not prove that there is no such match.
func (g *generation) untilSettled() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.settled)
}

// reading is a record without its body, and the store's generation just after the record was read.
type reading struct {
	Record
	generation string
}

// readHeads reads each key once, however many players are asking for it.
func (s *server) readHeads(ctx context.Context, keys []string) ([]reading, error) {
	distinct := slices.Compact(slices.Sorted(slices.Values(keys)))
	records, err := s.store.Read(ctx, append(slices.Clip(distinct), generationKey), false)
	if err != nil {
		return nil, err
	}
	generation := records[len(distinct)].Version
	s.generation.note(generation)
	readings := make([]reading, len(keys))
	for i, key := range keys {
		place, _ := slices.BinarySearch(distinct, key)
		readings[i] = reading{records[place], generation}
	}
	return readings, nil
}

// read shares a batch with other callers while the host runs, and afterwards goes to the store alone.
func (s *server) read(ctx context.Context, key string) (reading, error) {
	found, err := s.reads.do(ctx, key)
	if !errors.Is(err, fleet.ErrClosed) {
		return found, err
	}
	readings, err := s.readHeads(ctx, []string{key})
	if err != nil {
		return found, err
	}
	return readings[0], nil
}

func (s *server) readUntilDone(ctx context.Context, key string) (reading, error) {
	return untilDone(ctx, func() (reading, error) { return s.reads.do(ctx, key) })
}

// beginGeneration gives an empty store its generation, unless another server is first.
func (s *server) beginGeneration(ctx context.Context) error {
	record := Record{Key: generationKey, Version: s.newVersion(), Owner: generationKey, Head: encodeHead(header(generationFormat))}
	versions, err := s.store.Write(ctx, []Write{{Record: record}})
	if err == nil {
		s.generation.note(versions[0])
	}
	return err
}
