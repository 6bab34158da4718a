package controlplane

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/observe"
)

var (
	_ lifecycle.AccountReporter = (*external)(nil)
	_ lifecycle.Recognizer      = (*external)(nil)
)

// An external serves one reconcile. Observe sets the plan, and the other methods carry it out.
type external struct {
	*observe.Observer

	env   *lifecycle.Env
	state *state
	plan  install.Decision
	// refusal says why the spec cannot be used, if the plan only repairs the mesh meanwhile.
	refusal error
}

func (e *external) Account(context.Context) (string, error) { return e.Cluster.Account, nil }

// Recognizes reports whether the cluster has any of the resource's objects.
func (e *external) Recognizes(ctx context.Context) (bool, error) {
	return e.IsInstalled(ctx)
}

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx)
	}
	warnings, specErr := e.SetTarget(ctx)
	if err := e.ReadCluster(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if err := e.ReadPods(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if !fault.Is(specErr, fault.Waiting) {
		mg.Status.AtProvider.Warnings = warnings.Lines()
	}
	if specErr != nil {
		return e.observeWithoutTarget(ctx, specErr)
	}
	if err := e.decide(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if !fault.Is(e.plan.Blocked, fault.Invalid) {
		e.Accept()
	}
	if !e.plan.Exists {
		return e.observeAbsent(ctx)
	}
	o, err := e.observeExisting(ctx)
	if err == nil && fault.Is(e.plan.Blocked, fault.Invalid) {
		return e.planRepairs(ctx, o)
	}
	return o, err
}

// decide sets the plan. Dry runs and the proxy count are costly, so it asks for them only if
// a first plan needs them, and then decides again.
func (e *external) decide(ctx context.Context) error {
	if err := e.ReadForTarget(ctx); err != nil {
		return err
	}
	want := e.Request()
	have := install.Observed{LiveState: e.Live}
	e.plan = install.Decide(want, have)

	if want.CanUpdate {
		if ignored := e.ignoreDifferences(ctx); ignored {
			e.plan = install.Decide(want, have)
		}
	}
	if e.plan.Dependents == nil {
		return nil
	}
	proxies, err := e.countProxies(ctx, e.plan.Dependents)
	if err == nil && proxies.count > 0 {
		have.ProxyWait = proxies.wait()
		e.plan = install.Decide(want, have)
	}
	return err
}

func (e *external) observeAbsent(ctx context.Context) (lifecycle.Observation, error) {
	e.Resource.Status.AtProvider = v1alpha1.ControlPlaneObservation{Warnings: e.Resource.Status.AtProvider.Warnings}
	switch e.plan.Action {
	case install.Wait:
		// Someone else's mesh may be there. As Blocked, this would make UpToDate say that none exists.
		e.Resource.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{}, e.plan.Blocked
	case install.Create:
		// The external name locates the inventory, so it is saved before the inventory is written.
		owner.FollowExternalName(e.Resource, e.Target.Name())
		return lifecycle.Observation{Blocked: e.checkBackoff(ctx)}, nil
	default:
		return lifecycle.Observation{}, nil
	}
}

func (e *external) observeExisting(ctx context.Context) (lifecycle.Observation, error) {
	owner.FollowExternalName(e.Resource, e.Target.Name())
	e.Claim.CompleteTakeOver(e.Resource, e.Live.Marks()...)

	blocked := e.plan.Blocked
	if e.plan.Action == install.Update {
		blocked = e.checkBackoff(ctx)
	}
	components := e.plan.Components
	if fault.Is(blocked, fault.Invalid) {
		components = e.plan.Live
	}
	if err := e.setStatus(ctx, e.plan.Completed, components); err != nil {
		return lifecycle.Observation{}, err
	}
	return lifecycle.Observation{
		ResourceExists:    true,
		ResourceUpToDate:  e.plan.UpToDate,
		Diff:              e.plan.Drift.String(),
		ConnectionDetails: connectionDetails(e.Resource),
		Blocked:           blocked,
	}, nil
}

// observeWithoutTarget keeps the status current, and the mesh repaired, while the spec cannot be rendered.
func (e *external) observeWithoutTarget(ctx context.Context, specErr error) (lifecycle.Observation, error) {
	if !e.Live.Exists() {
		// Without a render, the objects of a mesh to adopt cannot be read, so this proves no absence.
		e.Resource.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{}, specErr
	}
	version := cmp.Or(e.Live.Inventory().Completed, e.Resource.Status.AtProvider.Version)
	if err := e.setStatus(ctx, version, e.Live.Health()); err != nil {
		return lifecycle.Observation{}, err
	}
	// The last comparison stays valid while the release is downloaded again after a restart.
	last := e.Resource.GetCondition(xpv2.TypeUpToDate)
	wasUpToDate := last.Status == corev1.ConditionTrue && last.ObservedGeneration == e.Resource.Generation
	return e.planRepairs(ctx, lifecycle.Observation{
		ResourceExists:    true,
		ResourceUpToDate:  wasUpToDate && fault.Is(specErr, fault.Waiting),
		Diff:              observe.NotCompared,
		ConnectionDetails: connectionDetails(e.Resource),
		Blocked:           specErr,
	})
}

func (e *external) Create(ctx context.Context, _ *resource) (managed.ExternalCreation, error) {
	err := e.apply(ctx)
	e.state.applyBackoff.Tried(e.attempt(), err)
	return managed.ExternalCreation{AdditionalDetails: actions(&e.plan.Plan)}, err
}

func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	err := e.apply(ctx)
	e.state.applyBackoff.Tried(e.attempt(), err)
	if e.refusal != nil {
		return managed.ExternalUpdate{AdditionalDetails: actions(&e.plan.Plan)}, withRepairError(e.refusal, err)
	}
	if fault.Is(err, fault.Invalid) {
		// Ready ignores rejected changes, or it would flip with each try.
		statusErr := e.setStatus(ctx, e.plan.Completed, e.plan.Live)
		err = cmp.Or(statusErr, err)
	}
	return managed.ExternalUpdate{AdditionalDetails: actions(&e.plan.Plan)}, err
}
