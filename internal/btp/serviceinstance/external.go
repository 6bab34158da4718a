package serviceinstance

import (
	"cmp"
	"context"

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
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// An external serves one reconcile. Observe reads the facts and asks package instance for a
// plan. Create and Update carry that out.
type external struct {
	client    *sm.Client
	instances *sm.ResourceClient
	secrets   *kube.Secrets
	adopters  *adopters
	// parameters reads them when first called. If that fails, they are empty.
	parameters func() payload.Parameters
	clock      clock.PassiveClock

	mg        *resource
	state     *state
	claim     owner.Claim
	clusterID string
	limits    instance.Limits
	fresh     sm.Freshness

	want instance.Desired
	have instance.Observed
	plan instance.Plan
	// attempt changes with whatever should end a backoff at once.
	attempt string
}

var (
	_ lifecycle.AccountReporter = (*external)(nil)
	_ lifecycle.Recognizer      = (*external)(nil)
)

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx)
	}
	if err := e.read(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	e.plan = instance.Decide(e.want, e.have)
	blocked := e.checkPlan(ctx)

	current := e.have.Object
	if current == nil {
		mg.Status.AtProvider = btpv1alpha1.ServiceInstanceObservation{LostID: e.have.ProvisionedID}
		if e.plan.Action == instance.Create && blocked == nil {
			e.instances.AnnotateCreate(e.plan.Draft.Name)
		}
		return lifecycle.Observation{Blocked: blocked}, nil
	}

	e.setStatus()
	mg.Status.Exemption = instance.Exemption(e.want, e.have)
	e.claim.CompleteTakeOver(mg, current.Mark(e.claim))
	switch {
	case e.plan.Action == instance.Patch && blocked == nil:
		e.plan.ConfirmedWhenSent(e.want).Store(mg)
	case current.Ready:
		e.plan.Confirmed.Store(mg)
	}
	o := lifecycle.Observation{ResourceExists: true, ResourceUpToDate: len(e.plan.Drift) == 0, Diff: e.plan.Drift.String(), Blocked: blocked}
	// The ID is published only once it is final. An accepted create can still fail, and the next gets another.
	if mg.Annotations[btpv1alpha1.AnnotationProvisioned] == current.ID {
		o.ConnectionDetails = managed.ConnectionDetails{"id": []byte(current.ID), "name": []byte(current.Name)}
	}
	return o, nil
}

// checkPlan returns what blocks the plan now, including backoffs and rate limits.
func (e *external) checkPlan(ctx context.Context) error {
	switch e.plan.Action {
	case instance.Create:
		return e.checkCreate(ctx)
	case instance.Patch:
		return e.checkPatch(ctx)
	case instance.DeleteFailedCreate:
		return e.checkDeleteFailedCreate(ctx)
	default:
		return e.plan.Blocked
	}
}

func (e *external) checkCreate(ctx context.Context) error {
	if err := e.instances.CheckName(ctx, e.plan.Draft); err != nil {
		return err
	}
	if err := e.state.createBackoff.LastRejection(scope.From(ctx), e.attempt, e.clock.Now()); err != nil {
		return err
	}
	return e.client.ReserveInstance()
}

func (e *external) checkPatch(ctx context.Context) error {
	s, now := scope.From(ctx), e.clock.Now()
	if err := e.state.updateBackoff.LastRejection(s, e.attempt, now); err != nil {
		return err
	}
	if instance.UpdateFailed(e.have.Object) && e.state.updateBackoff.ShouldWait(s, e.attempt, now) {
		return e.have.RetryError(e.want.Parameters)
	}
	return cmp.Or(e.plan.Blocked, e.client.Paused())
}

func (e *external) checkDeleteFailedCreate(ctx context.Context) error {
	s, now := scope.From(ctx), e.clock.Now()
	deleteFailed := e.have.Object.LastOperation.Is(sm.Delete)
	waitAfterCreate := e.state.createBackoff.ShouldWait(s, e.attempt, now)
	waitAfterDelete := deleteFailed && e.state.cleanupBackoff.ShouldWait(s, e.attempt, now)
	if waitAfterCreate || waitAfterDelete {
		return e.have.RetryError(e.want.Parameters)
	}
	return e.plan.Blocked
}

func (e *external) Create(ctx context.Context, mg *resource) (managed.ExternalCreation, error) {
	creation := managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"create": e.plan.Draft.Name}}
	o, err := e.instances.Create(ctx, e.plan.Draft)
	e.state.createBackoff.Tried(e.attempt, err)
	if err != nil {
		return creation, err
	}
	recordInstance(mg, o)
	return creation, nil
}

func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	current := e.have.Object
	if e.plan.Action == instance.DeleteFailedCreate {
		e.state.cleanupBackoff.Tried(e.attempt, nil)
		err := e.instances.Delete(ctx, current, e.have.KnowsParameters(e.want.Parameters))
		return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"discard": current.ID}}, err
	}
	err := e.instances.Patch(ctx, current, e.plan.Patch)
	e.state.updateBackoff.Tried(e.attempt, err)
	return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"update": current.ID}}, err
}
