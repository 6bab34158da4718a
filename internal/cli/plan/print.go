package plan

import (
	"fmt"
	"io"
	"strings"

	"github.com/fatih/color"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// looks has, for each action, the sign and the colour of its line, and its words in the summary.
var looks = map[Action]struct {
	sign    string
	colour  color.Attribute
	summary string
}{
	Create:  {"+", color.FgGreen, "to create"},
	Adopt:   {"+", color.FgGreen, "to adopt"},
	Update:  {"~", color.FgYellow, "to update"},
	Replace: {"~", color.FgRed, "to replace"},
	Rotate:  {"~", color.FgYellow, "to rotate"},
	Delete:  {"-", color.FgRed, "to delete"},
	Refused: {"!", color.FgRed, "refused"},
	None:    {"=", color.Reset, "with no action"},
}

// Summary counts the items by their action.
func Summary(items []*Item) string {
	counts, unchanged := map[Action]int{}, 0
	for _, i := range items {
		if i.Changed() {
			counts[i.Action]++
		} else {
			unchanged++
		}
	}
	var parts []string
	for _, action := range []Action{Create, Adopt, Update, Replace, Rotate, Delete, Refused, None} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprint(counts[action], " ", looks[action].summary))
		}
	}
	if unchanged > 0 || len(parts) == 0 {
		parts = append(parts, fmt.Sprint(unchanged, " unchanged"))
	}
	return strings.Join(parts, ", ") + "."
}

// WriteText writes the plan for a terminal.
func WriteText(w io.Writer, items []*Item) error {
	body := describeAll(w, items)
	if body != "" {
		body += "\n"
	}
	_, err := fmt.Fprintln(w, body+Summary(items))
	return err
}

// WriteMarkdown writes the plan for a pull request. Users' text is in a code block, where it is not markup.
func WriteMarkdown(w io.Writer, items []*Item) error {
	page := "### appstack plan\n\n" + Summary(items) + "\n"
	// No line of the body begins with a backtick after fewer than four spaces, so none can end the block.
	if body := describeAll(io.Discard, items); body != "" {
		page += "\n```diff\n" + body + "```\n"
	}
	_, err := io.WriteString(w, page)
	return err
}

// describeAll paints the headings if they are for a terminal.
func describeAll(destination io.Writer, items []*Item) string {
	var b strings.Builder
	for _, i := range items {
		details := i.details()
		if !i.Changed() && len(details) == 0 {
			continue
		}
		action := strings.ToLower(string(i.Action))
		if i.Action == None {
			action = "no action"
		}
		heading := output.Line(fmt.Sprintf("%s %s: %s", looks[i.Action].sign, i.key, action))
		b.WriteString(output.Paint(destination, looks[i.Action].colour, heading) + "\n")
		for _, line := range details {
			b.WriteString("    " + output.Line(line) + "\n")
		}
	}
	return b.String()
}

func (i *Item) details() []string {
	var lines []string
	for _, c := range i.Changes {
		lines = append(lines, c.String())
	}
	lines = append(lines, i.Effects...)
	for _, warning := range i.Warnings {
		lines = append(lines, "Warning: "+warning)
	}
	for _, unknown := range i.Unknown {
		lines = append(lines, "? "+unknown)
	}
	return lines
}
