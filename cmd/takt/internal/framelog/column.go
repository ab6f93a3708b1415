package framelog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// findColumn is findLayout for a table whose frame time the user has named, or numbered from 1.
func findColumn(in *lines, wanted string) (l layout, atData bool, err error) {
	number, err := strconv.Atoi(wanted)
	byNumber := err == nil
	if byNumber && number < 1 {
		return l, false, fileError(in.name, fmt.Errorf("--column is %d: want a name, or a number from 1", number))
	}
	key := strings.Join(words([]byte(wanted)), "")
	var above, widest columns
	for count := 0; count < maxPreambleLines && in.next(); count++ {
		if isComment(in.text) {
			continue
		}
		names, separator := splitHeader(in.text)
		named := names.findText(wanted, key)
		switch {
		case byNumber && number <= len(names) && isNumber([]byte(names[number-1].text)):
			if len(above) < len(names) { // it has no header
				above = make(columns, len(names))
			}
			return above.layoutWith(number-1, separator), true, nil
		case !byNumber && named >= 0 && names[named+1:].findText(names[named].text, "") >= 0:
			return l, false, in.fail(errors.New("two columns have that name: give --column a number"))
		case !byNumber && named >= 0:
			return names.layoutWith(named, separator), false, nil
		}
		above = names
		if len(names) > len(widest) {
			widest = names
		}
	}
	if in.err != nil || widest == nil {
		return l, false, new(preamble).explain(in)
	}
	var texts []string
	for _, name := range widest[:min(len(widest), 20)] {
		texts = append(texts, excerpt([]byte(name.text)))
	}
	return l, false, fileError(in.name, fmt.Errorf("no column %q with numbers in it: the table has %s", wanted, strings.Join(texts, ", ")))
}

// findText prefers a name as it was typed to one that has only the same letters and digits.
func (c columns) findText(text, key string) int {
	i := slices.IndexFunc(c, func(name column) bool { return name.text == text })
	if i < 0 && key != "" {
		return c.find(key)
	}
	return i
}

func (c columns) layoutWith(frameTime int, separator byte) layout {
	l := c.layout(separator)
	if l.frameTime == frameTime {
		return l
	}
	// The log's clock and its samples say nothing of another column.
	l.frameTime, l.addedTime, l.clock, l.chosen = frameTime, -1, -1, true
	if l.format == MangoHud {
		l.format = List
	}
	name := words([]byte(c[frameTime].text))
	m, named := meaningOf(name)
	if !named {
		m = meaning{kind: eitherKind}
	}
	if !named && len(name) > 1 {
		m.unit = unitOf(name[len(name)-1])
	}
	l.meaning = m
	return l
}
