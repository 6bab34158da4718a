package validate

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// maxMarkdownRows keeps a comment below GitHub's limit of 65,536 characters, with messages of the usual length.
const maxMarkdownRows = 100

// markdownSyntax matches what would format text, end a cell, or mention someone.
var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$@#!]")

// Write prints the findings about a number of resources.
func Write(w io.Writer, format output.Format, findings []Finding, resources int) error {
	var out strings.Builder
	switch format {
	case output.JSON:
		return output.WriteJSON(w, findings)
	case output.Markdown:
		writeMarkdown(&out, findings, resources)
	default:
		for _, f := range findings {
			out.WriteString(describeFinding(w, f))
		}
		fmt.Fprintln(&out, summary(findings, resources))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// describeFinding begins with file:line, which editors and terminals make a link.
func describeFinding(terminal io.Writer, f Finding) string {
	severity := output.Paint(terminal, color.FgYellow, "warning")
	if f.Severity == Error {
		severity = output.Paint(terminal, color.FgRed, "error")
	}
	heading := strings.TrimSpace(fmt.Sprintf("%s: %s: %s", f.place(), severity, f.resource()))
	detail := f.Message
	if f.Field != "" {
		detail = f.Field + ": " + f.Message
	}
	return fmt.Sprintf("%s\n    %s\n\n", heading, detail)
}

func writeMarkdown(out *strings.Builder, findings []Finding, resources int) {
	fmt.Fprintf(out, "**appstack validate:** %s\n", summary(findings, resources))
	if len(findings) == 0 {
		return
	}
	// Errors come first, so that warnings cannot push them out of the table.
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	out.WriteString("\n| Severity | Place | Resource | Field | Message |\n|---|---|---|---|---|\n")
	for _, f := range findings[:min(len(findings), maxMarkdownRows)] {
		for _, cell := range []string{string(f.Severity), f.place(), f.resource(), f.Field, f.Message} {
			fmt.Fprintf(out, "| %s ", markdownSyntax.ReplaceAllString(cell, `\$0`))
		}
		out.WriteString("|\n")
	}
	if more := len(findings) - maxMarkdownRows; more > 0 {
		fmt.Fprintf(out, "\nAnd %d more; run `appstack validate` to see them all.\n", more)
	}
}

func (f Finding) place() string {
	if f.Line == 0 {
		return output.Line(f.File)
	}
	return fmt.Sprintf("%s:%d", output.Line(f.File), f.Line)
}

func (f Finding) resource() string {
	if f.Namespace == "" || f.Name == "" {
		return output.Line(f.Kind + " " + f.Name)
	}
	return output.Line(f.Kind + " " + f.Namespace + "/" + f.Name)
}

func summary(findings []Finding, resources int) string {
	if len(findings) == 0 && resources == 0 {
		return "The files have none of the provider's resources."
	}
	counts := map[Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	return fmt.Sprintf("%s checked: %s, %s.", output.Count(resources, "resource"), output.Count(counts[Error], "error"), output.Count(counts[Warning], "warning"))
}
