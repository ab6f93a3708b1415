package framelog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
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
	columns map[string]*series // of the run in progress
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

func readCapFrameX(name string, r io.Reader, o Options) (*Log, error) {
	c := &capFrameX{source: rationed{Reader: r}, columns: map[string]*series{}}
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
	case c.draft.values.len() == 0:
		return nil, fileError(name, errors.New("unknown format: the JSON has no Runs[].CaptureData.MsBetweenPresents, as a CapFrameX capture would"))
	}
	log := &Log{Format: CapFrameX}
	stream, err := c.draft.settle(&layout{Options: o, format: CapFrameX, meaning: meaning{unit: time.Millisecond}}, log.warner(name))
	if err != nil {
		return nil, fileError(name, err)
	}
	log.Streams = []*timeline.Stream{stream}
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
	case "msbetweenpresents[]", "timeinseconds[]", "msbetweendisplaychange[]", "dropped[]", "msuntildisplayed[]", "animationerror[]", "msanimationerror[]":
	default:
		return nil
	}
	value, isNumber := token.(float64)
	switch {
	case column == "msbetweenpresents[]" && (!isNumber || value < 0):
		return fmt.Errorf("the frame time %s is not a number of 0 or more", excerpt(fmt.Sprint(token)))
	case token == true:
		value = 1
	case !isNumber && token != false:
		value = math.NaN()
	}
	if c.columns[column] == nil {
		c.columns[column] = new(series)
	}
	c.columns[column].add(value)
	if c.draft.values.len()+c.columns[column].len() > maxLines {
		return fmt.Errorf("over the limit of %d frames", maxLines)
	}
	return nil
}

// endRun adds a run to the one stream.
func (c *capFrameX) endRun() error {
	defer clear(c.columns)
	column := func(name string) *series { return cmp.Or(c.columns[name+"[]"], new(series)) }
	times, clock, dropped := column("msbetweenpresents"), column("timeinseconds"), column("dropped")
	between, until := column("msbetweendisplaychange"), column("msuntildisplayed")
	animationErrors := cmp.Or(c.columns["msanimationerror[]"], column("animationerror"))
	for name, values := range c.columns {
		if values.len() != times.len() && times.len() > 0 {
			return fmt.Errorf("a run has %d frame times, and %d values of %s", times.len(), values.len(), strings.TrimSuffix(name, "[]"))
		}
	}
	d, timed := &c.draft, between.len() > 0 && until.nonzero
	d.startRun()
	for i := range times.len() {
		frame := d.values.len()
		d.values.add(times.at(i))
		d.clock.add(clock.at(i))
		// Current versions leave Dropped false, and store 0 for both display times.
		if dropped.len() > 0 || timed {
			addAt(&d.Display.Dropped, frame, bit(dropped.at(i) > 0 || timed && between.at(i) == 0 && until.at(i) == 0))
		}
		if between.len() > 0 {
			addAt(&d.Display.Times, frame, fromMs(between.at(i)))
		}
		if animationErrors.nonzero { // CapFrameX fills a column that it has no figures for with zeros.
			addAt(&d.Display.AnimationErrors, frame, fromMs(animationErrors.at(i)))
		}
	}
	return nil
}

// addAt appends the value of a frame to a column that earlier runs may have lacked.
func addAt[T ~int64](column *timeline.Column[T], frame int, value T) {
	for column.Len() < frame {
		column.Add(timeline.Missing)
	}
	column.Add(value)
}
