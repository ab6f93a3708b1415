#include "textflag.h"

// func prefetchToRead(line unsafe.Pointer)
TEXT ·prefetchToRead(SB), NOSPLIT, $0-8
	MOVD line+0(FP), R0
	PRFM (R0), PLDL1KEEP
	RET

// func prefetchToWrite(start unsafe.Pointer, bytes uintptr)
TEXT ·prefetchToWrite(SB), NOSPLIT, $0-16
	MOVD start+0(FP), R0
	MOVD bytes+8(FP), R1

next:
	PRFM (R0), PSTL1KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  next
	RET
