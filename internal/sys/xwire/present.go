package xwire

import "time"

// The Present extension, version 1.0.
const (
	OpPresentQueryVersion = 0
	OpPresentPixmap       = 1
	OpNotifyMSC           = 2
	OpPresentSelectInput  = 3

	CompleteNotifyMask = 2
	CompleteNotify     = 1
	completeNotifySize = 40

	KindPixmap    = 0
	KindNotifyMSC = 1
)

// Completion is the server's word that it met a request when its counter (MSC) was Count, at a time (UST).
type Completion struct {
	Count uint64
	At    time.Duration
}

// Present returns the extension's opcode, once the server has agreed on a version.
func (c *Conn) Present() (opcode byte, err error) {
	opcode, err = c.Extension("Present")
	if err != nil {
		return 0, err
	}
	_, err = c.Call(Request(nil, opcode, OpPresentQueryVersion, 1, 0))
	return opcode, err
}

// AwaitCompletion reads up to the completion of the request with this kind and serial.
func (c *Conn) AwaitCompletion(opcode, kind byte, serial uint32) (Completion, error) {
	for {
		p, err := c.Next()
		if err != nil {
			return Completion{}, err
		}
		if len(p) >= completeNotifySize && p[0] == PacketGeneric && p[1] == opcode &&
			Order.Uint16(p[8:]) == CompleteNotify && p[10] == kind && Order.Uint32(p[20:]) == serial {
			return Completion{Order.Uint64(p[32:]), time.Duration(Order.Uint64(p[24:])) * time.Microsecond}, nil
		}
	}
}
