package fargateprofile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/utils/clock"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

var (
	_ lifecycle.AccountReporter = (*external)(nil)
	_ lifecycle.Disconnector    = (*external)(nil)
)

// An external serves one reconcile. Observe sets the plan, and the other methods carry it out.
type external struct {
	state       *state
	account     string
	clock       clock.PassiveClock
	claim       owner.Claim
	defaultTags v1alpha1.AWSTags
	limits      profile.Limits
	clusters    []*cluster
	poll        time.Duration
	// goesByList says that a list may take the place of a describe.
	goesByList bool

	want  *profile.Desired
	owned []*profile.Profile
	plan  profile.Plan
}

func (e *external) Account(context.Context) (string, error) { return e.account, nil }

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	want, specErr := profile.NewDesired(mg, e.claim, e.defaultTags)
	e.want = want
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx, mg)
	}
	if specErr != nil {
		// Nothing is read for an invalid spec, so Ready and UpToDate keep their last values.
		return lifecycle.Observation{}, specErr
	}
	if wait := e.awaitQueueUnread(ctx, mg); wait != nil {
		mg.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{Blocked: wait}, nil
	}
	owned, err := e.find(ctx, mg)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	if err := e.checkAdoptions(mg, owned); err != nil {
		return lifecycle.Observation{}, err
	}
	e.owned = owned
	// A create that is refused takes no place in the cluster's queue.
	blocked := e.checkCreate(mg)
	if blocked == nil {
		blocked = e.checkAction(ctx)
	}

	current := e.plan.Current
	if current == nil {
		mg.Status.AtProvider = eksv1alpha1.FargateProfileObservation{}
		mg.SetConditions(xpv2.Unavailable())
		if e.plan.Action == profile.Create && blocked == nil {
			recordLocations(mg, want.Location, nil)
		}
		return lifecycle.Observation{Blocked: blocked}, nil
	}

	if !e.claim.ReadOnly {
		recordLocations(mg, want.Location, owned)
		e.recordProfiles(mg, owned...)
	}
	setStatus(mg, current)
	e.recordLimits(mg, current)
	marks := make([]owner.Mark, len(owned))
	for i, p := range owned {
		marks[i] = p.Mark()
	}
	e.claim.CompleteTakeOver(mg, marks...)

	o := lifecycle.Observation{
		ResourceExists:    true,
		ResourceUpToDate:  len(e.plan.Drift) == 0,
		Diff:              e.plan.Drift.String(),
		ConnectionDetails: connectionDetails(current),
		Blocked:           blocked,
	}
	if !e.plan.NeedsReplacement {
		o.ResourceLateInitialized = lateInitialize(&mg.Spec.ForProvider, current)
	}
	return o, nil
}

// awaitQueueUnread returns the wait of a new resource that is behind others. It makes no call,
// because the resource looks for its profile when its turn comes.
func (e *external) awaitQueueUnread(ctx context.Context, mg *resource) error {
	if !lifecycle.Unbound(mg) || e.claim.Adopt != "" {
		return nil
	}
	c := e.cluster(e.want.Location)
	plan := profile.Decide(e.want, profile.Observed{})
	mayCreate := plan.Action == profile.Create && e.limits.Check(e.want.Settings, mg.Status.Exemption) == nil
	looksAbsent := c.cache.lacks(plan.NewName, e.clock.Now()) && len(c.cache.candidates(e.claim, e.want.Name)) == 0
	if !mayCreate || !looksAbsent {
		return nil
	}
	wait := c.joinQueue(ctx, plan.NewName)
	c.atHead = wait == nil
	return wait
}

func (e *external) observeDeleted(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	owned, err := e.findForDeletion(ctx, mg)
	// A profile whose adoption is refused was never the resource's.
	owned = slices.DeleteFunc(owned, func(p *profile.Profile) bool { return e.checkAdoption(mg, p) != nil })
	if err != nil || len(owned) == 0 {
		return lifecycle.Observation{}, err
	}
	e.plan = profile.DecideDeletion(owned)
	setStatus(mg, e.plan.Current)
	return lifecycle.Observation{ResourceExists: true, Blocked: e.checkAction(ctx)}, nil
}

// checkAction returns why the plan's action must wait, or nil. It also renews the resource's
// entry in the cluster's queue.
func (e *external) checkAction(ctx context.Context) error {
	s := scope.From(ctx)
	if p := e.plan.InTransition; p != nil && !e.claim.ReadOnly {
		c := e.cluster(p.Location)
		c.queue.markInProgress(s, p.Name, e.clock.Now())
		c.atHead = false
	}
	switch e.plan.Action {
	case profile.Create:
		return e.cluster(e.want.Location).awaitQueue(ctx, e.plan.NewName)
	case profile.Delete:
		p := e.plan.Obsolete
		if p.Status == profile.DeleteFailed && e.state.deleteBackoff.ShouldWait(s, p.Name, e.clock.Now()) {
			return fault.Retriedf("EKS could not delete profile %q (%s); mend the cause", p.Name, cmp.Or(p.Health(), "it gives no reason"))
		}
		return e.cluster(p.Location).awaitQueue(ctx, p.Name)
	default:
		if e.plan.InTransition == nil {
			// The next resource need not wait for this one's status to be written.
			e.clusters[0].queue.Release(s.Resource)
		}
		return e.plan.Blocked
	}
}

func (e *external) Create(ctx context.Context, mg *resource) (managed.ExternalCreation, error) {
	p, err := e.cluster(e.want.Location).create(ctx, e.plan.NewName, e.want)
	if err == nil {
		e.recordProfiles(mg, p)
		setStatus(mg, p)
		if policy.Allows(mg, policy.LateInitialize) {
			lateInitialize(&mg.Spec.ForProvider, p)
		}
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"create": e.plan.NewName}}, err
}

// Update changes the tags, or takes one step of a replacement.
func (e *external) Update(ctx context.Context, mg *resource) (managed.ExternalUpdate, error) {
	switch plan := e.plan; plan.Action {
	case profile.Tag:
		err := e.cluster(plan.Current.Location).tag(ctx, plan.Current, plan.Tags)
		return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"tag": plan.Current.Name}}, err
	case profile.Create:
		successor, err := e.cluster(e.want.Location).create(ctx, plan.NewName, e.want)
		if err == nil {
			e.recordProfiles(mg, append(e.owned, successor)...)
		}
		return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"create": plan.NewName}}, err
	case profile.Delete:
		deletion, err := e.Delete(ctx, mg)
		return managed.ExternalUpdate{AdditionalDetails: deletion.AdditionalDetails}, err
	default:
		return managed.ExternalUpdate{}, nil
	}
}

func (e *external) Delete(ctx context.Context, _ *resource) (managed.ExternalDelete, error) {
	p := e.plan.Obsolete
	e.state.deleteBackoff.Tried(p.Name, nil)
	err := e.cluster(p.Location).delete(ctx, p.Name)
	return managed.ExternalDelete{AdditionalDetails: managed.AdditionalDetails{"delete": p.Name}}, err
}

// Disconnect leaves the head of the queue if the reconcile sent no change, as when the
// connection Secret cannot be written. Otherwise the other resources would keep waiting.
func (e *external) Disconnect(ctx context.Context) {
	for _, c := range e.clusters {
		if c.atHead {
			c.queue.Release(scope.From(ctx).Resource)
		}
	}
}

// cluster returns one of the clusters that connect found for the resource.
func (e *external) cluster(at profile.Location) *cluster {
	return e.clusters[slices.IndexFunc(e.clusters, func(c *cluster) bool { return c.Location == at })]
}
