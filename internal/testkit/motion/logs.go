package motion

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ReadLog reads a PresentMon version 1 log of one swap chain. A frame is stamped when
// the Present before it returned.
func ReadLog(log io.Reader) (frames []Frame, err error) {
	reader := csv.NewReader(log)
	reader.Comment, reader.FieldsPerRecord, reader.LazyQuotes = '/', -1, true
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row []string) bool { return len(row) < 10 })
	var returned time.Duration
	for i, row := range rows[1:] {
		cell := func(name string, unit time.Duration) time.Duration {
			column := slices.IndexFunc(rows[0], func(heading string) bool { return strings.EqualFold(heading, name) })
			if column < 0 || column >= len(row) {
				err = fmt.Errorf("row %d has no %s", i+1, name)
				return 0
			}
			value, badNumber := strconv.ParseFloat(row[column], 64)
			if badNumber != nil {
				err = badNumber
			}
			return time.Duration(value * float64(unit))
		}
		presented := cell("TimeInSeconds", time.Second)
		if i > 0 {
			frames = append(frames, Frame{returned, presented + cell("MsUntilDisplayed", ms), cell("Dropped", 1) != 0})
		}
		returned = presented + cell("MsInPresentAPI", ms)
	}
	return frames, err
}
