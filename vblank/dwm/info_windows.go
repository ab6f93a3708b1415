package dwm

import "encoding/binary"

// The layout of DWM_TIMING_INFO. It is packed, which no Go struct can be.
// testdata/layout.c checks these numbers against dwmapi.h.
const (
	infoSize            = 292
	refreshPeriodOffset = 12 // qpcRefreshPeriod
	vblankOffset        = 28 // qpcVBlank
)

type timingInfo [infoSize]byte

// reset prepares the structure for a call, which checks its cbSize.
func (i *timingInfo) reset() {
	clear(i[:])
	binary.LittleEndian.PutUint32(i[:], infoSize)
}

func (i *timingInfo) ticks(offset int) int64 { return int64(binary.LittleEndian.Uint64(i[offset:])) }
