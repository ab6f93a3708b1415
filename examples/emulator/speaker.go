package main

import (
	"encoding/binary"
	"net"
	"time"

	"github.com/jfreymuth/pulse/proto"
)

const bytesPerSample = 2

// speaker is a mono PulseAudio stream. It uses package proto because package pulse
// only pulls sound, and does not say how much has been played.
type speaker struct {
	conn   net.Conn
	client *proto.Client
	stream uint32
}

func openSpeaker(server string) (*speaker, error) {
	client, conn, err := proto.Connect(server)
	if err != nil {
		return nil, err
	}
	// The client panics without a callback when the server goes away. Its messages are not needed.
	client.Callback = func(interface{}) {}
	var reply proto.CreatePlaybackStreamReply
	err = client.Request(&proto.CreatePlaybackStream{
		SampleSpec:     proto.SampleSpec{Format: proto.FormatInt16LE, Channels: 1, Rate: uint32(sampleRate.Hz())},
		ChannelMap:     proto.ChannelMap{proto.ChannelMono},
		ChannelVolumes: proto.ChannelVolumes{uint32(proto.VolumeNorm)},
		SinkIndex:      proto.Undefined,
		Properties:     proto.PropList{"media.name": proto.PropListString("takt emulator")},

		// Without these the server takes sound in steps far longer than the level.
		AdjustLatency:        true,
		BufferTargetLength:   bytesIn(level / 2),
		BufferMinimumRequest: bytesIn(5 * time.Millisecond),
		BufferMaxLength:      proto.Undefined,
		// Above zero, the position stops in an underrun and no later sound is lost.
		BufferPrebufferLength: bytesPerSample,
	}, &reply)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return &speaker{conn: conn, client: client, stream: reply.StreamIndex}, nil
}

func bytesIn(length time.Duration) uint32 { return uint32(sampleRate.Ticks(length)) * bytesPerSample }

// position returns how much sound has been played, and whether the buffer has run out.
func (s *speaker) position() (played time.Duration, empty bool, err error) {
	var reply proto.GetPlaybackLatencyReply
	if err := s.client.Request(&proto.GetPlaybackLatency{StreamIndex: s.stream}, &reply); err != nil {
		return 0, false, err
	}
	// What the server has read still has the device's latency to go.
	read := sampleRate.Duration(reply.ReadIndex / bytesPerSample)
	played = max(read-time.Duration(reply.Latency)*time.Microsecond, 0)
	return played, reply.ReadIndex >= reply.WriteIndex, nil
}

func (s *speaker) send(samples []int16) error {
	if len(samples) == 0 {
		return nil // The server closes the connection on an empty packet.
	}
	data, err := binary.Append(nil, binary.LittleEndian, samples)
	if err != nil {
		return err
	}
	return s.client.Send(s.stream, data)
}

func (s *speaker) close() { _ = s.conn.Close() }
