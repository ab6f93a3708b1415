package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/takt/takt/internal/measure"
	"github.com/takt/takt/internal/report/timeline"
)

// evidence is what the frames of one span of time add up to. A verdict is made from it, and from nothing else.
type evidence struct {
	// rates has the frames of each target apart, so that a sentence counts only frames that had the target it names.
	rates  []*rateEvidence
	latest *rateEvidence // the rate of the last frame that was judged

	spent          [len(stateWords)]time.Duration // in each state
	lastStates     timeline.State
	loading        time.Duration
	ticks, dropped int64
	worst          judgedFrame // the longest that was late, or with no target the longest of all
}

// rateEvidence is the frames that had one target.
type rateEvidence struct {
	measure.RateTally
	hz      float64
	lowered bool // the game chose a rate below its usual one
	causes  map[string]causeTally
}

type causeTally struct {
	frames int64
	lost   time.Duration
}

// gather adds up the frames that overlap a span of time.
func (s standard) gather(from, to time.Duration) *evidence {
	e := new(evidence)
	for f := range s.frames() {
		if f.At < to && (f.At >= from || f.At+f.Length > from) {
			e.add(s.judge(f), s.hz())
		}
	}
	return e
}

func (e *evidence) add(f judgedFrame, chiefHz float64) {
	lowered, planned := false, intervalOf(f.hz)
	if p := f.parts; p != nil {
		e.addStates(p, f.Length)
		if p.Mark == timeline.Load || p.Has(timeline.Forced) { // nothing is expected of such a frame
			return
		}
		lowered = p.Mark == timeline.LowerRate || p.Has(timeline.Lowered) && float32(f.hz) == p.Hz
		if p.Has(timeline.Last) && f.lateBy == 0 { // its time may hold the program's shutdown
			planned = max(planned, f.Length)
		}
	}
	if (f.lateBy > 0 || f.hz == 0) && f.Length > e.worst.Length {
		e.worst = f
	}
	if e.latest == nil || !timeline.SameRate(e.latest.hz, f.hz) {
		e.latest = e.rateOf(f.hz, chiefHz)
	}
	rate := e.latest
	rate.Add(f.Length, planned, f.lateBy > 0)
	rate.lowered = lowered
	if f.lateBy > 0 {
		cause := rate.causes[f.cause]
		rate.causes[f.cause] = causeTally{cause.frames + 1, cause.lost + f.lateBy}
	}
}

func (e *evidence) addStates(p *timeline.Parts, length time.Duration) {
	e.ticks, e.dropped, e.lastStates = e.ticks+int64(p.Ticks), e.dropped+p.Rare().DroppedTicks, p.States
	if p.Mark == timeline.Load {
		e.loading += length
	}
	for i := range stateWords {
		if p.Has(stateWords[i].state) {
			e.spent[i] += length
		}
	}
}

func (e *evidence) rateOf(hz, chiefHz float64) *rateEvidence {
	if timeline.SameRate(hz, chiefHz) {
		hz = chiefHz
	}
	i := slices.IndexFunc(e.rates, func(r *rateEvidence) bool { return timeline.SameRate(r.hz, hz) })
	if i < 0 {
		i, e.rates = len(e.rates), append(e.rates, &rateEvidence{hz: hz, causes: map[string]causeTally{}})
	}
	return e.rates[i]
}

// lastingRates returns the rates, the one that lasted longest first. The loop makes an odd frame on purpose now and
// then, and one late frame must not fail a target of its own. So a rate that lasted under a second is counted
// with the first, unless it is the one to keep, or the first is below the game's usual rate.
func (e *evidence) lastingRates(keep *rateEvidence) (lasting []*rateEvidence) {
	slices.SortStableFunc(e.rates, func(a, b *rateEvidence) int { return cmp.Compare(b.Planned, a.Planned) })
	for _, r := range e.rates {
		if len(lasting) == 0 || r.Frames > 2 && (r.Took >= time.Second || r == keep || lasting[0].lowered) {
			lasting = append(lasting, r)
			continue
		}
		lasting[0].Merge(r.RateTally)
		for name, cause := range r.causes {
			sum := lasting[0].causes[name]
			lasting[0].causes[name] = causeTally{sum.frames + cause.frames, sum.lost + cause.lost}
		}
	}
	return lasting
}

// chiefCauses returns the cause of most late frames and the cause of most of the time lost. Each is empty if no cause has most.
func (r *rateEvidence) chiefCauses() (commonest, costliest string) {
	var lost time.Duration
	for cause := range maps.Values(r.causes) {
		lost += cause.lost
	}
	for _, name := range measure.CauseNames {
		if 2*r.causes[name].frames > r.Late {
			commonest = name
		}
		if r.causes[name].lost > lost/2 {
			costliest = name
		}
	}
	return commonest, costliest
}
