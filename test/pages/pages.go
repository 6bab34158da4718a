// Package pages gives tests the commands that the manual prints.
package pages

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var shellBlock = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```$")

// Commands returns the blocks of commands in one section of a page in docs. The test must be in a folder of test.
func Commands(tb testing.TB, page, heading string) []string {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", "docs", page)) //nolint:gosec // The test names the page.
	if err != nil {
		tb.Fatal(err)
	}
	_, section, _ := strings.Cut(string(content), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var blocks []string
	for _, match := range shellBlock.FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		tb.Fatalf("docs/%s has no commands under %q", page, heading)
	}
	return blocks
}
