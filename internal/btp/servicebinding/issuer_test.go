package servicebinding

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestAsCredential(t *testing.T) {
	stamp := rotation.Stamp{Serial: 1, Inputs: "current"}
	operation := func(kind, state string) *sm.Operation {
		return &sm.Operation{Type: kind, State: state}
	}
	type result struct {
		State        rotation.State
		Problem      string
		RevokeFailed bool
	}
	const createFailed = "Service Manager could not create the binding: "
	const deleteFailed = "Service Manager could not delete binding id: "
	for name, tc := range map[string]struct {
		ready  bool
		last   *sm.Operation
		inputs string
		want   result
	}{
		"Ready":                    {ready: true, want: result{State: rotation.Ready}},
		"Creating":                 {last: operation(sm.Create, "in progress"), want: result{State: rotation.Pending}},
		"Deleting":                 {ready: true, last: operation(sm.Delete, "in progress"), want: result{State: rotation.Revoking}},
		"UpdateFailed":             {ready: true, last: operation(sm.Update, "failed"), want: result{State: rotation.Ready}},
		"CreateFailed":             {last: operation(sm.Create, "failed"), inputs: "current", want: result{State: rotation.Failed, Problem: createFailed + "it gives no reason"}},
		"InputsChanged":            {last: operation(sm.Create, "failed"), inputs: "edited", want: result{State: rotation.Failed, Problem: createFailed + sm.Withheld}},
		"DeleteFailed":             {ready: true, last: operation(sm.Delete, "failed"), inputs: "current", want: result{rotation.Ready, deleteFailed + "it gives no reason", true}},
		"DeleteOfAnOlderOneFailed": {ready: true, last: operation(sm.Delete, "failed"), inputs: "edited", want: result{rotation.Ready, deleteFailed + sm.Withheld, true}},
	} {
		o := &sm.Object{ID: "id", Ready: tc.ready, LastOperation: tc.last, Labels: sm.Labels{payload.LabelStamp: {stamp.String()}}}
		c := asCredential(o, func(o *sm.Object) bool { return stampOf(o).Inputs == tc.inputs })
		if diff := cmp.Diff(tc.want, result{c.State, c.Problem, c.RevokeFailed}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func readyInstance() *boundInstance {
	si := &btpv1alpha1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "team-a", Name: "db"}}
	si.Status.AtProvider.ServicePlanID = "small"
	si.SetConditions(xpv2.Available())
	return &boundInstance{resource: si, object: &sm.Object{ID: "db-id", Name: "team-a-db", PlanID: "small", Ready: true}}
}

func TestCheckOwnership(t *testing.T) {
	const mark = "prod/team-a/app"
	unmarked := &sm.Object{ID: "id", InstanceID: "db-id"}
	for name, tc := range map[string]struct {
		candidate   candidate
		statusID    string
		instanceErr error
		revokeOnly  bool
		want        string
	}{
		"OwnMark":              {candidate: candidate{binding: &sm.Object{Labels: sm.Labels{sm.LabelOwner: {mark}}}, hasOtherBindings: true}, want: "<nil>"},
		"OtherMark":            {candidate: candidate{binding: &sm.Object{Labels: sm.Labels{sm.LabelOwner: {"prod/b/c"}}}}, want: "belongs to prod/b/c"},
		"Adopting":             {candidate: candidate{binding: unmarked}, want: "<nil>"},
		"HasOtherBindings":     {candidate: candidate{binding: unmarked, hasOtherBindings: true}, want: "has a binding already"},
		"OtherInstance":        {candidate: candidate{binding: &sm.Object{ID: "id", InstanceID: "other"}}, statusID: "id", want: "another instance"},
		"AdoptingNoInstance":   {candidate: candidate{binding: unmarked}, instanceErr: errors.New("not ready"), want: "not ready"},
		"AdoptedNoInstance":    {candidate: candidate{binding: unmarked}, instanceErr: errors.New("not ready"), statusID: "id", want: "<nil>"},
		"RevokingAdoptsNoMore": {candidate: candidate{binding: unmarked}, revokeOnly: true, want: "has not been adopted"},
		"RevokingAdopted":      {candidate: candidate{binding: unmarked}, revokeOnly: true, statusID: "id", want: "<nil>"},
	} {
		i := &issuer{mg: &resource{}, claim: owner.Claim{Mark: mark, Adopt: "id", Trusted: true}, revokeOnly: tc.revokeOnly}
		i.mg.Status.AtProvider.ID = tc.statusID
		i.instance = func() (*boundInstance, error) { return readyInstance(), tc.instanceErr }
		if err := i.checkOwnership(tc.candidate); !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s: want %q, got %v", name, tc.want, err)
		}
	}
}

func TestCheckBindable(t *testing.T) {
	deleted := func(b *boundInstance) {
		b.resource.DeletionTimestamp = new(metav1.Now())
		b.resource.SetConditions(xpv2.Deleting())
	}
	for name, tc := range map[string]struct {
		edit        func(*boundInstance)
		hasBindings bool
		want        string
		watched     bool
	}{
		"Ready":               {edit: func(*boundInstance) {}, want: "<nil>"},
		"NotReady":            {edit: func(b *boundInstance) { b.resource.SetConditions(xpv2.Creating()) }, want: "team-a/db to be Ready", watched: true},
		"CacheLags":           {edit: func(b *boundInstance) { b.object.Ready = false }, want: "team-a/db to be Ready"},
		"Deleted":             {edit: deleted, want: "is being deleted", watched: true},
		"DeletedWithBindings": {edit: deleted, hasBindings: true, want: "<nil>"},
	} {
		b := readyInstance()
		tc.edit(b)
		err := b.checkBindable(tc.hasBindings)
		if !strings.Contains(fmt.Sprint(err), tc.want) || fault.Of(err).Watched != tc.watched {
			t.Errorf("%s: want %q, got %+v", name, tc.want, fault.Of(err))
		}
	}
}

func TestRevision(t *testing.T) {
	for name, tc := range map[string]struct {
		object sm.Object
		want   string
	}{
		"AtRest":          {sm.Object{PlanID: "small"}, owner.Hash("small", "")},
		"WithParameters":  {sm.Object{PlanID: "small", Labels: payload.WithParameters(sm.Labels{}, "abc")}, owner.Hash("small", "abc")},
		"PlanUnconfirmed": {sm.Object{PlanID: "large"}, ""},
		"UpdateRunning":   {sm.Object{PlanID: "small", LastOperation: &sm.Operation{State: "in progress"}}, ""},
		"UpdateFailed":    {sm.Object{PlanID: "small", LastOperation: &sm.Operation{State: "failed"}}, ""},
	} {
		b := readyInstance()
		b.object = &tc.object
		if got := b.revision(); got != tc.want {
			t.Errorf("%s: want %q, got %q", name, tc.want, got)
		}
	}
}
