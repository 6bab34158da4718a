package fargateprofile

import (
	"context"
	"hash/crc32"
	"slices"
	"sync/atomic"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
)

// Among many profiles at rest, one list of each cluster shows that they still exist, and each
// is described only now and then.
const (
	// fewProfiles is how many profiles a config may have for each to be described at every poll.
	fewProfiles = 100
	// describeEvery is how many polls there are to a describe beyond that.
	describeEvery = 10
)

// A census counts the resources that use a config. One that is paused or gone does not count.
type census struct{ resources atomic.Int64 }

// count includes the resource, and returns the total.
func (c *census) count(s *scope.Scope) int64 {
	if isNew := s.Hold(c); isNew {
		return c.resources.Add(1)
	}
	return c.resources.Load()
}

// Release implements scope.Holding.
func (c *census) Release(*scope.Resource) { c.resources.Add(-1) }

// A lastRead is a profile that was healthy and up to date when it was last described.
type lastRead struct {
	profile *profile.Profile
	// cache stands for the client and the cluster that the profile was read from.
	cache *profileCache
}

// mayGoByList reports whether a list of the cluster may take the place of this reconcile's describe.
func (c *connector) mayGoByList(ctx context.Context, req lifecycle.Request[*resource, state]) bool {
	mg, cfg := req.Resource, req.Config
	profiles := c.censuses.Get(cfg.Namespace+"/"+cfg.Name, func() *census { return &census{} }).count(scope.From(ctx))
	_, hasOwnPoll := meta.GetPollInterval(mg)

	// The UID spreads the describes over the polls.
	req.State.reconciles++
	turn := req.State.reconciles + uint64(crc32.ChecksumIEEE([]byte(mg.UID)))
	return req.AtRest && profiles > fewProfiles && !hasOwnPoll && turn%describeEvery != 0
}

// find sets the plan from the last read if that will do, and otherwise from EKS.
func (e *external) find(ctx context.Context, mg *resource) ([]*profile.Profile, error) {
	last := e.state.lastRead
	e.state.lastRead = lastRead{}

	owned, err := e.recall(ctx, last)
	if err == nil && owned == nil {
		owned, err = e.findAndDecide(ctx, mg)
	}
	if err == nil && len(owned) == 1 && e.isSettled(e.plan) {
		e.state.lastRead = lastRead{profile: owned[0], cache: e.clusters[0].cache}
	}
	return owned, err
}

// recall returns the profile of the last read, and sets the plan, if a list shows it and there
// is nothing to do. Otherwise it returns nil, so neither a change nor an absence goes by a list.
func (e *external) recall(ctx context.Context, last lastRead) ([]*profile.Profile, error) {
	c := e.clusters[0]
	if !e.goesByList || last.cache != c.cache || !c.cache.listsSeveral() {
		return nil, nil
	}
	owned := []*profile.Profile{last.profile}
	plan := profile.Decide(e.want, profile.Observed{Owned: owned})
	if !e.isSettled(plan) {
		return nil, nil
	}

	// With half a poll, resources whose polls are apart come to share one list.
	oldest := e.clock.Now().Add(-e.poll / 2)
	if err := c.refreshUnless(ctx, func() bool { return !c.cache.listedAt().Before(oldest) }); err != nil {
		return nil, err
	}
	name := last.profile.Name
	_, justDescribed := c.described[name]
	isOnlyCandidate := slices.Equal(c.cache.candidates(e.claim, e.want.Name), []string{name})
	if c.missing || justDescribed || !isOnlyCandidate {
		return nil, nil
	}
	listedAt, listed := c.cache.keepIfListed(name, e.clock.Now())
	if !listed {
		return nil, nil
	}
	// The next poll counts from the list, so that the list's age does not delay the news of a deletion.
	scope.From(ctx).PollAt(listedAt.Add(e.poll))
	e.plan = plan
	return owned, nil
}

// isSettled reports whether a plan has nothing to do or to report. That is never so for a read-only
// resource, which must work with no permission but DescribeFargateProfile.
func (e *external) isSettled(plan profile.Plan) bool {
	p := plan.Current
	healthy := p.Status == profile.Active && len(p.Issues) == 0
	upToDate := plan.Action == profile.Nothing && len(plan.Drift) == 0
	return healthy && upToDate && len(e.clusters) == 1 && !e.claim.ReadOnly
}
