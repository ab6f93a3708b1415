package framelog

import (
	"bufio"
	"bytes"

	"github.com/takt/takt/internal/report/timeline"
)

const recordingMark = "# takt recording"

func isRecording(r *bufio.Reader) bool {
	head, _ := r.Peek(len(recordingMark) + 1) // An error comes again at the next read.
	return bytes.HasPrefix(bytes.TrimPrefix(head, []byte(`"`)), []byte(recordingMark))
}

func readRecording(name string, text *bufio.Reader) (*Log, error) {
	stream, warnings, err := timeline.ReadRecording(unsheet(text))
	if err != nil {
		return nil, fileError(name, err)
	}
	log := &Log{Format: Recording, Streams: []*timeline.Stream{stream}}
	warn := log.warner(name)
	for _, warning := range warnings {
		warn(warning)
	}
	return log, nil
}
