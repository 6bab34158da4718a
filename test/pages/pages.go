// Package pages gives tests the commands that the manual prints.
package pages

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// fencedBlock captures a block's indentation, language and content.
	fencedBlock = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")
	headingLine = regexp.MustCompile(`(?m)^#+ `)
)

// A Step is a block of commands, with the output that the page shows for it.
type Step struct {
	// Line is where the block begins on its page.
	Line     int
	Commands string
	// Output is the next block, if that is marked as text and no heading comes first.
	Output string
}

// Steps returns all steps of a page, whose path starts at the checkout. The test must be in a folder of test.
func Steps(tb testing.TB, page string) []Step {
	tb.Helper()
	return parse(read(tb, page))
}

// Commands returns the blocks of commands in one section of a page in docs. The test must be in a folder of test.
func Commands(tb testing.TB, page, heading string) []string {
	tb.Helper()
	_, section, _ := strings.Cut(read(tb, filepath.Join("docs", page)), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var blocks []string
	for _, step := range parse(section) {
		blocks = append(blocks, step.Commands)
	}
	if len(blocks) == 0 {
		tb.Fatalf("docs/%s has no commands under %q", page, heading)
	}
	return blocks
}

func read(tb testing.TB, page string) string {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", page)) //nolint:gosec // The test names the page.
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

func parse(markdown string) []Step {
	var steps []Step
	previousLanguage, previousEnd := "", 0
	for _, at := range fencedBlock.FindAllStringSubmatchIndex(markdown, -1) {
		indentation, language := markdown[at[2]:at[3]], markdown[at[4]:at[5]]
		content := dedent(markdown[at[6]:at[7]], indentation)
		followsCommands := previousLanguage == "sh" && !headingLine.MatchString(markdown[previousEnd:at[0]])
		switch {
		case language == "sh":
			steps = append(steps, Step{Line: strings.Count(markdown[:at[0]], "\n") + 1, Commands: content})
		case language == "text" && followsCommands:
			steps[len(steps)-1].Output = content
		}
		previousLanguage, previousEnd = language, at[1]
	}
	return steps
}

// dedent removes the indentation that a block has inside a list, as a renderer does.
func dedent(block, indentation string) string {
	var result strings.Builder
	for line := range strings.Lines(block) {
		result.WriteString(strings.TrimPrefix(line, indentation))
	}
	return result.String()
}
