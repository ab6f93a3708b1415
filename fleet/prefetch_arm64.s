#include "textflag.h"

// func prefetch(l *Loop, bytes uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVD l+0(FP), R0
	MOVD bytes+8(FP), R1

line:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  line
	RET
