package capture

import "fmt"

// MismatchError says that a replayed game has gone another way than the recorded one.
type MismatchError struct {
	// Tick is the first whose checksum differs.
	Tick int64

	recorded, replayed uint64
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("the game differs after tick %d: its checksum is %x, and was %x", e.Tick, e.replayed, e.recorded)
}

// Header returns the game's own header: [Config.Header], or a [Ring.Checkpoint].
func (r *Reader) Header() []byte { return r.header }

// Input returns what was recorded for a tick of the frame being replayed, or nil if there was none.
func (r *Reader) Input(tick int64) []byte { return r.notes.inputs[tick] }

// Messages returns what was given to [Recorder.Message] before the ticks of the frame being replayed, in order.
func (r *Reader) Messages() [][]byte { return r.notes.messages }

// Verify compares the game's checksum after a tick of the frame being replayed with the recorded
// one, if there is one. At the first difference it reports false, the replay ends with
// this frame, and [Reader.Err] wraps a [*MismatchError].
func (r *Reader) Verify(tick int64, sum uint64) bool {
	switch recorded, ok := r.notes.checksums[tick]; {
	case !ok || r.err != nil:
	case recorded == sum:
		r.verified++
	case r.verified == 0 && len(r.header) == 0:
		r.fail(fmt.Errorf("%w; that is its first checksum, and the recording has no header to start the game from", &MismatchError{tick, recorded, sum}))
	default:
		r.fail(&MismatchError{tick, recorded, sum})
	}
	return r.err == nil
}

// Verified returns how many checksums have matched so far, so that a test can tell that it checked some.
func (r *Reader) Verified() int64 { return r.verified }
