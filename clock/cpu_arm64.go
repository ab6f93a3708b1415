package clock

func pause()
func readCounter() uint64

// hasSteadyCounter is always true: the architecture fixes the generic timer's rate.
func hasSteadyCounter() bool { return true }
