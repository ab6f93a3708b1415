package framelog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/takt/takt/internal/report/timeline"
)

func isJSON(r *bufio.Reader) bool {
	head, _ := r.Peek(64) // An error comes again at the next read.
	rest, object := bytes.CutPrefix(bytes.TrimSpace(head), []byte("{"))
	return object && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}

// capFrameX reads CapFrameX's own format a token at a time, since a file is one line of many megabytes.
type capFrameX struct {
	in      *json.Decoder
	source  rationed
	depth   int
	draft   draft
	columns map[string][]float64 // of the run in progress
}

// rationed limits the bytes read for one token, since json.Decoder buffers a whole token.
type rationed struct {
	io.Reader
	left  int
	total int64 // bytes read so far
	ended bool  // the decoder asked for more, and there was none
}

var errLongToken = fmt.Errorf("a value is longer than the limit of %d bytes", maxLineBytes)

func (r *rationed) Read(p []byte) (int, error) {
	if r.left <= 0 {
		return 0, errLongToken
	}
	n, err := r.Reader.Read(p[:min(len(p), 64<<10)])
	r.left -= n
	r.total += int64(n)
	r.ended = n == 0 && errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	return n, err
}

func readCapFrameX(name string, r io.Reader, unit time.Duration) (*Log, error) {
	c := &capFrameX{source: rationed{Reader: r}}
	c.in = json.NewDecoder(&c.source)
	err := c.value("")
	if err != nil && c.source.ended { // the decoder's error and offset for this differ between releases of Go
		return nil, fileError(name, fmt.Errorf("byte %d: the JSON is cut short", c.source.total))
	}
	if err == nil {
		if _, end := c.in.Token(); !errors.Is(end, io.EOF) {
			err = errors.New("the file goes on after the end of its JSON")
		}
	}
	switch {
	case err != nil:
		return nil, fileError(name, fmt.Errorf("byte %d: %w", c.in.InputOffset(), err))
	case len(c.draft.values) == 0:
		return nil, fileError(name, errors.New("unknown format: the JSON has no Runs[].CaptureData.MsBetweenPresents, as a CapFrameX capture would"))
	}
	log := &Log{Format: CapFrameX, Streams: []*timeline.Stream{&c.draft.Stream}}
	if err := c.draft.settle(meaning{unit: time.Millisecond}, &unit, log.warner(name)); err != nil {
		return nil, fileError(name, err)
	}
	return log, nil
}

const captureData = ".runs[].capturedata"

func (c *capFrameX) token() (json.Token, error) {
	c.source.left = maxLineBytes
	return c.in.Token()
}

// value reads one value, whose path is in lower case.
func (c *capFrameX) value(path string) error {
	const deepest = 64
	token, err := c.token()
	opening, nests := token.(json.Delim)
	switch {
	case err != nil:
		return err
	case !nests:
		return c.scalar(path, token)
	case c.depth == deepest:
		return fmt.Errorf("nested deeper than the limit of %d", deepest)
	}
	c.depth++
	for element := path + "[]"; err == nil && c.in.More(); {
		if opening == '[' {
			err = c.value(element)
			continue
		}
		token, err = c.token()
		if err == nil {
			key, _ := token.(string)
			err = c.value(path + "." + strings.ToLower(key[:min(len(key), 64)]))
		}
	}
	c.depth--
	if err == nil {
		_, err = c.token()
	}
	if err == nil && path == captureData {
		err = c.endRun()
	}
	return err
}

func (c *capFrameX) scalar(path string, token json.Token) error {
	if path == ".info.processname" {
		name, _ := token.(string)
		c.draft.Process = name[:min(len(name), maxNameBytes)]
	}
	column, _ := strings.CutPrefix(path, captureData+".")
	switch column {
	case "msbetweenpresents[]", "timeinseconds[]", "msbetweendisplaychange[]", "dropped[]", "msuntildisplayed[]", "animationerror[]":
	case "msanimationerror[]":
		column = "animationerror[]"
	default:
		return nil
	}
	value := math.NaN()
	switch token := token.(type) {
	case float64:
		value = token
	case bool:
		value = 0
		if token {
			value = 1
		}
	}
	if _, isNumber := token.(float64); column == "msbetweenpresents[]" && (!isNumber || value < 0) {
		return fmt.Errorf("the frame time %s is not a number of 0 or more", excerpt(fmt.Append(nil, token)))
	}
	if c.columns == nil {
		c.columns = map[string][]float64{}
	}
	c.columns[column] = append(c.columns[column], value)
	if len(c.draft.values)+len(c.columns[column]) > maxLines {
		return fmt.Errorf("over the limit of %d frames", maxLines)
	}
	return nil
}

// notDisplayed allows for current versions, which leave Dropped false and store 0 for both display times.
func (c *capFrameX) notDisplayed() (hidden []bool) {
	between, until, dropped := c.columns["msbetweendisplaychange[]"], c.columns["msuntildisplayed[]"], c.columns["dropped[]"]
	timed := between != nil && slices.ContainsFunc(until, func(ms float64) bool { return ms > 0 })
	if dropped == nil && !timed {
		return nil
	}
	for i := range c.columns["msbetweenpresents[]"] {
		hidden = append(hidden, dropped != nil && dropped[i] > 0 || timed && between[i] == 0 && until[i] == 0)
	}
	return hidden
}

// endRun adds a run to the one stream. A column that some run lacks is left out.
func (c *capFrameX) endRun() error {
	d, times := &c.draft, c.columns["msbetweenpresents[]"]
	for column, values := range c.columns {
		if len(values) != len(times) && len(times) > 0 {
			return fmt.Errorf("a run has %d frame times, and %d values of %s", len(times), len(values), strings.TrimSuffix(column, "[]"))
		}
	}
	if len(times) > 0 {
		d.joins, d.values = append(d.joins, len(d.values)), append(d.values, times...)
		d.clock = append(d.clock, c.columns["timeinseconds[]"]...)
		for _, ms := range c.columns["msbetweendisplaychange[]"] {
			d.DisplayedMs = append(d.DisplayedMs, float32(plausibleMs(ms)))
		}
		for _, ms := range c.columns["animationerror[]"] {
			d.AnimationErrorMs = append(d.AnimationErrorMs, float32(plausibleMs(ms)))
		}
		d.NotDisplayed = append(d.NotDisplayed, c.notDisplayed()...)
	}
	if len(d.clock) != len(d.values) {
		d.clock = nil
	}
	// CapFrameX fills a column that it has no figures for with zeros.
	if len(d.AnimationErrorMs) != len(d.values) || !slices.ContainsFunc(d.AnimationErrorMs, func(ms float32) bool { return ms != 0 }) {
		d.AnimationErrorMs = nil
	}
	if len(d.NotDisplayed) != len(d.values) {
		d.NotDisplayed = nil
	}
	if len(d.DisplayedMs) != len(d.values) || d.NotDisplayed == nil {
		d.DisplayedMs = nil
	}
	c.columns = nil
	return nil
}
