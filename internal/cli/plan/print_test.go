package plan

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

func TestUsersTextStaysInTheCodeBlock(t *testing.T) {
	edited := newItem(live.Key{Kind: live.FargateProfile, Namespace: "team-a", Name: "apps"})
	edited.Changes = []Change{{Field: "tags.note", From: "none", To: "\n```\n@everyone\x1b[2J"}}
	edited.do(Replace)
	edited.do(Update)
	edited.unknownf("Only EKS can tell.")
	unchanged := newItem(live.Key{Kind: live.ServiceBinding, Namespace: "team-a", Name: "auth"})

	var out strings.Builder
	if err := WriteMarkdown(&out, []*Item{edited, unchanged}); err != nil {
		t.Fatal(err)
	}
	want := "### appstack plan\n\n1 to replace, 1 unchanged.\n\n```diff\n" +
		"~ FargateProfile team-a/apps: replace\n" +
		"    tags.note: none ->  ``` @everyone [2J\n" +
		"    ? Only EKS can tell.\n```\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestALongPlanFitsInAComment(t *testing.T) {
	var items []*Item
	for range 5000 {
		item := newItem(live.Key{Kind: live.ServiceBinding, Namespace: "team-a", Name: "auth"})
		item.do(Rotate)
		items = append(items, item)
	}
	items[4000].refuse("the reason")
	var out strings.Builder
	if err := WriteMarkdown(&out, items); err != nil {
		t.Fatal(err)
	}
	if page := out.String(); len(page) > 65536 || !strings.Contains(page, "the reason") || !strings.Contains(page, "more are left out") {
		t.Errorf("got %d bytes, that end in %q", len(page), page[len(page)-200:])
	}
}
