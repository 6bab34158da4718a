package profile

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDecide(t *testing.T) {
	settings := func(namespace string) Settings {
		return Settings{Role: "role", Selectors: []Selector{{Namespace: namespace}}}
	}
	want := Desired{Name: "apps", Named: true, Settings: settings("new")}
	next := want.SuccessorName()
	const abandoned = "apps-00000000"
	old := func(status string) *Profile { return &Profile{Name: "apps", Status: status, Settings: settings("old")} }
	successor := func(status string) *Profile { return &Profile{Name: next, Status: status, Settings: settings("new")} }
	stray := func(status string) *Profile {
		return &Profile{Name: abandoned, Status: status, Settings: settings("other")}
	}

	type step struct {
		Current, Await, Create, Delete string
		Blocked                        bool
	}
	cases := map[string]struct {
		reason string
		reject bool
		owned  []*Profile
		want   step
	}{
		"Absent":            {"The first profile has the plain name.", false, nil, step{Create: "apps"}},
		"Done":              {"One that matches needs nothing.", false, []*Profile{successor(Active)}, step{Current: next}},
		"Rejected":          {"Nothing is replaced unasked.", true, []*Profile{old(Active)}, step{Current: "apps", Blocked: true}},
		"RejectedMidway":    {"Nothing is deleted unasked.", true, []*Profile{old(Active), successor(Active)}, step{Current: next, Blocked: true}},
		"Begins":            {"The successor comes first.", false, []*Profile{old(Active)}, step{Current: "apps", Create: next}},
		"SuccessorCreating": {"The old one serves meanwhile.", false, []*Profile{old(Active), successor(Creating)}, step{Current: "apps", Await: next}},
		"SuccessorActive":   {"Only now does the old one go.", false, []*Profile{old(Active), successor(Active)}, step{Current: next, Delete: "apps"}},
		"SuccessorFailed":   {"A failure never costs the old one.", false, []*Profile{old(Active), successor(CreateFailed)}, step{Current: "apps", Blocked: true}},
		"SuccessorUnknown":  {"A status that EKS adds is not ACTIVE.", false, []*Profile{old(Active), successor("PAUSED")}, step{Current: "apps", Blocked: true}},
		"OldDeleting":       {"No second delete is sent.", false, []*Profile{old(Deleting), successor(Active)}, step{Current: next, Await: "apps"}},
		"OldDeleteFailed":   {"A failed delete is tried again.", false, []*Profile{old(DeleteFailed), successor(Active)}, step{Current: next, Delete: "apps"}},
		"EarlierFailure":    {"A failed try frees its place in the quota.", false, []*Profile{old(Active), stray(CreateFailed)}, step{Current: "apps", Delete: abandoned}},
	}
	name := func(p *Profile) string {
		if p == nil {
			return ""
		}
		return p.Name
	}
	for title, tc := range cases {
		t.Run(title, func(t *testing.T) {
			want.Replace = !tc.reject
			// EKS lists in no particular order.
			for range 2 {
				slices.Reverse(tc.owned)
				plan := Decide(&want, tc.owned)
				if diff := cmp.Diff(tc.want, step{name(plan.Current), name(plan.Await), plan.Create, name(plan.Delete), plan.Blocked != nil}); diff != "" {
					t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
				}
			}
		})
	}
}
