package payload

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
)

const mark = "prod/team-a/db"

// Service Manager holds these, so they may never change.
func TestStoredFormats(t *testing.T) {
	want := sm.Labels{"team": {"a", "b"}, "appstack_labels": {"team"}, "appstack_owner": {mark}, "appstack_owner_id": {"prod"}, "appstack_parameters_1f": {"sent"}}
	if diff := cmp.Diff(want, WithParameters(Labels(btpv1alpha1.Labels{"team": {"b", "a", "b"}}, mark), "1f")); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	names := []string{DefaultName("team-a", "db"), BindingName("db", mark, 1), BindingName("db", mark, 2)}
	if diff := cmp.Diff([]string{"team-a-db-d4f03333", "db", "db-f9f9c14f"}, names); diff != "" {
		t.Errorf("names (-want +got):\n%s", diff)
	}
	if long := BindingName(strings.Repeat("é", 100), mark, 2); len(long) > 100 || !utf8.ValidString(long) {
		t.Errorf("a long name became %q", long)
	}
}

func TestPlanLabels(t *testing.T) {
	type changes = []sm.LabelChange
	cases := map[string]struct {
		want, have sm.Labels
		changes    changes
	}{
		"Reordered":    {sm.Labels{"a": {"1", "2"}}, sm.Labels{"a": {"2", "1"}}, nil},
		"Foreign":      {nil, sm.Labels{"a": {"1"}}, nil},
		"Dropped":      {nil, sm.Labels{"a": {"1"}, labelKeys: {"a"}}, changes{{Op: "remove", Key: "a"}, {Op: "remove", Key: labelKeys}}},
		"ChangedFirst": {sm.Labels{"a": {"2"}}, sm.Labels{"a": {"1"}}, changes{{Op: "add", Key: "a", Values: []string{"2"}}}},
		"ChangedThen":  {sm.Labels{"a": {"2"}}, sm.Labels{"a": {"1", "2"}}, changes{{Op: "remove", Key: "a", Values: []string{"1"}}}},
	}
	for name, tc := range cases {
		if diff := cmp.Diff(tc.changes, PlanLabels(tc.want, tc.have).Changes); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
