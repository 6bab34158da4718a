package controlplane

import (
	"cmp"
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// An external serves one pass. Observe decides, and the other methods carry out
// what it decided.
type external struct {
	env        *lifecycle.Env
	state      *state
	releases   *release.Cache
	cluster    kube.Namespace
	releaseURL string
	mg         *resource
	claim      owner.Claim

	kinds kinds
	// target is nil for a deletion, and for a spec that cannot be used.
	target *install.Target
	world  *install.LiveState
	// homeless says that Istio's namespace does not exist.
	homeless bool
	plan     install.Plan
}

func (e *external) Account(context.Context) (string, error) { return e.cluster.Account, nil }

// Recognizes holds if the API server under its new address has our objects.
func (e *external) Recognizes(ctx context.Context) (bool, error) {
	err := e.survey(ctx)
	return err == nil && e.world.Exists(), err
}

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx)
	}
	target, warnings, unusable := e.render(ctx)
	if unusable == nil {
		unusable = e.checkName(ctx, target)
	}
	if unusable == nil {
		e.target = target
	}
	if err := e.survey(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if err := e.readPods(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if !fault.Is(unusable, fault.Waiting) {
		mg.Status.AtProvider.Warnings = warnings.Lines()
	}
	if unusable != nil {
		return e.observeInstalled(ctx, unusable)
	}
	if err := e.decide(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if !e.exists() {
		return e.observeAbsent(ctx)
	}
	return e.observePlan(ctx)
}

// checkName refuses a spec that is for another namespace or revision than the resource.
func (e *external) checkName(ctx context.Context, target *install.Target) error {
	name := meta.GetExternalName(e.mg)
	switch {
	case name == "" || name == target.Name():
		return nil
	case e.claim.Adopt != "":
		return fault.Invalidf("the annotation %s is %q, but the spec installs %s (<Istio namespace>/<revision>); make them agree", meta.AnnotationKeyExternalName, name, target.Name())
	}
	if installed, err := e.Recognizes(ctx); !installed {
		return err
	}
	return fault.Invalidf("this ControlPlane is %s, and cannot become %s; set its namespace and revision back, and create a second ControlPlane for the others", name, target.Name())
}

func (e *external) decide(ctx context.Context) error {
	if err := e.readNamespaces(ctx); err != nil {
		return err
	}
	if err := e.readAutoscalers(ctx); err != nil {
		return err
	}
	if e.plan = e.world.Plan(e.target); policy.Allows(e.mg, policy.Update) && e.excuse(ctx) {
		e.plan = e.world.Plan(e.target)
	}
	if e.plan.Dependents == nil || e.mg.Spec.ForProvider.Force || !policy.Allows(e.mg, policy.Update) {
		return nil
	}
	proxies, err := e.takeCensus(ctx, e.plan.Dependents)
	if proxies.count > 0 {
		e.plan.DeferDeletions(proxies.wait())
	}
	return err
}

// exists narrows the plan for a resource that may create but not update: each stage of
// its install is then a Create.
func (e *external) exists() bool {
	if policy.Allows(e.mg, policy.Create) && !policy.Allows(e.mg, policy.Update) {
		e.plan.Writes = slices.DeleteFunc(e.plan.Writes, func(w *install.Write) bool { return w.Live != nil && w.Body != nil })
		if e.plan.Removals, e.plan.AdoptedReleases = nil, nil; !e.plan.Empty() {
			return false
		}
	}
	return e.world.Exists() || e.claim.Adopt != "" && e.plan.Found && e.plan.Blocked == nil
}

func (e *external) observeAbsent(ctx context.Context) (lifecycle.Observation, error) {
	e.mg.Status.AtProvider = v1alpha1.ControlPlaneObservation{Warnings: e.mg.Status.AtProvider.Warnings}
	switch {
	case e.plan.Blocked != nil:
		e.mg.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{}, e.plan.Blocked
	case !policy.Allows(e.mg, policy.Create):
		return lifecycle.Observation{}, nil
	}
	// The name leads to the inventory, so it is saved before that is written.
	owner.FollowExternalName(e.mg, e.target.Name())
	return lifecycle.Observation{Blocked: e.holdOff(ctx)}, nil
}

func (e *external) observePlan(ctx context.Context) (lifecycle.Observation, error) {
	owner.FollowExternalName(e.mg, e.target.Name())
	e.claim.CompleteTakeOver(e.mg, e.world.Marks()...)

	o := lifecycle.Observation{ResourceExists: true, ResourceUpToDate: len(e.plan.Drift) == 0 && e.plan.Empty(), Diff: e.plan.Drift.String()}
	components, hindrance := e.plan.Components, e.plan.Blocked
	switch {
	case hindrance != nil, !policy.Allows(e.mg, policy.Update):
		components = e.plan.Live
	case o.ResourceUpToDate:
	case e.plan.Empty():
		hindrance = cmp.Or(e.plan.Wait, fault.Waitingf("waiting for the cluster to settle"))
	default:
		if hindrance = e.holdOff(ctx); fault.Is(hindrance, fault.Invalid) {
			components = e.plan.Live
		}
	}
	if err := e.show(ctx, e.plan.Completed, components); err != nil {
		return lifecycle.Observation{}, err
	}
	o.ConnectionDetails = e.details()
	o.Blocked = hindrance
	return o, nil
}

// observeInstalled keeps the status true while the spec cannot be rendered.
func (e *external) observeInstalled(ctx context.Context, unusable error) (lifecycle.Observation, error) {
	if !e.world.Exists() {
		e.mg.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{}, unusable
	}
	if err := e.show(ctx, cmp.Or(e.world.Inventory().Completed, e.mg.Status.AtProvider.Version), e.world.Health()); err != nil {
		return lifecycle.Observation{}, err
	}
	// The download after a restart is no reason to doubt the last comparison.
	last := e.mg.GetCondition(xpv2.TypeUpToDate)
	stands := fault.Is(unusable, fault.Waiting) && last.Status == corev1.ConditionTrue && last.ObservedGeneration == e.mg.Generation
	return lifecycle.Observation{ResourceExists: true, ResourceUpToDate: stands, Diff: "the spec cannot be compared until it is rendered", ConnectionDetails: e.details(), Blocked: unusable}, nil
}

func (e *external) Create(ctx context.Context, _ *resource) (managed.ExternalCreation, error) {
	err := e.step(ctx)
	return managed.ExternalCreation{AdditionalDetails: e.actions()}, err
}

func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	err := e.step(ctx)
	if fault.Is(err, fault.Invalid) {
		// The changes are not coming after all, and Ready must not flicker with each try.
		err = cmp.Or(e.show(ctx, e.plan.Completed, e.plan.Live), err)
	}
	return managed.ExternalUpdate{AdditionalDetails: e.actions()}, err
}
