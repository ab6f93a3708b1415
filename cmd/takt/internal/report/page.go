package report

import (
	_ "embed" // for the template
	"fmt"
	"html/template"
	"io"
)

//go:embed page.html
var pageTemplate string

// page is what page.html shows.
type page struct {
	Streams     []pageStream
	Figures     [][]string
	Definitions []string
	Percentiles template.HTML
	Logarithmic bool
	Others      []pageOthers
	Checks      []check
	Warnings    []string
}

type pageStream struct {
	File, Name string
	Colour     string
	Plot       template.HTML
	Worst      []worstFrame
}

type pageOthers struct {
	File string
	Grid [][]string
}

func (r *result) writePage(w io.Writer) error {
	longest := r.longest()
	axis, names := axisFor(longest), fileNames(longest)
	p := page{Figures: sideBySide(longest), Definitions: definitions(longest), Checks: digest(r.checks), Logarithmic: axis.logarithmic, Warnings: r.warnings}
	var err error
	if p.Percentiles, err = percentilePlot(longest, axis); err != nil {
		return err
	}
	for i, s := range longest {
		c := seriesColour(i)
		plot, err := frameTimePlot(s, c, axis)
		if err != nil {
			return err
		}
		p.Streams = append(p.Streams, pageStream{names[i], s.name(), fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B), plot, s.Worst})
		if others := r.files[i][1:]; len(others) > 0 {
			p.Others = append(p.Others, pageOthers{names[i], brief(others)})
		}
	}
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}
