#include "textflag.h"

// func prefetchToWrite(line unsafe.Pointer)
TEXT ·prefetchToWrite(SB), NOSPLIT, $0-8
	MOVD line+0(FP), R0
	PRFM (R0), PSTL1KEEP
	RET

// func prefetchTurn(loop, closure, fetched unsafe.Pointer)
TEXT ·prefetchTurn(SB), NOSPLIT, $0-24
	MOVD loop+0(FP), R0
	PRFM 64(R0), PSTL1KEEP // claiming it has fetched the first line
	PRFM 128(R0), PSTL1KEEP
	MOVD closure+8(FP), R0
	PRFM (R0), PLDL1KEEP
	PRFM 16(R0), PLDL1KEEP
	MOVD fetched+16(FP), R0
	MOVD $2, R1

next:
	ADD  $8, R0
	TST  $4095, R0
	BEQ  done
	MOVD (R0), R2
	PRFM (R2), PLDL1KEEP
	PRFM 64(R2), PLDL1KEEP
	SUBS $1, R1
	BNE  next

done:
	RET
