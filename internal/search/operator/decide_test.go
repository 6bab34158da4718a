package operator

import (
	"testing"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

func TestDecide(t *testing.T) {
	r := request(t, eckSpec, "")
	const (
		oldVersion = "spec: {version: 8.16.0}"
		noLabel    = "metadata: {labels: null}"
	)
	observeOnly := func(d *Desired) {
		d.MayCreate = false
		d.MayUpdate = false
	}
	for name, tc := range map[string]struct {
		edit    func(*Desired)
		have    Observed
		action  Action
		differs bool
		blocked string
	}{
		"Absent":             {action: ActionCreate, differs: true},
		"AbsentObserveOnly":  {edit: observeOnly, action: ActionNone},
		"InvalidName":        {edit: func(d *Desired) { d.Name = "Logs" }, action: ActionNone, blocked: "needs a name"},
		"Uninstalled":        {have: Observed{Uninstalled: errors.New("no CRD")}, action: ActionNone, differs: true, blocked: "no CRD"},
		"UpToDate":           {have: Observed{Object: live(t, r, "")}, action: ActionNone},
		"Drift":              {have: Observed{Object: live(t, r, oldVersion)}, action: ActionUpdate, differs: true},
		"DriftObserveOnly":   {edit: observeOnly, have: Observed{Object: live(t, r, oldVersion)}, action: ActionNone, differs: true},
		"NoLabel":            {have: Observed{Object: live(t, r, noLabel)}, action: ActionUpdate, differs: true},
		"NoLabelObserveOnly": {edit: observeOnly, have: Observed{Object: live(t, r, noLabel)}, action: ActionNone},
		"Downgrade":          {have: Observed{Object: live(t, r, "spec: {version: 9.0.0}")}, action: ActionNone, differs: true, blocked: "allowDowngrade"},
		"Renamed":            {edit: func(d *Desired) { d.Claim.Adopt = "other" }, have: Observed{Object: live(t, r, "")}, action: ActionNone, blocked: "cannot be renamed"},
		"BeingDeleted":       {have: Observed{Object: live(t, r, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}")}, action: ActionNone, blocked: "someone has deleted"},
	} {
		t.Run(name, func(t *testing.T) {
			want := Desired{Spec: r.Spec, Claim: owner.Claim{Mark: r.Mark}, Namespace: "team-a", Name: "logs", MayCreate: true, MayUpdate: true}
			if tc.edit != nil {
				tc.edit(&want)
			}
			d, err := Decide(want, tc.have)
			checkError(t, err, "")
			checkError(t, d.Blocked, tc.blocked)
			writes := d.Object != nil
			differs := len(d.Diff) > 0
			if d.Action != tc.action || writes != (tc.action != ActionNone) || differs != tc.differs {
				t.Errorf("got %s, with the diff %q and the object %v", d.Action, d.Diff, d.Object)
			}
		})
	}
}

func TestDecideRejectsAnotherOwnersObject(t *testing.T) {
	r := request(t, eckSpec, "")
	_, err := Decide(Desired{Spec: r.Spec, Claim: owner.Claim{Mark: "prod/team-a/other"}}, Observed{Object: live(t, r, "")})
	checkError(t, err, "was not created by this resource")
}
