package clock

func pause()
func readCounter() uint64
func cpuid(leaf uint32) (eax, edx uint32)

// hasSteadyCounter reports an invariant TSC: one rate in every power state.
func hasSteadyCounter() bool {
	const extendedLeaves, powerLeaf, invariantTSC = 0x80000000, 0x80000007, 1 << 8
	if highest, _ := cpuid(extendedLeaves); highest < powerLeaf {
		return false
	}
	_, features := cpuid(powerLeaf)
	return features&invariantTSC != 0
}
