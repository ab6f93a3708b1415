package destiny_test

import (
	"encoding/hex"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/takt/takt"
	"github.com/takt/takt/destiny"
	"github.com/takt/takt/internal/testkit/simtest"
)

// records returns what is published for each stamp after an origin of zero.
func records(t *testing.T, cfg takt.Config, stamps ...time.Duration) (all []destiny.Record) {
	stepper, err := takt.NewStepper(cfg)
	simtest.Must(t, err)
	stepper.Advance(0)
	var publisher destiny.Publisher
	for _, stamp := range stamps {
		publisher.Publish(stepper.Advance(stamp))
		all = append(all, publisher.Latest())
	}
	return all
}

func TestRecordLayout(t *testing.T) {
	cfg := destiny.Capped()
	cfg.FrameRate = takt.Hz(8)
	record := records(t, cfg, 500*ms)[0]
	simtest.Equal(t, "bytes", hex.EncodeToString(record[:]), ""+
		"000000000000000000000000"+
		"0000003f"+ // 0x0C: 0.5
		"0000003e"+ // 0x10: 0.125
		"01000000"+ // 0x14
		"04000000"+ // 0x18
		"000000000000000000000000"+
		"0101010101"+ // 0x28 to 0x2C
		"0000000000000000000000")
}

type fields struct {
	step               float32
	ticks, accumulated int32
	flags              [5]byte // from 0x28
}

func fieldsOf(r destiny.Record) fields {
	return fields{r.GameStep(), r.Ticks(), r.Accumulated(), [5]byte(r[0x28:])}
}

func TestAccumulatorRunsUnderTheFixedClock(t *testing.T) {
	got := records(t, destiny.Capped(), 20*ms, 40*ms, 2*time.Second)
	for i, accumulated := range []int32{0, 1, 10} {
		simtest.Equal(t, "record", fieldsOf(got[i]), fields{0.033366, 1, accumulated, [5]byte{1, 1, 1, 1, 1}})
	}
}

func TestRecordWithTheFixedClockOff(t *testing.T) {
	got := records(t, queueing(), 20*ms, 110*ms, 111*ms, 112*ms)
	for i, want := range []fields{
		{0.02, 0, 0, [5]byte{0, 1, 0, 1, 1}},
		{0.09, 3, 3, [5]byte{1, 1, 1, 0, 0}},
		{0.033333, 0, 0, [5]byte{0, 0, 1, 0, 0}},
		{0.033333, 0, 0, [5]byte{0, 0, 1, 1, 1}},
	} {
		simtest.Equal(t, "record", fieldsOf(got[i]), want)
		simtest.Equal(t, "flags by name", [3]bool{got[i].SamplesInput(), got[i].TickRuns(), got[i].QueueEmpty()},
			[3]bool{want.flags[1] == 1, want.flags[2] == 1, want.flags[3] == 1})
	}
}

func TestForceOneTick(t *testing.T) {
	for _, cfg := range []takt.Config{destiny.Capped(), queueing()} {
		destiny.ForceOneTick(&cfg).Store(true)
		for _, record := range records(t, cfg, ms, time.Second) {
			simtest.Equal(t, "record", fieldsOf(record), fields{0.033366, 1, 1, [5]byte{1, 1, 1, 1, 1}})
		}
	}
}

func TestCopiesAreWrittenInTurn(t *testing.T) {
	var publisher destiny.Publisher
	for i := 1; i < 5; i++ {
		publisher.Publish(takt.Frame{Delta: time.Duration(i) * time.Second})
		copies, written := publisher.Copies()
		simtest.Equal(t, "copy written", written, byte(i%2))
		simtest.Equal(t, "that copy", copies[written].FrameTime(), float32(i))
		simtest.Equal(t, "the other", copies[1-written].FrameTime(), float32(i-1))
	}
}

func TestReadersNeverSeeATornRecord(t *testing.T) {
	const frames = 20_000
	var publisher destiny.Publisher
	var reader sync.WaitGroup
	reader.Go(func() {
		for r := publisher.Latest(); r.FrameTime() < frames; r = publisher.Latest() {
			if r.FrameTime() != r.GameStep() { // they lie in different words
				t.Errorf("torn: % x", r)
				return
			}
			runtime.Gosched()
		}
	})
	for i := range time.Duration(frames) {
		publisher.Publish(takt.Frame{Delta: (i + 1) * time.Second, Scale: 1})
	}
	reader.Wait()
}
