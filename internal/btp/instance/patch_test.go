package instance

import (
	"encoding/json"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

var claim = owner.Claim{Mark: "prod/team-a/db", Trusted: true}

// A history is an instance with what its resource has stored.
type history struct {
	want     Desired
	object   *sm.Object
	resource btpv1alpha1.ServiceInstance
}

// newHistory returns an instance that matches its resource.
func newHistory() *history {
	h := &history{want: Desired{Resource: &btpv1alpha1.ServiceInstance{}, Claim: claim, Parameters: parameters(`{"a":1}`)}}
	h.want.Resource.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	h.spec().Name = "db"
	h.spec().ServicePlanName = "small"
	h.object = &sm.Object{ID: "id", Name: "db", PlanID: "small", Ready: true, Labels: h.want.Labels()}
	return h
}

func plan(id string) *sm.Plan {
	return &sm.Plan{ID: id, Name: id, Offering: &sm.Offering{Name: "postgres"}}
}

func parameters(document string) payload.Parameters {
	return payload.Parameters{JSON: json.RawMessage(document)}
}

func (h *history) spec() *btpv1alpha1.ServiceInstanceParameters {
	return &h.want.Resource.Spec.ForProvider
}

func (h *history) reconcile() Plan {
	have := NewObserved(&h.resource, []*sm.Object{h.object})
	have.Plan = plan(have.Confirmed.PlanID)
	if q, needed := PlanToFind(h.want, have); needed {
		have.DesiredPlan = plan(q.Plan)
	}
	p := Decide(h.want, have)
	p.Confirmed.Store(&h.resource)
	if p.Action == Patch {
		p.ConfirmedWhenSent(h.want).Store(&h.resource)
	}
	return p
}

// send reconciles, and stores the update whatever its outcome, as Service Manager can.
func (h *history) send(state string) {
	h.want.CorrelationID += "x"
	patch := h.reconcile().Patch
	if patch.PlanID != "" {
		h.object.PlanID = patch.PlanID
	}
	for _, change := range patch.Labels {
		if change.Op == "add" {
			h.object.Labels[change.Key] = change.Values
		} else {
			delete(h.object.Labels, change.Key)
		}
	}
	h.object.LastOperation = &sm.Operation{Type: sm.Update, State: state, CorrelationID: patch.CorrelationID}
}

func (h *history) restore() { h.resource = btpv1alpha1.ServiceInstance{} }

func TestDriftAfterEarlierUpdates(t *testing.T) {
	adopt := func(h *history) {
		h.object.Labels = sm.Labels{}
		h.restore()
		h.reconcile()
	}
	failPlan := func(h *history) {
		h.spec().ServicePlanName = "large"
		h.send("failed")
	}
	for name, tc := range map[string]struct {
		events func(*history)
		want   drift.Report
	}{
		"AtRest":            {func(*history) {}, nil},
		"OurLabelIsMissing": {func(h *history) { delete(h.object.Labels, sm.LabelOwnerID) }, nil},
		"ForeignFailure":    {func(h *history) { h.object.LastOperation = &sm.Operation{Type: sm.Update, State: "failed"} }, nil},
		"PlanChanged":       {func(h *history) { h.spec().ServicePlanName = "large"; h.send("succeeded") }, nil},
		"PlanFailed":        {failPlan, drift.Report{"plan: want large, have small"}},
		"PlanFailedAndRestore": {
			func(h *history) { failPlan(h); h.restore() },
			drift.Report{"plan: want large, have small", "parameters: the update that sent them failed"},
		},
		"PlanReverted": {
			func(h *history) { failPlan(h); h.spec().ServicePlanName = "small" },
			drift.Report{"plan: Service Manager still shows that of an update that failed"},
		},
		"PlanRevertFailed": {func(h *history) { failPlan(h); h.spec().ServicePlanName = "small"; h.send("failed") }, nil},
		"PlanStoredWithoutTheBroker": {
			func(h *history) { h.spec().ServicePlanName = "large"; h.reconcile(); h.object.PlanID = "large" },
			drift.Report{"plan: want large, have small"},
		},
		"ParametersFailed": {
			func(h *history) { h.want.Parameters = parameters(`{"a":2}`); h.send("failed") },
			drift.Report{"parameters: the update that sent them failed"},
		},
		"PlanChangedThenForeignFailureAndRestore": {
			func(h *history) {
				h.spec().ServicePlanName = "large"
				h.send("succeeded")
				h.object.LastOperation = &sm.Operation{Type: sm.Update, State: "failed", CorrelationID: "another"}
				h.restore()
			},
			drift.Report{"parameters: the update that sent them failed"},
		},
		"ParametersFailedThenForeignSuccess": {
			func(h *history) {
				h.want.Parameters = parameters(`{"a":2}`)
				h.send("failed")
				confirm(&h.resource, h.object).Store(&h.resource)
				h.object.LastOperation = &sm.Operation{Type: sm.Update, State: "succeeded"}
			},
			drift.Report{"parameters: the update that sent them failed"},
		},
		"ParametersFailedThenSucceeded": {func(h *history) { h.want.Parameters = parameters(`{"a":2}`); h.send("failed"); h.send("succeeded") }, nil},
		"ObserverCorrected": {
			func(h *history) {
				h.want.Claim.ReadOnly = true
				adopt(h)
				h.want.Parameters = parameters(`{"a":2}`)
				h.want.Claim = claim
			},
			nil,
		},
		"AdoptedAndReplaced": {
			func(h *history) { adopt(h); h.resource.Annotations = nil; h.want.Parameters = parameters(`{"a":2}`) },
			drift.Report{"parameters: they have been edited since the instance was adopted"},
		},
		"LabelsFailed": {
			func(h *history) { h.spec().Labels = btpv1alpha1.Labels{"team": {"a"}}; h.send("failed") },
			drift.Report{"labels: the update that sent them failed"},
		},
		"Adopted": {adopt, nil},
		"AdoptedAndEdited": {
			func(h *history) { adopt(h); h.want.Parameters = parameters(`{"a":2}`) },
			drift.Report{"parameters: they have been edited since the instance was adopted"},
		},
		"AdoptedAndRenamed": {
			func(h *history) { adopt(h); h.spec().Name = "new" },
			drift.Report{`name: want "new", have "db"`, "parameters: they are sent with the update that marks the instance"},
		},
		"TakeOver": {
			func(h *history) {
				h.want.Claim = owner.Claim{Mark: "prod/team-a/successor", TakeOver: claim.Mark, Trusted: true}
			},
			drift.Report{"labels: the provider's own are out of date"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory()
			h.reconcile()
			tc.events(h)
			if diff := cmp.Diff(tc.want, h.reconcile().Drift, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("drift (-want +got):\n%s", diff)
			}
		})
	}
}

func TestStoredFormats(t *testing.T) {
	created := time.Date(2026, 1, 31, 9, 0, 0, 123456000, time.UTC)
	h := newHistory()
	h.spec().Labels = btpv1alpha1.Labels{"team": {"a"}}
	h.object.Labels = sm.Labels{"team": {"a"}}
	h.object.CreatedAt = sm.Time{Time: created}
	h.reconcile()
	want := []string{
		`{"id":"id","plan":"small","name":"db","labels":"24a37177","labelKeys":["team"],"parameters":"250f15ff"}`,
		"6500f81e",
	}
	if diff := cmp.Diff(want, []string{h.resource.Annotations[btpv1alpha1.AnnotationConfirmed], Adoption(claim, h.object)}); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
