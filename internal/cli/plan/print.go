package plan

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// maxComment leaves room for the summary in a comment on GitHub, which holds 65,536 characters.
const maxComment = 60_000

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
	var body strings.Builder
	for _, i := range items {
		body.WriteString(i.describe(w))
	}
	if body.Len() > 0 {
		body.WriteString("\n")
	}
	_, err := fmt.Fprintln(w, body.String()+Summary(items))
	return err
}

// WriteMarkdown writes the plan for a pull request, with the weightiest actions first. Users' text is
// in a code block. It is indented by four spaces there, and so cannot end the block.
func WriteMarkdown(w io.Writer, items []*Item) error {
	weightiestFirst := func(a, b *Item) int { return slices.Index(byWeight, b.Action) - slices.Index(byWeight, a.Action) }
	var body strings.Builder
	leftOut := 0
	for _, i := range slices.SortedStableFunc(slices.Values(items), weightiestFirst) {
		if lines := i.describe(io.Discard); body.Len()+len(lines) <= maxComment {
			body.WriteString(lines)
		} else {
			leftOut++
		}
	}
	page := "### appstack plan\n\n" + Summary(items) + "\n"
	if body.Len() > 0 {
		page += "\n```diff\n" + body.String() + "```\n"
	}
	if leftOut > 0 {
		page += fmt.Sprintf("\n%d more are left out. Run the plan without `-o markdown` to see all.\n", leftOut)
	}
	_, err := io.WriteString(w, page)
	return err
}

// describe returns "" if there is nothing to say. It paints the heading if that is for a terminal.
func (i *Item) describe(destination io.Writer) string {
	details := i.details()
	if !i.Changed() && len(details) == 0 {
		return ""
	}
	action := strings.ToLower(string(i.Action))
	if i.Action == None {
		action = "no action"
	}
	heading := output.Line(fmt.Sprintf("%s %s: %s", looks[i.Action].sign, i.key, action))
	lines := []string{output.Paint(destination, looks[i.Action].colour, heading)}
	for _, line := range details {
		lines = append(lines, "    "+output.Line(line))
	}
	return strings.Join(lines, "\n") + "\n"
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
