package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/takt/takt"
)

// Rollback runs one game on several peers with no server. It exchanges the players' inputs, and guesses those that have
// not arrived. After a wrong guess it rolls back: it restores an earlier state, and runs the later ticks again. It also
// keeps the peers on the same tick, and goes on without a player who has gone.
//
// Receive is safe from any goroutine if the game is a [*takt.Loop]. Call the other methods on the goroutine that runs
// the frames.
type Rollback[S any, I comparable] struct {
	cfg      RollbackConfig[S, I]
	game     Limiter
	peers    *Peers   // steers a player
	playback playback // steers a spectator
	replica  *replica[S, I]

	offset    int64      // added to the loop's tick numbers, it gives the game's
	frame     takt.Frame // the latest, with the game's tick numbers
	awaited   int
	waited    time.Duration // for that player
	pacing    packetPacing
	concluded bool // Advance has told the program how the game ended
	result    *S

	mu      sync.Mutex
	started bool
	limit   int64
	session *session[I]
	role    role[I]
	packet  Packet[I] // the one being read or made; a local would escape to the heap through role
}

// NewRollback returns a Rollback, or an error that names what is wrong with cfg. Make a new one for each game, before
// that game's first frame.
//
// The Rollback takes over the loop's tick limit, which stays in force after the game. Before a rematch, each peer's loop
// may have stopped at a different tick. So each game numbers its ticks as a new loop would.
func NewRollback[S any, I comparable](game Limiter, cfg RollbackConfig[S, I]) (*Rollback[S, I], error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if game == nil {
		return nil, errNilGame
	}
	r := &Rollback[S, I]{cfg: cfg, game: game, peers: &Peers{game: game}, offset: -game.Ledger().Ticks}
	var err error
	if r.replica, err = newReplica(&r.cfg); err != nil {
		return nil, err
	}
	r.session = newSession[I](cfg.Player, cfg.Players, cmp.Or(cfg.Timeout, defaultTimeout))
	if cfg.spectates() {
		r.role = newWatcher(r.session)
	} else {
		r.role = newMesh(r.session, r.peers, cfg.Spectators, cfg.Checksum != nil)
	}
	game.SetTickLimit(0)
	return r, nil
}

// Advance does a frame's work: it corrects wrong guesses, runs the frame's ticks, steers and sends packets. Call it in
// every frame, until there is a [Rollback.Result] or an error.
//
// Any error ends the game. The error is [ErrLeft], an [ErrDisconnected] or a [*DesyncError], or else it names a mistake
// in the program. [Rollback.States] still gives the last states.
func (r *Rollback[S, I]) Advance(f takt.Frame) (RollbackStatus, error) {
	if err := r.replica.timeline.accept(&f); err != nil {
		return RollbackStatus{}, err
	}
	if !r.started {
		r.begin(&f)
	}
	r.frame = f
	r.frame.LastTick += r.offset

	var status RollbackStatus
	confirmed, playing := r.update()
	if playing {
		if err := r.checkFrame(confirmed); err != nil {
			return RollbackStatus{}, err
		}
		status.Replayed = r.play(&f, confirmed)
	}
	ping, err := r.steer(confirmed, &status)
	ended := r.report(&status)
	if r.send(ping); ended != nil {
		ended = r.conclude(ended)
	}
	if err == nil {
		return status, ended
	}
	return status, errors.Join(ended, err)
}

func (r *Rollback[S, I]) begin(f *takt.Frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	start := f.LastTick - int64(f.TickCount) + r.offset
	r.session.begin(start, f.TickRate.Interval(), f.Stamp)
	r.role.begin()
	for i := 0; i < r.cfg.Delay && !r.cfg.spectates(); i++ {
		var idle I
		r.session.tracks[r.cfg.Player].inputs.put(idle)
	}
	r.started, r.replica.timeline.newest = true, start
}

// update copies the inputs that have arrived, so that the frame can run without the lock. Inputs that arrive during the
// frame are used in the next one.
func (r *Rollback[S, I]) update() (confirmed int64, playing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.session
	s.stamp, s.awake = r.frame.Stamp, s.awake+s.awakeIn(r.frame.Delta)
	if s.ended == nil {
		r.role.update()
		r.raiseLimit()
	}
	copy(r.replica.tracks, s.tracks)
	return s.confirmed, s.ended == nil && !s.over
}

// lastAllowed returns the furthest tick that may run.
func (r *Rollback[S, I]) lastAllowed(confirmed int64) int64 {
	if r.cfg.spectates() {
		return confirmed
	}
	return confirmed + int64(r.cfg.Predict)
}

// raiseLimit needs mu, or an old limit could replace a new one.
func (r *Rollback[S, I]) raiseLimit() {
	if limit := r.lastAllowed(r.session.confirmed) - r.offset; limit > r.limit && r.session.ended == nil {
		r.limit = limit
		r.game.SetTickLimit(limit)
	}
}

func (r *Rollback[S, I]) checkFrame(confirmed int64) error {
	switch f, newest := &r.frame, r.replica.timeline.newest; {
	case f.LastTick-int64(f.TickCount) != newest:
		return fmt.Errorf("netsync: the ticks after %d were missed; want Advance called for every frame", newest)
	case f.LastTick > r.lastAllowed(confirmed):
		return fmt.Errorf("netsync: tick %d is beyond the peers' inputs; want the tick limit left to Rollback", f.LastTick)
	}
	return nil
}

// play returns how many ticks it ran again.
func (r *Rollback[S, I]) play(f *takt.Frame, confirmed int64) (replayed int) {
	replayed = r.replica.correct(r.session.final)
	r.finish(confirmed)
	for tick := range f.Ticks() {
		if r.session.over {
			break
		}
		if r.offset != 0 {
			tick = tickAt(tick.Index+r.offset, f.TickRate)
		}
		if !r.cfg.spectates() {
			r.readInput(tick)
		}
		r.replica.play(tick)
		r.finish(confirmed)
	}
	return replayed
}

// readInput reads this player's input for the tick that is Delay ahead. After Delay has grown, there is a gap to fill
// before that tick. After Delay has shrunk, that tick's input has already been sent and cannot be taken back, so some
// readings are skipped.
func (r *Rollback[S, I]) readInput(tick takt.Tick) {
	own, due := &r.replica.tracks[r.cfg.Player].inputs, tick.Index+int64(r.cfg.Delay)
	if own.next() > due && tick.Index%2 == 0 { // every other tick, so that the controls are never dead for long
		return
	}
	input := r.cfg.Input(tick)
	if own.next() < due {
		for filler := r.replica.gapFiller(own, input); own.next() < due; {
			r.addOwnInput(filler)
		}
	}
	r.addOwnInput(input)
}

func (r *Rollback[S, I]) addOwnInput(input I) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := &r.session.tracks[r.cfg.Player]
	own.inputs.put(input)
	r.replica.tracks[r.cfg.Player], r.pacing.hasNews = *own, true
}

// finish makes final the ticks that have run on confirmed inputs.
func (r *Rollback[S, I]) finish(confirmed int64) {
	for !r.session.over && r.session.final < min(confirmed, r.replica.timeline.newest) {
		played := r.replica.timeline.at(r.session.final + 1)
		var sum uint64
		if r.cfg.Checksum != nil {
			sum = r.cfg.Checksum(&played.after, played.tick)
		}
		over := r.cfg.isOver(&played.after)
		if over {
			sum = ^sum // peers who differ on whether the game is over have a desync, even if Checksum misses that
		}
		r.mu.Lock()
		if r.cfg.Checksum != nil {
			r.session.sums.put(sum)
		}
		r.session.final, r.session.over = r.session.final+1, over
		r.role.finish(played.input.inputs)
		r.mu.Unlock()
	}
}

func (r *Rollback[S, I]) steer(confirmed int64, status *RollbackStatus) (ping bool, err error) {
	f := &r.frame
	switch {
	case r.concluded:
		return false, nil
	case !r.cfg.spectates():
		among, err := r.peers.Steer(*f)
		status.Ahead, status.RoundTrip = among.Ahead, among.RoundTrip
		return among.Ping, err
	case !running(*f):
		return false, nil
	}
	status.Ahead = float64(f.LastTick-confirmed) + f.Alpha + float64(r.cfg.Delay+r.cfg.Predict) - 1
	return false, steer(r.game, r.playback.scale(f, status.Ahead/f.TickRate.Hz()))
}

// report completes the status, and returns the outcome, if there is one yet.
func (r *Rollback[S, I]) report(status *RollbackStatus) (ended error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.session
	if s.ended == nil {
		r.role.compareSums()
	}
	slowest, heard := r.role.slowest()
	// The wait restarts from zero for each player. Otherwise a game that calls GiveUp after a long wait would give up
	// the next player at once. This peer's own stalls do not count as waiting.
	if r.waited += s.awakeIn(r.frame.Delta); !r.frame.Limited || r.frame.TickCount > 0 || slowest != r.awaited || s.ended != nil {
		r.awaited, r.waited = slowest, 0
	}
	status.Joined, status.Final = s.joined, s.final
	status.Waited, status.Slowest, status.Silence = r.waited, slowest, s.awake-heard
	return r.outcome()
}

// SetDelay changes this peer's input delay. The other peers need not know. A longer delay leaves a gap, whose ticks get
// a guessed input. For a shorter delay, Input is called only in every other tick until the new delay is reached. An
// error changes nothing.
func (r *Rollback[S, I]) SetDelay(ticks int) error {
	if err := r.cfg.checkDelay(ticks); err != nil {
		return err
	}
	r.cfg.Delay = ticks
	return nil
}

// States returns the states before and after the latest tick, which may rest on guesses. Draw the
// frame's Alpha of the way between them. Do not change them, or use them after the next Advance.
func (r *Rollback[S, I]) States() (previous, latest *S) {
	if previous, latest = r.replica.timeline.lastTwo(); r.session.over {
		return latest, latest
	}
	return previous, latest
}
