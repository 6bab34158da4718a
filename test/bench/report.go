package main

import (
	"fmt"
	"io"
	"log"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// A result is one figure. Its target may be empty.
type result struct{ measure, figure, target, outcome string }

func (b *bench) add(r *run) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs = append(b.runs, r)
	log.Printf("%s: Ready in %.1f s", r.name, r.took().Seconds())
}

// find returns nil if no run has the name.
func (b *bench) find(name string) *run {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.runs, func(r *run) bool { return r.name == name }); i >= 0 {
		return b.runs[i]
	}
	return nil
}

func (b *bench) withoutTarget(measure string, value float64, unit string) {
	b.record(result{measure: measure, figure: figure(value, unit)})
}

func (b *bench) atMost(measure string, value, limit float64, unit string) {
	b.record(result{measure, figure(value, unit), "at most " + figure(limit, unit), outcome(value <= limit)})
}

func (b *bench) atLeast(measure string, value, limit float64, unit string) {
	b.record(result{measure, figure(value, unit), "at least " + figure(limit, unit), outcome(value >= limit)})
}

func (b *bench) record(r result) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.results = append(b.results, r)
	log.Printf("%s: %s %s", r.measure, r.figure, r.outcome)
}

func outcome(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// figure rounds to three digits, or to a whole number if that has more.
func figure(value float64, unit string) string {
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if value >= 100 {
		text = strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strings.TrimSpace(text + " " + unit)
}

// print writes Markdown tables that also line up in a terminal.
func (b *bench) print(out io.Writer) {
	speed := [][]string{{"Run", "To Ready", "API writes each", "External calls each", "API writes a minute at rest", "Calls a minute at rest", "Peak memory"}}
	cpu := [][]string{{"Run", "Cores busy", "Provider", "API server", "etcd", "Simulators and benchmark", "Provider's cores at rest"}}
	requests := [][]string{{"Run", "API writes each", "API reads each"}}
	for _, r := range b.runs {
		atRest := func(total float64, per time.Duration) string {
			if r.restFor == 0 {
				return ""
			}
			return figure(total*per.Seconds()/r.restFor.Seconds(), "")
		}
		speed = append(speed, []string{
			r.name, figure(r.took().Seconds(), "s"), figure(r.each(sum(r.busy.writes)), ""), figure(r.each(float64(r.busy.calls)), ""),
			atRest(sum(r.rest.writes), time.Minute), atRest(float64(r.rest.calls), time.Minute), figure(r.peak, "MiB"),
		})

		row, total := []string{r.name}, sum(r.busy.cpu)
		row = append(row, figure(total/r.took().Seconds(), ""))
		for _, program := range []string{r.program, apiServer, etcd, ourselves} {
			row = append(row, fmt.Sprintf("%.1f s, %.0f%%", r.busy.cpu[program], 100*r.busy.cpu[program]/total))
		}
		cpu = append(cpu, append(row, atRest(r.rest.cpu[r.program], time.Second)))
		requests = append(requests, []string{r.name, r.listEach(r.busy.writes), r.listEach(r.busy.reads)})
	}
	targets := [][]string{{"Measure", "Result", "Target", ""}}
	for _, r := range b.results {
		targets = append(targets, []string{r.measure, r.figure, r.target, r.outcome})
	}
	for _, rows := range [][][]string{speed, cpu, requests, targets} {
		table(out, rows)
	}
}

// listEach lists the requests for each resource, but for rare ones.
func (r *run) listEach(requests map[string]float64) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(requests)) {
		if each := r.each(requests[kind]); each >= 0.01 {
			parts = append(parts, fmt.Sprintf("%.2f %s", each, kind))
		}
	}
	return strings.Join(parts, ", ")
}

func table(out io.Writer, rows [][]string) {
	if len(rows) == 1 {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	_, _ = fmt.Fprintln(w)
	for _, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		_, _ = fmt.Fprintf(w, "| %s\t|\n", strings.Join(row, "\t| "))
	}
	_ = w.Flush()
}
