package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):]*)\)`)
	code        = regexp.MustCompile("`[^`\n]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
)

// anchors are spelt as GitHub spells them.
func anchors(page []byte) (all []string) {
	for _, m := range heading.FindAllSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(m[1])), ""), " ", "-"))
	}
	return all
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob("../../*.md")
	docs, _ := filepath.Glob("../../docs/*.md")
	linked := map[string]bool{}
	for _, from := range slices.Concat(top, docs) {
		page, err := os.ReadFile(from)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range link.FindAllSubmatch(code.ReplaceAll(page, nil), -1) {
			name, anchor, _ := strings.Cut(string(m[1]), "#")
			to := from
			if name != "" {
				to = filepath.Join(filepath.Dir(from), name)
			}
			linked[to] = linked[to] || filepath.Base(from) == "README.md"
			target, _ := os.ReadFile(to)
			anchorMissing := anchor != "" && !slices.Contains(anchors(target), anchor)
			if _, err := os.Stat(to); err != nil || anchorMissing {
				t.Errorf("%s links to %s, which does not exist", from, m[1])
			}
		}
	}
	if unlinked := slices.DeleteFunc(slices.Clone(docs), func(page string) bool { return linked[page] }); len(docs) == 0 || len(unlinked) > 0 {
		t.Errorf("of %d pages, the README does not link %v", len(docs), unlinked)
	}
}
