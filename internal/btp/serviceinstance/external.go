package serviceinstance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/utils/clock"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const noun = "service instance"

// An external serves one pass. Observe decides, and the other methods carry out
// what it decided.
type external struct {
	client    *sm.Client
	instances *sm.ResourceClient
	state     *state
	mg        *resource
	claim     owner.Claim
	clusterID string
	secrets   *kube.Secrets
	fresh     sm.Freshness
	adopters  *adopters
	clock     clock.PassiveClock

	parameters payload.Parameters
	current    *sm.Object
	confirmed  instance.Confirmed
	draft      sm.Draft
	// patch is nil if Update is to discard the record of a failed create.
	patch *sm.Patch
}

func (e *external) Account(context.Context) (string, error) { return e.client.Login(), nil }

func (e *external) Recognizes(ctx context.Context) (bool, error) {
	found, err := e.find(ctx)
	id := meta.GetExternalName(e.mg)
	return slices.ContainsFunc(found, func(o *sm.Object) bool { return id == "" || o.ID == id }), err
}

// find returns the resource's instances, with the one that its external name means first.
func (e *external) find(ctx context.Context) ([]*sm.Object, error) {
	owned, err := e.instances.List(ctx, e.fresh)
	if err != nil {
		return nil, err
	}
	// An adopted instance has no mark, so it would pass for lost if its external name were removed.
	provisioned := e.mg.Annotations[btpv1alpha1.AnnotationProvisioned]
	id := cmp.Or(meta.GetExternalName(e.mg), provisioned, e.mg.Status.AtProvider.ID)
	if i := slices.IndexFunc(owned, func(o *sm.Object) bool { return o.ID == id }); i >= 0 {
		owned[0], owned[i] = owned[i], owned[0]
		return owned, nil
	}
	named, err := e.client.Instances.Get(ctx, id, e.fresh)
	if named == nil {
		return owned, err
	}
	unmarked := named.Mark(e.claim) == ""
	refusal := instance.Admit(e.claim, e.mg, e.clusterID, named)
	if refusal == nil && unmarked && !e.claim.ReadOnly {
		refusal = e.adopters.claim(ctx, e.mg, id)
	}
	// An instance that the resource has managed, and that is no one else's, is not left in silence.
	stranded := unmarked && id == provisioned && !e.claim.Trusted
	switch {
	case refusal == nil:
		return append([]*sm.Object{named}, owned...), nil
	case meta.WasDeleted(e.mg) && !stranded:
		return owned, nil
	default:
		return nil, refusal
	}
}

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx, mg)
	}
	found, err := e.find(ctx)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	var unreadable error
	if e.parameters, unreadable = payload.ReadParameters(mg.Spec.ForProvider.BrokerInput, e.secrets.In(ctx, mg.Namespace)); slices.Contains(e.parameters.FromSecrets, "shared") {
		// SAP's operator drops this key, so sending it would change a migrated instance.
		unreadable = fault.Invalidf("a Secret in parametersFrom has the parameter \"shared\"; remove it, and use forProvider.shared")
	}
	scope.From(ctx).Inputs = e.attempt()
	if len(found) == 0 {
		// In both places, since kubectl replace drops annotations and a restore drops the status.
		mg.Status.AtProvider = btpv1alpha1.ServiceInstanceObservation{LostID: cmp.Or(mg.Annotations[btpv1alpha1.AnnotationProvisioned], mg.Status.AtProvider.LostID)}
		return lifecycle.Observation{Blocked: e.admitCreate(ctx, unreadable)}, nil
	}

	e.current, e.confirmed = found[0], instance.Confirm(mg, found[0])
	plan, err := e.currentPlan(ctx)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	e.show(plan)
	e.claim.CompleteTakeOver(mg, e.current.Mark(e.claim))

	diff, obstacle := e.compare(ctx, plan, unreadable)
	if e.current.Ready {
		e.confirmed.Store(mg)
	}
	if len(found) > 1 && len(diff) == 0 {
		diff.Add(noun+" "+found[1].ID, "none", "a second one with this resource's mark")
		obstacle = fault.Invalidf("%s %s also carries this resource's mark; delete it, or remove its label %s", noun, found[1].ID, sm.LabelOwner)
	}
	o := lifecycle.Observation{ResourceExists: true, ResourceUpToDate: len(diff) == 0, Diff: diff.String()}
	// A create that was accepted can still fail, and the next try gets another ID.
	if mg.Annotations[btpv1alpha1.AnnotationProvisioned] == e.current.ID {
		o.ConnectionDetails = managed.ConnectionDetails{"id": []byte(e.current.ID), "name": []byte(e.current.Name)}
	}
	o.Blocked = obstacle
	return o, nil
}

// admitCreate returns what keeps an instance from being created, if anything does.
func (e *external) admitCreate(ctx context.Context, unreadable error) error {
	spec, lost := e.mg.Spec.ForProvider, e.mg.Status.AtProvider.LostID
	switch {
	case lost != "" && spec.OnExternalLoss != btpv1alpha1.ExternalLossRecreate:
		return fault.Invalidf("%s %s has been deleted outside; set onExternalLoss: Recreate to have a new, empty one made", noun, lost)
	case lost == "" && e.claim.Adopt != "":
		return fault.Invalidf("no %s has the ID %q; correct the annotation %s, or remove it to have one made", noun, e.claim.Adopt, meta.AnnotationKeyExternalName)
	case !policy.Allows(e.mg, policy.Create):
		return nil
	case unreadable != nil:
		return unreadable
	}
	if err := e.instances.AwaitLastCreate(); err != nil {
		return err
	}
	if err := e.parameters.CheckNumbers(); err != nil {
		return err
	}
	if id := meta.GetExternalName(e.mg); id != "" && id != lost {
		if err := e.instances.AwaitRecentCreate(); err != nil {
			return err
		}
	}
	plan, err := e.client.Plan(ctx, e.planQuery())
	if err != nil {
		return err
	}
	e.draft = sm.Draft{
		Name:       cmp.Or(string(spec.Name), payload.DefaultName(e.mg.Namespace, e.mg.Name)),
		UserNamed:  spec.Name != "",
		PlanID:     plan.ID,
		Parameters: e.parameters.JSON,
		Labels:     payload.ForOperatorPlan(e.labels(), e.clusterID, e.mg.Namespace, e.mg.Name),
	}
	if err := e.instances.CheckName(ctx, e.draft); err != nil {
		return err
	}
	if err := e.state.createBackoff.LastRejection(scope.From(ctx), e.attempt(), e.clock.Now()); err != nil {
		return err
	}
	if err := e.client.ReserveInstance(); err != nil {
		return err
	}
	e.instances.AnnotateCreate(e.draft.Name)
	return nil
}

func (e *external) Create(ctx context.Context, mg *resource) (managed.ExternalCreation, error) {
	o, err := e.instances.Create(ctx, e.draft, e.parameters.Secrets)
	e.state.createBackoff.Tried(e.attempt(), err)
	if err == nil {
		owner.FollowExternalName(mg, o.ID)
	}
	if err == nil && o.Ready {
		meta.AddAnnotations(mg, map[string]string{btpv1alpha1.AnnotationProvisioned: o.ID})
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"create": e.draft.Name}}, err
}

func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	if e.patch == nil {
		e.state.cleanupBackoff.Tried(e.attempt(), nil)
		return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"discard": e.current.ID}}, e.client.Instances.Delete(ctx, e.current)
	}
	err := e.client.Instances.Patch(ctx, e.current, *e.patch, e.parameters.Secrets)
	e.state.updateBackoff.Tried(e.attempt(), err)
	return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"update": e.current.ID}}, err
}

func (e *external) observeDeleted(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	e.fresh.MaxAge = 2 * time.Second
	found, err := e.find(ctx)
	if err == nil && len(found) == 0 {
		err = e.instances.AwaitRecentCreate()
	}
	if len(found) == 0 {
		return lifecycle.Observation{}, err
	}
	e.current, e.confirmed = found[0], instance.Confirm(mg, found[0])

	op := e.current.LastOperation
	backingOff := op.Is(sm.Delete) && op.Failed() && e.state.deleteBackoff.ShouldWait(scope.From(ctx), sm.Delete, e.clock.Now())
	switch {
	case op.Is(sm.Delete) && op.Running():
		err = fault.Waitingf("waiting for Service Manager to delete instance %q", e.current.Name)
	case backingOff, op.CleaningUp():
		// Read only to be kept out of the message.
		e.parameters, _ = payload.ReadParameters(mg.Spec.ForProvider.BrokerInput, e.secrets.In(ctx, mg.Namespace))
		err = e.retriedFailure()
		if !backingOff {
			err = e.clearingFailure()
		}
	default:
		err = e.awaitBindings(ctx)
	}
	return lifecycle.Observation{ResourceExists: true, Blocked: err}, nil
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	e.state.deleteBackoff.Tried(sm.Delete, nil)
	return managed.ExternalDelete{AdditionalDetails: managed.AdditionalDetails{"delete": e.current.ID}}, e.client.Instances.Delete(ctx, e.current)
}
