// Package samplelog makes up a PresentMon log of any length, for measuring
// the report. Its 32 columns and their digits follow the current PresentMon.
package samplelog

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
)

const header = "Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags,AllowsTearing,PresentMode," +
	"FrameType,TimeInQPC,MsBetweenSimulationStart,MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI," +
	"MsRenderPresentLatency,MsUntilDisplayed,MsPCLatency,CPUStartQPC,MsBetweenAppStart,MsCPUBusy,MsCPUWait," +
	"MsGPULatency,MsGPUTime,MsGPUBusy,MsGPUWait,MsVideoBusy,MsAnimationError,AnimationTime,MsFlipDelay," +
	"MsAllInputToPhotonLatency,MsClickToPhotonLatency,MsInstrumentedLatency\r\n"

// Write writes a log of that many frames, at about 60 a second, with a rare hitch. The same
// count always gives the same log.
func Write(w io.Writer, frames int) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, header)
	random := rand.New(rand.NewPCG(1, 2))
	var now float64 // ms
	for range frames {
		frameTime := 16.6667 + 0.4*random.NormFloat64()
		if random.IntN(min(frames, 20_000)) == 0 {
			frameTime += 10 + 200*random.Float64()
		}
		now += frameTime
		qpc := int64(2e9 + now*1e4)
		fmt.Fprintf(out, "game.exe,4120,0x1F2A3B4C5D0,DXGI,1,0,0,Hardware: Independent Flip,Application,%d,NA,"+
			"%.4[2]f0000000000,%.4[2]f0000000000,0.11250000000000,0.08410000000000,15.2041,NA,%[1]d,%.4[2]f,11.2500,0.1125,"+
			"0.7100,12.0400,11.3100,0.7300,0.0000,%.4[3]f,%.4[4]f,NA,NA,NA,NA\r\n", qpc, frameTime, 0.3*random.NormFloat64(), now)
	}
	return out.Flush()
}
