package profile

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// A step is a Plan in short. Profile is the name of the profile that the action applies to.
type step struct {
	Action           Action
	Profile, Current string
	// Blocked is a part of the message.
	Blocked string
}

func checkStep(t *testing.T, reason string, want step, plan Plan) {
	t.Helper()
	got := step{Action: plan.Action}
	if plan.Current != nil {
		got.Current = plan.Current.Name
	}
	switch plan.Action {
	case Create:
		got.Profile = plan.NewName
	case Delete:
		got.Profile = plan.Obsolete.Name
	default:
	}
	if plan.Blocked != nil {
		got.Blocked = plan.Blocked.Error()
	}
	if want.Blocked != "" && strings.Contains(got.Blocked, want.Blocked) {
		got.Blocked = want.Blocked
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", reason, diff)
	}
}

func TestDecide(t *testing.T) {
	settings := func(namespace string) Settings {
		return Settings{Role: "role", Selectors: []Selector{{Namespace: namespace}}}
	}
	desired := Desired{Name: "apps", Named: true, Settings: settings("new"), Claim: owner.Claim{Mark: mark}, CanCreate: true, CanUpdate: true, Replace: true}
	next := desired.SuccessorName()
	const abandoned = "apps-00000000"
	named := func(name, namespace string) func(string) *Profile {
		return func(status string) *Profile {
			return &Profile{Name: name, Status: status, Settings: settings(namespace), Tags: AllTags(nil, mark)}
		}
	}
	old := named("apps", "old")
	successor := named(next, "new")
	earlierTry := named(abandoned, "other")

	noReplace := func(d *Desired) { d.Replace = false }
	newTag := func(d *Desired) { d.Tags = tags{"team": "a"} }
	taken := errors.New("the name is taken")

	cases := map[string]struct {
		reason   string
		edit     func(*Desired)
		owned    []*Profile
		conflict error
		want     step
	}{
		"Absent": {
			reason: "The first profile has the plain name.",
			want:   step{Action: Create, Profile: "apps"},
		},
		"AbsentWithExternalName": {
			reason: "The user's external name is used as it is.",
			edit:   func(d *Desired) { d.Claim.Adopt = abandoned },
			want:   step{Action: Create, Profile: abandoned},
		},
		"AbsentWithoutCreate": {
			reason: "The policies forbid a create.",
			edit:   func(d *Desired) { d.CanCreate = false },
		},
		"AbsentWithoutRole": {
			reason: "EKS needs a role.",
			edit:   func(d *Desired) { d.Role = "" },
			want:   step{Action: Wait, Blocked: "podExecutionRoleArn waits"},
		},
		"NameTaken": {
			reason:   "Another owner has the name.",
			conflict: taken,
			want:     step{Action: Wait, Blocked: "taken"},
		},
		"UpToDate": {
			reason: "A profile that matches needs nothing.",
			owned:  []*Profile{successor(Active)},
			want:   step{Current: next},
		},
		"Creating": {
			reason: "A profile that matches is up to date while EKS creates it.",
			owned:  []*Profile{successor(Creating)},
			want:   step{Current: next},
		},
		"TagsFirst": {
			reason: "Tags are updated before a replacement.",
			edit:   newTag, owned: []*Profile{old(Active), successor(Creating)},
			want: step{Action: Tag, Current: "apps"},
		},
		"TagsWhileCreating": {
			reason: "A profile in transition is not tagged.",
			edit:   newTag, owned: []*Profile{successor(Creating)},
			want: step{Action: Wait, Current: next, Blocked: "EKS to create"},
		},
		"WithoutUpdate": {
			reason: "The policies forbid every step of a replacement.",
			edit:   func(d *Desired) { d.CanUpdate = false }, owned: []*Profile{old(Active)},
			want: step{Current: "apps"},
		},
		"Rejected": {
			reason: "Nothing is replaced unless the spec allows it.",
			edit:   noReplace, owned: []*Profile{old(Active)},
			want: step{Action: Wait, Current: "apps", Blocked: "cannot change a profile in place"},
		},
		"RejectedMidway": {
			reason: "Nothing is deleted unless the spec allows it.",
			edit:   noReplace, owned: []*Profile{old(Active), successor(Active)},
			want: step{Action: Wait, Current: next, Blocked: "cannot change a profile in place"},
		},
		"Begins": {
			reason: "The successor is created first.",
			owned:  []*Profile{old(Active)},
			want:   step{Action: Create, Profile: next, Current: "apps"},
		},
		"SuccessorNameTaken": {
			reason: "Another owner has the successor's name.",
			owned:  []*Profile{old(Active)}, conflict: taken,
			want: step{Action: Wait, Current: "apps", Blocked: "taken"},
		},
		"SuccessorCreating": {
			reason: "The old profile runs the pods meanwhile.",
			owned:  []*Profile{old(Active), successor(Creating)},
			want:   step{Action: Wait, Current: "apps", Blocked: `create profile "` + next},
		},
		"SuccessorActive": {
			reason: "Only now is the old profile deleted.",
			owned:  []*Profile{old(Active), successor(Active)},
			want:   step{Action: Delete, Profile: "apps", Current: next},
		},
		"SuccessorFailed": {
			reason: "The old profile stays after a failure.",
			owned:  []*Profile{old(Active), successor(CreateFailed)},
			want:   step{Action: Wait, Current: "apps", Blocked: "is CREATE_FAILED"},
		},
		"SuccessorUnknown": {
			reason: "A status that EKS adds is not ACTIVE.",
			owned:  []*Profile{old(Active), successor("PAUSED")},
			want:   step{Action: Wait, Current: "apps", Blocked: "is PAUSED"},
		},
		"NoneActive": {
			reason: "The old profile may still run pods.",
			owned:  []*Profile{old("PAUSED"), successor("PAUSED")},
			want:   step{Action: Wait, Current: next, Blocked: "to be ACTIVE"},
		},
		"OldDeleting": {
			reason: "No second delete is sent.",
			owned:  []*Profile{old(Deleting), successor(Active)},
			want:   step{Action: Wait, Current: next, Blocked: `delete profile "apps"`},
		},
		"OldDeleteFailed": {
			reason: "A failed delete is tried again.",
			owned:  []*Profile{old(DeleteFailed), successor(Active)},
			want:   step{Action: Delete, Profile: "apps", Current: next},
		},
		"EarlierFailure": {
			reason: "A failed profile is deleted to free the quota.",
			owned:  []*Profile{old(Active), earlierTry(CreateFailed)},
			want:   step{Action: Delete, Profile: abandoned, Current: "apps"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			want := desired
			if tc.edit != nil {
				tc.edit(&want)
			}
			// EKS lists in no particular order.
			for range 2 {
				slices.Reverse(tc.owned)
				checkStep(t, tc.reason, tc.want, Decide(&want, Observed{Owned: tc.owned, NameConflict: tc.conflict}))
			}
		})
	}
}

func TestDecideDeletion(t *testing.T) {
	active := &Profile{Name: "a", Status: Active}
	cases := map[string]struct {
		reason string
		owned  []*Profile
		want   step
	}{
		"Gone":   {"Nothing is left.", nil, step{}},
		"Active": {"The profile is deleted.", []*Profile{active}, step{Action: Delete, Profile: "a", Current: "a"}},
		"InTransition": {
			"EKS makes one change at a time.", []*Profile{{Name: "b", Status: Creating}, active},
			step{Action: Wait, Current: "b", Blocked: `create profile "b"`},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { checkStep(t, tc.reason, tc.want, DecideDeletion(tc.owned)) })
	}
}
