package pages_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const index = "docs/README.md"

var (
	checkout = os.DirFS("../..")

	link        = regexp.MustCompile(`\]\(([^):]*)\)`)
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	top, err := fs.Glob(checkout, "*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range slices.Concat(top, manual(t)) {
		for _, to := range links(t, page) {
			if _, err := fs.Stat(checkout, to.file); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, to.file)
			} else if to.anchor != "" && !slices.Contains(anchors(t, to.file), to.anchor) {
				t.Errorf("%s links to %s#%s, which has no such heading", page, to.file, to.anchor)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	listed := map[string]bool{index: true}
	for _, to := range links(t, index) {
		listed[to.file] = true
	}
	for _, page := range manual(t) {
		if !listed[page] {
			t.Errorf("%s does not link to %s", index, page)
		}
	}
}

// manual returns the pages under docs.
func manual(t *testing.T) (pages []string) {
	t.Helper()
	err := fs.WalkDir(checkout, "docs", func(file string, _ fs.DirEntry, err error) error {
		if path.Ext(file) == ".md" {
			pages = append(pages, file)
		}
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("cannot find the pages: %v", err)
	}
	return pages
}

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	content, err := fs.ReadFile(checkout, page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(content), "")
}

type destination struct{ file, anchor string }

// links returns a page's links within the checkout.
func links(t *testing.T, page string) (all []destination) {
	t.Helper()
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
		name, anchor, _ := strings.Cut(match[1], "#")
		file := page
		if name != "" {
			file = path.Join(path.Dir(page), name)
		}
		all = append(all, destination{file, anchor})
	}
	return all
}

// anchors are spelt as GitHub spells them.
func anchors(t *testing.T, page string) (all []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		words := notInAnchor.ReplaceAllString(strings.ToLower(match[1]), "")
		all = append(all, strings.ReplaceAll(words, " ", "-"))
	}
	return all
}
