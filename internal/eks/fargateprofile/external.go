package fargateprofile

import (
	"cmp"
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/utils/clock"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An external serves one pass. Observe decides, and the other methods carry out
// what it decided.
type external struct {
	state       *state
	account     string
	clock       clock.PassiveClock
	claim       owner.Claim
	defaultTags v1alpha1.AWSTags
	clusters    []*cluster

	want    *profile.Desired
	tags    map[string]string
	plan    profile.Plan
	tagPlan profile.TagPlan
}

func (e *external) Account(context.Context) (string, error) { return e.account, nil }

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	var err error
	if e.want, err = desired(mg); meta.WasDeleted(mg) {
		return e.observeDeleted(ctx, mg)
	}
	if err != nil {
		return lifecycle.Observation{}, err
	}
	if e.tags, err = desiredTags(mg, e.defaultTags); err != nil {
		return lifecycle.Observation{}, err
	}
	owned, err := e.search(ctx, mg)
	if err != nil {
		return lifecycle.Observation{}, err
	}

	current := e.plan.Current
	if current == nil {
		return lifecycle.Observation{Blocked: e.observeAbsent(ctx, mg)}, nil
	}
	show(mg, current)
	if !e.claim.ReadOnly {
		recordLocations(mg, e.want.Location, owned)
	}
	marks := make([]owner.Mark, len(owned))
	for i, p := range owned {
		marks[i] = p.Mark()
	}
	e.claim.CompleteTakeOver(mg, marks...)

	e.tagPlan = profile.PlanTags(e.tags, e.claim.Mark, current.Tags)
	diff := slices.Concat(e.plan.Drift, e.tagPlan.Drift)
	if policy.Allows(mg, policy.Update) {
		diff = append(diff, e.tagPlan.Upkeep...)
	}
	return lifecycle.Observation{
		ResourceExists:          true,
		ResourceUpToDate:        len(diff) == 0,
		ResourceLateInitialized: len(e.plan.Drift) == 0 && lateInitialize(&mg.Spec.ForProvider, current),
		Diff:                    diff.String(),
		ConnectionDetails:       connectionDetails(current),
		Blocked:                 e.obstacle(ctx, mg, len(diff) > 0),
	}, nil
}

// search finds the resource's profiles, and plans from them.
func (e *external) search(ctx context.Context, mg *resource) ([]*profile.Profile, error) {
	owned, err := e.owned(ctx, cmp.Or(mg.Status.AtProvider.Name, meta.GetExternalName(mg), e.want.Name))
	if err != nil {
		return nil, err
	}
	if len(owned) == 0 {
		// A successor that has lost our mark must not be joined by a second profile.
		if owned, err = e.admit(ctx, e.formerNames(mg)...); err != nil || e.plan.Blocked != nil {
			return nil, err
		}
	}
	// A name that is about to be used may be taken: by ours that no list shows
	// yet, by one that the user asked to adopt, or by someone else's.
	for {
		e.plan = profile.Decide(e.want, owned)
		if len(owned) == 0 {
			e.plan.Create = cmp.Or(e.claim.Adopt, e.plan.Create)
		}
		namesake, err := e.admit(ctx, e.plan.Create)
		if len(namesake) == 0 {
			return owned, err
		}
		owned = append(owned, namesake...)
	}
}

// formerNames returns the names, other than the first, that the resource's profile may have.
func (e *external) formerNames(mg *resource) []string {
	var names []string
	if last := meta.GetExternalName(mg); last != e.want.Name && profile.InFamily(last, e.want.Name) {
		names = append(names, last)
	}
	if e.want.Replace {
		names = append(names, e.want.SuccessorName())
	}
	return names
}

// admit returns the first of the named profiles that exists, if the resource may
// treat it as its own. If not, the plan is blocked.
func (e *external) admit(ctx context.Context, names ...string) ([]*profile.Profile, error) {
	for _, name := range names {
		p, err := e.in(e.want.Location).describe(ctx, name)
		if err != nil {
			return nil, err
		}
		if p == nil {
			continue
		}
		if e.plan.Blocked = e.claim.Admit("Fargate profile", p.Name, p.Mark()); e.plan.Blocked == nil {
			return []*profile.Profile{p}, nil
		}
		e.plan.Create = ""
		break
	}
	return nil, nil
}

func (e *external) owned(ctx context.Context, likely ...string) ([]*profile.Profile, error) {
	var all []*profile.Profile
	for _, c := range e.clusters {
		owned, err := c.owned(ctx, e.claim, e.want.Name, likely)
		if err != nil {
			return nil, err
		}
		all = append(all, owned...)
	}
	return all, nil
}

func (e *external) observeAbsent(ctx context.Context, mg *resource) error {
	showNone(mg)
	if e.plan.Blocked != nil || !policy.Allows(mg, policy.Create) {
		return e.plan.Blocked
	}
	if e.want.Role == "" {
		return fault.Waitingf("podExecutionRoleArn waits for its optional reference to resolve")
	}
	if err := e.in(e.want.Location).awaitTurn(ctx, e.plan.Create); err != nil {
		return err
	}
	recordLocations(mg, e.want.Location, nil)
	return nil
}

// obstacle returns what keeps Update from taking the next step, if anything does.
func (e *external) obstacle(ctx context.Context, mg *resource, differs bool) error {
	plan := e.plan
	if plan.Await != nil && !e.claim.ReadOnly {
		e.in(plan.Await.Location).queue.occupy(scope.From(ctx), plan.Await.Name)
	}
	switch {
	case !differs || !policy.Allows(mg, policy.Update):
		return nil
	case !e.tagPlan.Empty() && !plan.Current.InTransition():
		return nil
	case plan.Await != nil:
		return inTransition(plan.Await)
	case plan.Create != "":
		return e.in(e.want.Location).awaitTurn(ctx, plan.Create)
	case plan.Delete != nil:
		return e.awaitDelete(ctx, plan.Delete)
	case plan.Blocked != nil:
		return plan.Blocked
	default:
		return fault.Waitingf("waiting for profile %q to be ACTIVE before any other is deleted", plan.Current.Name)
	}
}

func (e *external) observeDeleted(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	shown := mg.Status.AtProvider.Name
	owned, err := e.owned(ctx, cmp.Or(shown, meta.GetExternalName(mg), e.want.Name))
	if err == nil && len(owned) == 0 {
		// The last look tries every name that a profile of ours can have.
		owned, err = e.owned(ctx, meta.GetExternalName(mg), e.want.Name, e.want.SuccessorName())
	}
	if err != nil {
		return lifecycle.Observation{}, err
	}
	for _, c := range e.clusters {
		// An adopted profile has no mark if the policies or IAM never let us set it.
		if p := c.described[shown]; len(owned) == 0 && p != nil && e.claim.Admit("", shown, p.Mark()) == nil {
			owned = append(owned, p)
		}
	}
	if len(owned) == 0 {
		return lifecycle.Observation{}, nil
	}

	next := profile.NextToDelete(owned)
	show(mg, next)
	if next.InTransition() {
		e.in(next.Location).queue.occupy(scope.From(ctx), next.Name)
		return lifecycle.Observation{}, inTransition(next)
	}
	e.plan.Delete = next
	return lifecycle.Observation{ResourceExists: true, Blocked: e.awaitDelete(ctx, next)}, nil
}

// awaitDelete returns what keeps p from being deleted now, if anything does.
func (e *external) awaitDelete(ctx context.Context, p *profile.Profile) error {
	if p.Status == profile.DeleteFailed && e.state.deleteBackoff.ShouldWait(scope.From(ctx), p.Name, e.clock.Now()) {
		return fault.Retriedf("EKS could not delete profile %q (%s); mend the cause", p.Name, cmp.Or(p.Health(), "it gives no reason"))
	}
	return e.in(p.Location).awaitTurn(ctx, p.Name)
}

func inTransition(p *profile.Profile) error {
	verb := "create"
	if p.Status == profile.Deleting {
		verb = "delete"
	}
	return fault.Waitingf("waiting for EKS to %s profile %q", verb, p.Name)
}

func (e *external) Create(ctx context.Context, mg *resource) (managed.ExternalCreation, error) {
	p, err := e.create(ctx)
	if err == nil {
		show(mg, p)
		if policy.Allows(mg, policy.LateInitialize) {
			lateInitialize(&mg.Spec.ForProvider, p)
		}
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"create": e.plan.Create}}, err
}

// Update takes one step: the tags, or else the next of a replacement.
func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	var (
		details managed.AdditionalDetails
		err     error
	)
	switch plan := e.plan; {
	case !e.tagPlan.Empty():
		details = managed.AdditionalDetails{"tag": plan.Current.Name}
		err = e.in(plan.Current.Location).retag(ctx, plan.Current, e.tagPlan)
	case plan.Create != "":
		details = managed.AdditionalDetails{"create": plan.Create}
		_, err = e.create(ctx)
	case plan.Delete != nil:
		details = managed.AdditionalDetails{"delete": plan.Delete.Name}
		err = e.delete(ctx, plan.Delete)
	}
	return managed.ExternalUpdate{AdditionalDetails: details}, err
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	p := e.plan.Delete
	return managed.ExternalDelete{AdditionalDetails: managed.AdditionalDetails{"delete": p.Name}}, e.delete(ctx, p)
}

func (e *external) delete(ctx context.Context, p *profile.Profile) error {
	e.state.deleteBackoff.Tried(p.Name, nil)
	return e.in(p.Location).delete(ctx, p.Name)
}

// Disconnect gives up a turn that the pass did not use, as when the connection
// Secret cannot be written, so that siblings are not held up.
func (e *external) Disconnect(ctx context.Context) {
	for _, c := range e.clusters {
		if c.hasTurn {
			c.queue.Release(scope.From(ctx).Resource)
		}
	}
}

func (e *external) create(ctx context.Context) (*profile.Profile, error) {
	return e.in(e.want.Location).create(ctx, e.plan.Create, e.want, profile.AllTags(e.tags, e.claim.Mark))
}

// in returns one of the clusters that connect found for the resource.
func (e *external) in(at profile.Location) *cluster {
	return e.clusters[slices.IndexFunc(e.clusters, func(c *cluster) bool { return c.Location == at })]
}
