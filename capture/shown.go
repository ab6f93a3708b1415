package capture

import (
	"bytes"
	"strconv"
	"time"

	"github.com/takt/takt"
)

// A row's shown cell has the reports of takt.Loop.Presented that the loop took in since the row before.

// mostShown is as many frames as a loop remembers.
const mostShown = 64

func appendShown(list []byte, reports []takt.Shown) []byte {
	for _, shown := range reports {
		list = strconv.AppendInt(appendKey(list, shown.Frame), int64(shown.Latency), 10)
		if shown.Refreshes > 0 {
			list = strconv.AppendInt(append(list, ':'), shown.Refreshes, 10)
		}
		if shown.Missed > 0 {
			list = strconv.AppendInt(append(list, ':'), shown.Missed, 10)
		}
	}
	return list
}

// shown reads the cell of the frame with that index.
func (c *cells) shown(index int64) (reports []takt.Shown) {
	const want = "up to 64 reports such as 7:4000000:2:1, each of a frame that has begun, with a time above 0, and no more missed than refreshes"
	c.list(want, func(frame int64, text []byte) error {
		shown, ok := parseShown(frame, text)
		possible := frame >= 1 && frame <= index && shown.Latency > 0 && shown.Missed <= shown.Refreshes
		if !ok || !possible || len(reports) == mostShown {
			return strconv.ErrSyntax
		}
		reports = append(reports, shown)
		return nil
	})
	return reports
}

func parseShown(frame int64, text []byte) (takt.Shown, bool) {
	var numbers [3]int64
	for i := range numbers {
		field, rest, more := bytes.Cut(text, []byte(":"))
		number, err := strconv.ParseUint(string(field), 10, 63)
		if err != nil {
			break
		}
		numbers[i], text = int64(number), rest
		if !more {
			return takt.Shown{Frame: frame, Latency: time.Duration(numbers[0]), Refreshes: numbers[1], Missed: numbers[2]}, true
		}
	}
	return takt.Shown{}, false
}
