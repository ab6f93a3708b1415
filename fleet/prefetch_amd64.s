#include "textflag.h"

// The assembler lacks PREFETCHW. This one fetches (AX).
#define PREFETCHW BYTE $0x0f; BYTE $0x0d; BYTE $0x08

// func prefetchToWrite(line unsafe.Pointer)
TEXT ·prefetchToWrite(SB), NOSPLIT, $0-8
	MOVQ line+0(FP), AX
	PREFETCHW
	RET

// func prefetchTurn(loop, closure, fetched unsafe.Pointer)
TEXT ·prefetchTurn(SB), NOSPLIT, $0-24
	MOVQ loop+0(FP), AX
	ADDQ $64, AX // claiming it has fetched the first line
	PREFETCHW
	ADDQ $64, AX
	PREFETCHW
	MOVQ closure+8(FP), AX
	PREFETCHT0 (AX)
	PREFETCHT0 16(AX)
	MOVQ fetched+16(FP), BX
	MOVQ $2, CX

next:
	ADDQ  $8, BX
	TESTQ $4095, BX
	JEQ   done
	MOVQ  (BX), AX
	PREFETCHT0 (AX)
	PREFETCHT0 64(AX)
	DECQ  CX
	JNE   next

done:
	RET
