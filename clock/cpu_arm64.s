#include "textflag.h"

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	YIELD
	RET

// func readCounter() uint64
TEXT ·readCounter(SB), NOSPLIT, $0-8
	ISB  $15 // or the read may run ahead of earlier instructions
	MRS  CNTVCT_EL0, R0
	MOVD R0, ret+0(FP)
	RET
