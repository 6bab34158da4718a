package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
)

//go:embed chart.svg.tmpl
var chartTemplate string

// The plot's size; the template places it.
const plotWidth, plotHeight = 640, 260

type chart struct {
	Size          int
	Width, Height int
	Times, Counts []tick
	Curves        []curve
}

type tick struct {
	At    float64
	Label string
}

type curve struct {
	Label, Points, Colour, Dashes string
	// Row is the curve's height in the legend.
	Row int
}

// draw charts Ready over time for the provider and for the baseline, as far as they ran.
func (b *bench) draw() error {
	c := chart{Size: b.Size, Width: plotWidth, Height: plotHeight}
	var (
		runs    []*run
		longest float64
	)
	for i, w := range workloads() {
		for _, name := range []string{w.String(), w.String() + ", " + baseline} {
			if r := b.find(name); r != nil {
				runs, longest = append(runs, r), max(longest, r.took().Seconds())
				c.Curves = append(c.Curves, curve{
					Label:  fmt.Sprintf("%s: %.0f s", r.name, r.took().Seconds()),
					Colour: [...]string{"#0072b2", "#d55e00"}[i],
					Dashes: map[string]string{ours: "none", baseline: "6 4"}[r.program],
					Row:    20 * len(c.Curves),
				})
			}
		}
	}
	if len(runs) == 0 {
		return nil
	}

	step := 10 * math.Ceil(longest/80)
	span := step * math.Ceil(longest/step)
	for t := 0.0; t <= span; t += step {
		c.Times = append(c.Times, tick{plotWidth * t / span, fmt.Sprint(t)})
	}
	for quarter := range 5 {
		c.Counts = append(c.Counts, tick{plotHeight * float64(4-quarter) / 4, fmt.Sprint(b.Size * quarter / 4)})
	}
	for i, r := range runs {
		c.Curves[i].Points = points(r, span)
	}

	var svg bytes.Buffer
	if err := template.Must(template.New("").Parse(chartTemplate)).Execute(&svg, c); err != nil {
		return errors.Wrap(err, "cannot draw the chart")
	}
	if err := os.MkdirAll(filepath.Dir(b.Chart), 0o750); err != nil {
		return err
	}
	log.Println("Drawing", b.Chart)
	return os.WriteFile(b.Chart, svg.Bytes(), 0o600)
}

// points returns a curve's points, one for each hundredth of the resources.
func points(r *run, span float64) string {
	all := []string{fmt.Sprint("0,", plotHeight)}
	for percent := range 101 {
		i := (len(r.ready) - 1) * percent / 100
		all = append(all, fmt.Sprintf("%.1f,%.1f", plotWidth*r.ready[i].Seconds()/span, plotHeight*(1-r.each(float64(i+1)))))
	}
	return strings.Join(all, " ")
}
