package motion

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ReadLog reads a log of one swap chain, with the columns of PresentMon version 1, as OCAT and FrameView also write.
// A frame is stamped when the Present before it returned.
func ReadLog(log io.Reader) ([]Frame, error) {
	reader := csv.NewReader(log)
	reader.Comment, reader.FieldsPerRecord, reader.LazyQuotes = '/', -1, true
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return len(row) < 4 })
	if len(rows) < 4 {
		return nil, errors.New("too few rows")
	}
	var frames []Frame
	var returned time.Duration
	for i, row := range rows[1:] {
		cell := func(name string, unit time.Duration) time.Duration {
			column := slices.IndexFunc(rows[0], func(heading string) bool { return strings.EqualFold(heading, name) })
			if column < 0 || column >= len(row) {
				err = fmt.Errorf("row %d has no %s", i+1, name)
				return 0
			}
			value, badNumber := strconv.ParseFloat(row[column], 64)
			err = errors.Join(err, badNumber)
			return time.Duration(value * float64(unit))
		}
		presented, frame := cell("TimeInSeconds", time.Second), Frame{Stamp: returned, Dropped: cell("Dropped", 1) != 0}
		if !frame.Dropped {
			frame.Shown = presented + cell("MsUntilDisplayed", ms)
		}
		frames, returned = append(frames, frame), presented+cell("MsInPresentAPI", ms)
		if err != nil {
			return nil, err
		}
	}
	return frames[1:], nil
}
