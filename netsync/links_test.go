package netsync_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/internal/measure"
)

// route gives the delay of a snapshot sent at some time, or false if it is lost.
type route func(sent time.Duration) (delay time.Duration, arrives bool)

type namedRoute struct {
	name string
	make func(*rand.Rand) route
}

func jitter(random *rand.Rand, most time.Duration) time.Duration {
	return time.Duration((2*random.Float64() - 1) * float64(most))
}

func routes() []namedRoute {
	return []namedRoute{
		{"steady", func(r *rand.Rand) route {
			return func(time.Duration) (time.Duration, bool) { return 40*ms + jitter(r, ms), true }
		}},
		{"jitter and loss", func(r *rand.Rand) route {
			return func(time.Duration) (time.Duration, bool) { return 40*ms + jitter(r, 20*ms), r.Float64() > 0.05 }
		}},
		{"long tail", func(r *rand.Rand) route {
			return func(time.Duration) (time.Duration, bool) {
				return 30*ms + time.Duration(math.Exp(r.NormFloat64())*float64(15*ms)), true
			}
		}},
		{"spikes", func(r *rand.Rand) route {
			var ends time.Duration // the next stall, of 200 ms
			return func(sent time.Duration) (time.Duration, bool) {
				if sent >= ends {
					ends += 4*time.Second + jitter(r, 2*time.Second)
				}
				if left := ends - sent; left < 200*ms {
					return 40*ms + left, true
				}
				return 40*ms + jitter(r, 3*ms), true
			}
		}},
		{"route changes", func(r *rand.Rand) route {
			return func(sent time.Duration) (time.Duration, bool) {
				return []time.Duration{40 * ms, 120 * ms, 60 * ms}[sent/(40*time.Second)%3] + jitter(r, 5*ms), true
			}
		}},
	}
}

// stream is a server's snapshots, and a client's frames.
type stream struct {
	tickRate, frameRate takt.Rate
	every               int64 // ticks from one snapshot to the next
	length              time.Duration
	// sent returns when a tick runs. It is nil for a server at full speed, with a clock 100 ppm fast.
	sent func(tick int64) time.Duration
}

type snapshot struct {
	tick    int64
	arrived time.Duration
}

// viewer is a netsync.View, or a rule to compare it with.
type viewer interface {
	Add(tick int64, arrived time.Duration)
	At(stamp time.Duration) float64
}

// drawn is one frame. Its delays count from when the server ran each tick.
type drawn struct {
	stamp          time.Duration
	at             float64
	starved        bool
	delay, newsAge time.Duration
}

const firstTick = 100_000

func (s stream) sentAt(tick float64) time.Duration {
	if s.sent == nil {
		return time.Duration((tick - firstTick) / s.tickRate.Hz() / 1.0001 * float64(time.Second))
	}
	whole, part := math.Modf(tick - firstTick)
	before, after := s.sent(int64(whole)), s.sent(int64(whole)+1)
	return before + time.Duration(part*float64(after-before))
}

func (s stream) snapshots(over route) (snapshots []snapshot) {
	for tick := int64(firstTick); s.sentAt(float64(tick)) < s.length; tick += s.every {
		sent := s.sentAt(float64(tick))
		if delay, arrives := over(sent); arrives {
			snapshots = append(snapshots, snapshot{tick, sent + delay})
		}
	}
	slices.SortStableFunc(snapshots, func(a, b snapshot) int { return cmp.Compare(a.arrived, b.arrived) })
	return snapshots
}

// watch returns the frames from the first snapshot on.
func (s stream) watch(v viewer, snapshots []snapshot) (frames []drawn) {
	newest := int64(-1)
	for i := int64(0); s.frameRate.Duration(i) < s.length; i++ {
		stamp := s.frameRate.Duration(i)
		for ; len(snapshots) > 0 && snapshots[0].arrived <= stamp; snapshots = snapshots[1:] {
			v.Add(snapshots[0].tick, snapshots[0].arrived)
			newest = max(newest, snapshots[0].tick)
		}
		if newest >= 0 {
			at, news := v.At(stamp), float64(newest)
			frames = append(frames, drawn{stamp, at, at >= news, stamp - s.sentAt(min(at, news)), stamp - s.sentAt(news)})
		}
	}
	return frames
}

// score is how a viewer did. best is the least fixed delay that would have starved 0.5% of the frames.
type score struct {
	delay, best time.Duration
	starved     float64
}

func scoreOf(frames []drawn) (s score) {
	var ages []time.Duration
	for _, f := range frames {
		s.delay, ages = s.delay+f.delay, append(ages, f.newsAge)
		if f.starved {
			s.starved++
		}
	}
	slices.Sort(ages)
	return score{s.delay / time.Duration(len(frames)), measure.Percentile(ages, 0.995), s.starved / float64(len(frames))}
}
