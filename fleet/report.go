package fleet

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/takt/takt/fleet/internal/match"
	"github.com/takt/takt/fleet/internal/schedule"
	"github.com/takt/takt/fleet/internal/workers"
	"github.com/takt/takt/internal/ring"
)

// incidentLog is a fleet's incidents. Most are found with the lock held, where [Config.Report] must
// not be called. So they wait in an outbox, for the watchdog or for a turn that delivers them.
type incidentLog struct {
	counts [len(kinds)]int64
	// The failures are kept apart, or a few slow ticks would push out their stacks.
	failures, others ring.Ring[Incident]
	// fullAt is when the token bucket that limits reports will be full again.
	fullAt         time.Duration
	saturatedAgain time.Duration // when saturation may next be reported

	outbox     []Incident
	sightings  []workers.Sighting[turn] // one for each in the outbox, which is zero if its turn has ended
	delivering bool                     // a worker has the turn that delivers the outbox
	history    workers.History
}

const (
	repeatAfter              = 10 * time.Second
	reportEvery, reportBurst = time.Second, 10
	keptIncidents            = 64
)

func (log *incidentLog) nextAllowed() time.Duration { return log.fullAt - (reportBurst-1)*reportEvery }

// offer puts an incident in the outbox, unless there have been too many of late. The job is nil if it has ended.
func (log *incidentLog) offer(incident Incident, job *workers.Job[turn], now time.Duration) bool {
	if now < log.nextAllowed() {
		return false
	}
	log.fullAt = max(log.fullAt, now) + reportEvery
	var sighting workers.Sighting[turn]
	if job != nil {
		sighting = job.Sight()
	}
	log.outbox, log.sightings = append(log.outbox, incident), append(log.sightings, sighting)
	return true
}

func (log *incidentLog) needsDelivery() bool { return len(log.outbox) > 0 && !log.delivering }

// addDelivery gives an empty batch the turn that delivers the outbox, if one is needed.
func (log *incidentLog) addDelivery(batch *workers.Batch[turn]) {
	if log.needsDelivery() {
		log.delivering = true
		batch.Add(time.Millisecond, &log.history)
	}
}

func (log *incidentLog) endDelivery() { log.delivering = false }

func (f source) AfterWatch() { f.deliverIncidents() }

// deliverIncidents takes the lock, and reports all that is in the outbox.
func (f *Fleet) deliverIncidents() {
	f.mu.Lock()
	incidents, sightings := f.incidents.outbox, f.incidents.sightings
	f.incidents.outbox, f.incidents.sightings = nil, nil
	f.mu.Unlock()
	for i, stack := range f.pool.Stacks(sightings) {
		incidents[i].Stack = stack
		f.report(incidents[i])
	}
}

// report takes the lock.
func (f *Fleet) report(incident Incident) {
	f.mu.Lock()
	incident.At = f.mu.Now()
	kept := &f.incidents.others
	if incident.Kind == Failed || incident.Kind == Panicked {
		kept = &f.incidents.failures
	}
	if kept.Len() == keptIncidents {
		kept.Pop()
	}
	kept.Push(incident)
	f.mu.Unlock()
	f.cfg.Report(incident)
}

// Incidents returns the last 64 failures and panics that [Config.Report] was told of, and the last 64 other incidents, oldest first.
func (f *Fleet) Incidents() []Incident {
	f.mu.Lock()
	defer f.mu.Unlock()
	var incidents []Incident
	for _, kept := range []*ring.Ring[Incident]{&f.incidents.others, &f.incidents.failures} {
		for i := range kept.Len() {
			incidents = append(incidents, *kept.At(i))
		}
	}
	slices.SortStableFunc(incidents, func(a, b Incident) int { return cmp.Compare(a.At, b.At) })
	return incidents
}

// fail takes the lock. It stops the incident's loop, and reports it before the loop's OnStop can run.
func (f *Fleet) fail(incident Incident, letter match.Letter) {
	l := incident.Loop
	l.lock()
	l.stopForFailure(incident.Err)
	letter.Answer(fmt.Errorf("%w: %w", ErrUnfinished, incident.Err))
	incident.NotRun = l.returnLetters(incident.Err)
	f.incidents.counts[incident.Kind]++
	l.unlock()
	f.report(incident)
}

func (f source) Panicked(job *workers.Job[turn], value any) {
	t := &job.Task
	var err error
	switch value := value.(type) {
	case nil:
		err = fmt.Errorf("fleet: %s called runtime.Goexit", t.what())
	case error:
		err = fmt.Errorf("fleet: %s panicked: %w", t.what(), value)
	default:
		err = fmt.Errorf("fleet: %s panicked: %v", t.what(), value)
	}
	if t.loop == nil {
		panic(err) // there is nobody left to tell
	}
	incident := t.incident(Panicked, err, job.Took)
	incident.Stack = debug.Stack()
	if zone := t.loop.zones.Load().panickedIn(); zone != "" {
		incident.Zone = zone
	}
	f.fail(incident, t.letter)
}

// incident needs no lock.
func (t *turn) incident(kind Kind, err error, took time.Duration) Incident {
	return Incident{Kind: kind, Loop: t.loop, Err: err, Tick: t.tick.Index, Took: took, Zone: t.loop.zones.Load().blame(took)}
}

func (t *turn) what() string {
	switch {
	case t.loop == nil:
		return "Config.Report"
	case t.lane != schedule.Mail:
		return "a tick"
	case t.letter.Kind == match.Farewell:
		return "OnStop"
	}
	return "a posted function"
}
