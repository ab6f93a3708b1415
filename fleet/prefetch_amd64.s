#include "textflag.h"

// func prefetchToRead(line unsafe.Pointer)
TEXT ·prefetchToRead(SB), NOSPLIT, $0-8
	MOVQ line+0(FP), AX
	PREFETCHT0 (AX)
	RET

// func prefetchToWrite(start unsafe.Pointer, bytes uintptr)
TEXT ·prefetchToWrite(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ bytes+8(FP), CX

next:
	BYTE $0x0f; BYTE $0x0d; BYTE $0x08 // PREFETCHW (AX), which the assembler lacks
	ADDQ $64, AX
	SUBQ $64, CX
	JGT  next
	RET
