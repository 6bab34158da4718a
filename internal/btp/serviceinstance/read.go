package serviceinstance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// maxBrokerFailures tells a temporary failure from a broker that cannot report parameters.
const maxBrokerFailures = 3

func (e *external) Account(context.Context) (string, error) { return e.client.Login(), nil }

func (e *external) Recognizes(ctx context.Context) (bool, error) {
	found, err := e.find(ctx)
	id := meta.GetExternalName(e.mg)
	isCurrent := func(o *sm.Object) bool { return id == "" || o.ID == id || !o.Ready }
	if seen := slices.ContainsFunc(found, isCurrent); seen || err != nil {
		return seen, err
	}
	return e.instances.MayChangeLogin(ctx)
}

// read gathers the facts for instance.Decide. It fails only if it cannot read the instance or
// its current plan. Other failures are facts, so that the status still shows the instance.
func (e *external) read(ctx context.Context) error {
	found, err := e.find(ctx)
	if err != nil {
		return err
	}
	e.want = instance.NewDesired(e.mg, e.claim, e.clusterID, e.secrets.In(ctx, e.mg.Namespace))
	e.want.Limits = e.limits
	e.state.rememberSecrets(e.want.Parameters.Secrets)
	e.want.CorrelationID = sm.NewCorrelationID()
	e.attempt = lifecycle.Attempt(e.mg, e.client.Login(), fmt.Sprint(e.want.Labels()))
	scope.From(ctx).Inputs = e.attempt

	e.have = instance.NewObserved(e.mg, found)
	if e.have.Object == nil {
		e.have.PendingCreate = e.pendingCreate()
	} else {
		e.have.Plan, err = e.currentPlan(ctx)
	}
	if err != nil {
		return err
	}
	if query, needed := instance.PlanToFind(e.want, e.have); needed {
		e.have.DesiredPlan, e.have.DesiredPlanErr = e.client.Plan(ctx, query)
	}
	if instance.NeedsBrokerParameters(e.want, e.have) {
		e.have.ParametersDiffer, e.have.BrokerErr = e.parametersDiffer(ctx)
	}
	return nil
}

// findOwned returns the resource's instances, with the one that its external name means first.
// It fails if that is an instance that the resource may not read.
func (e *external) findOwned(ctx context.Context) ([]*sm.Object, error) {
	owned, err := e.instances.List(ctx, e.fresh)
	if err != nil {
		return nil, err
	}
	// An adopted instance has no mark, so it would count as lost if its external name were removed.
	provisioned := e.mg.Annotations[btpv1alpha1.AnnotationProvisioned]
	id := cmp.Or(meta.GetExternalName(e.mg), provisioned, e.mg.Status.AtProvider.ID)
	if i := slices.IndexFunc(owned, func(o *sm.Object) bool { return o.ID == id }); i >= 0 {
		owned[0], owned[i] = owned[i], owned[0]
		return owned, nil
	}
	named, err := e.instances.Get(ctx, id, e.fresh)
	if named == nil {
		return owned, err
	}
	unmarked := named.Mark(e.claim) == ""
	err = instance.CheckOwnership(e.claim, e.mg, e.clusterID, named)
	if err == nil && unmarked && !e.claim.ReadOnly {
		err = e.adopters.claim(ctx, e.mg, id)
	}
	// A deletion must not silently orphan an instance that the resource managed and no other owns.
	wouldOrphan := unmarked && !e.claim.Trusted && (id == provisioned || id == e.claim.Assigned)
	switch {
	case err == nil:
		return append([]*sm.Object{named}, owned...), nil
	case meta.WasDeleted(e.mg) && !wouldOrphan:
		return owned, nil
	default:
		return nil, err
	}
}

// pendingCreate returns a wait while an earlier create may still produce an instance.
func (e *external) pendingCreate() error {
	id := meta.GetExternalName(e.mg)
	acceptedButNeverReady := id != "" && id != e.have.ProvisionedID
	if acceptedButNeverReady {
		return e.instances.AwaitRecentCreate()
	}
	return e.instances.AwaitLastCreate()
}

// currentPlan returns the plan that the instance runs. If that has left the catalogue, the
// status or the instance's labels stand in for it, and some of its names may be empty.
func (e *external) currentPlan(ctx context.Context) (*sm.Plan, error) {
	id, last := e.have.Confirmed.PlanID, e.mg.Status.AtProvider
	remembered := last.ServicePlanID == id && last.ServicePlanName != ""
	plan, err := e.client.Plan(ctx, sm.PlanQuery{PlanID: cmp.Or(id, drift.None), DataCenter: e.mg.Spec.ForProvider.DataCenter, Optional: remembered})
	switch {
	case err == nil:
		return plan, nil
	case remembered:
		return &sm.Plan{ID: id, Name: last.ServicePlanName, Offering: &sm.Offering{Name: last.ServiceOfferingName, Tags: last.OfferingTags}}, nil
	case fault.Is(err, fault.Invalid):
		return &sm.Plan{ID: id, Offering: payload.OfferingOf(e.have.Object.Labels)}, nil
	default:
		return nil, err
	}
}

// brokerParameters caches whether a broker reported other parameters than the spec's.
type brokerParameters struct {
	key     string
	differs bool
	// failures counts the tries that the broker has failed.
	failures int
}

// parametersDiffer asks the broker once for each version of the instance and of the parameters.
// If the broker cannot report parameters, they count as equal.
func (e *external) parametersDiffer(ctx context.Context) (bool, error) {
	o, cached := e.have.Object, &e.state.brokerParameters
	key := o.ID + e.want.Parameters.Digest() + cmp.Or(o.LastOperation, &sm.Operation{}).ID
	if cached.key == key {
		return cached.differs, nil
	}
	reported, err := e.client.Parameters(ctx, o.ID)
	if sm.FromBroker(err) && cached.failures < maxBrokerFailures {
		cached.failures++
		return false, fault.Waitingf("waiting for the broker to report the instance's parameters")
	}
	if err != nil && !fault.Is(err, fault.Invalid) {
		return false, err
	}
	*cached = brokerParameters{key: key, differs: err == nil && !e.want.Parameters.Within(reported)}
	return cached.differs, nil
}
