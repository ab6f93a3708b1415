package framelog

import "bytes"

// ending judges a last line that has no line end. An editor leaves such a line
// whole, but a crash may cut it, so the line's cells and decimals are compared with the earlier rows'.
type ending struct {
	rows                     int
	fewestCells              int
	minDecimals, maxDecimals int // of the frame time
}

type wholeness int

const (
	whole wholeness = iota
	perhapsCut
	cut
)

func (e *ending) learn(r *row, frameTimeColumn int) {
	cells, d := r.len(), 0
	if cells-1 == frameTimeColumn {
		d = decimals(r.cell(frameTimeColumn))
	}
	e.rows++
	if e.rows == 1 {
		e.fewestCells, e.minDecimals, e.maxDecimals = cells, d, d
	}
	e.fewestCells = min(e.fewestCells, cells)
	e.minDecimals, e.maxDecimals = min(e.minDecimals, d), max(e.maxDecimals, d)
}

func (e *ending) judge(r *row, frameTimeColumn int) wholeness {
	// So many rows with the same decimals come from a program, not from a person.
	const rowsThatShowAHabit = 8

	if r.len() < e.fewestCells {
		return cut
	}
	switch last := r.cell(r.len() - 1); {
	case bytes.HasSuffix(last, []byte("\uFFFD")): // Half a UTF-16 character.
		return cut
	case r.len()-1 != frameTimeColumn:
		return whole
	case len(last) == 0, string(last) == "N":
		return cut
	case decimals(last) >= e.minDecimals, !isNumber(last), last[0] == '-':
		return whole // Whatever is wrong with it is an error, as on any line.
	case e.rows >= rowsThatShowAHabit && e.minDecimals == e.maxDecimals:
		return cut
	}
	return perhapsCut
}

func decimals(number []byte) int {
	if mark := max(bytes.IndexByte(number, '.'), bytes.IndexByte(number, ',')); mark >= 0 {
		return len(number) - 1 - mark
	}
	return 0
}
