// Package output prints the commands' results, for people and for programs.
package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/fatih/color"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

// A Format is the value of -o.
type Format string

// The formats. Each command offers some of them.
const (
	Table    Format = "table"
	JSON     Format = "json"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	YAML     Format = "yaml"
)

// WriteJSON writes {"items": [...]}.
func WriteJSON[T any](w io.Writer, items []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(map[string][]T{"items": OrEmpty(items)})
}

// OrEmpty makes a nil slice an empty list in JSON, so that programs can loop over it.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// WriteTable writes aligned columns. The first row is the header, and an empty cell becomes a dash.
func WriteTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(Line(cell), "-")
		}
		if _, err := fmt.Fprintln(table, strings.Join(cells, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// Line returns users' text on one line, without the control characters that a terminal would obey.
func Line(s string) string { return text.Shorten(s, math.MaxInt) }

// Paint returns s in a colour if w is a terminal, unless NO_COLOR or TERM asks for none.
func Paint(w io.Writer, attribute color.Attribute, s string) string {
	// The library looks at standard output itself.
	if w != os.Stdout {
		return s
	}
	return color.New(attribute).Sprint(s)
}

// Count returns a number and a regular noun, such as "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
