package engine

// Legacy is a set of rules that the engine has since mended. Recordings of versions 1 and 2
// hold stamps and controls, not frames, so they replay under the rules that they were made
// with. This is the whole list. Later versions need none, and no live game has any.
type Legacy uint16

const (
	// hostRateGiven learns no rate from the host, since the recording has it.
	hostRateGiven Legacy = 1 << iota
	// hostNeverRestarts has the host's filter learn from every frame, chosen or forgiven.
	hostNeverRestarts
	// hostTrustsFastStamps is host.Filter.TrustsFastStamps.
	hostTrustsFastStamps
	// catchUpAlwaysLimited applies MaxCatchUp to a game that is not behind, and to Destiny's forced tick.
	catchUpAlwaysLimited
	// longFramesSoonForgotten has MaxCatchUp forget them after a quarter of a second of frames of any length.
	longFramesSoonForgotten
	// heldAfterRunningEarly releases a tick that the limit held even if it has since run early, which loses a tick's time.
	heldAfterRunningEarly
	// debtGrowsOnce drops ticks if a pause or a freeze comes while those of a long wait are still owed.
	debtGrowsOnce
	// noCreditForLongFrames holds long frames to an ordinary one's ticks, even if they keep coming.
	noCreditForLongFrames
	// loadInSmoothDelta leaves the time that Reset forgave in SmoothDelta.
	loadInSmoothDelta
)

// The rules of each version of the recording format that needs some.
const (
	Version2 = hostRateGiven | hostNeverRestarts | hostTrustsFastStamps | catchUpAlwaysLimited | longFramesSoonForgotten | heldAfterRunningEarly | debtGrowsOnce
	Version1 = Version2 | noCreditForLongFrames | loadInSmoothDelta
)

// Follow makes a new Stepper keep to old rules.
func (s *Stepper) Follow(rules Legacy) { s.legacy = rules }

func (l Legacy) has(rule Legacy) bool { return l&rule != 0 }
