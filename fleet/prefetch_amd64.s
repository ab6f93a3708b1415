#include "textflag.h"

// func prefetch(l *Loop, bytes uintptr)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ l+0(FP), AX
	MOVQ bytes+8(FP), CX

line:
	PREFETCHT0 (AX)
	ADDQ $64, AX
	SUBQ $64, CX
	JGT  line
	RET
