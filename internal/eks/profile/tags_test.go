package profile

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type tags = map[string]string

const mark = "prod/team-a/apps"

// Profiles carry these tags, so their format may never change.
func TestStoredTags(t *testing.T) {
	want := tags{"team": "a", "env": "", "appstack.crossplane.io/owner": mark, "appstack.crossplane.io/tag-keys": "t3NJvyosi0"}
	if diff := cmp.Diff(want, AllTags(tags{"team": "a", "env": ""}, mark)); diff != "" {
		t.Errorf("tags (-want +got):\n%s", diff)
	}
}

func TestPlanTags(t *testing.T) {
	type result struct {
		Remove []string
		Set    tags
		Drift  string
	}
	created := AllTags(tags{"team": "a"}, mark)
	with := func(key, value string) tags {
		changed := maps.Clone(created)
		changed[key] = value
		return changed
	}
	cases := map[string]struct {
		reason     string
		want, have tags
		result     result
	}{
		"Same":    {"Nothing differs.", tags{"team": "a"}, created, result{}},
		"Foreign": {"Tags that others set are kept.", tags{"team": "a"}, with("aws:cloudformation:stack-name", "s"), result{}},
		"Changed": {"A value is overwritten, not removed first.", tags{"team": "a"}, with("team", "b"), result{Set: tags{"team": "a"}, Drift: `tags[team]: want "a", have "b"`}},
		"LastOne": {"The record is removed with the last tag.", nil, with("foreign", "x"), result{Remove: []string{RecordTag, "team"}, Drift: `tags[team]: want none, have "a"`}},
		"Adopted": {"A missing mark is not drift in the user's tags.", nil, tags{"team": "a"}, result{Set: tags{OwnerTag: mark}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			plan := PlanTags(tc.want, mark, tc.have)
			if diff := cmp.Diff(tc.result, result{plan.Remove, plan.Set, plan.Drift.String()}); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}
