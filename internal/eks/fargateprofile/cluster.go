package fargateprofile

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/utils/clock"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const behindFormat = "waiting for profile %q: EKS changes one profile of cluster %q at a time"

// A cluster is one EKS cluster as one reconcile sees it.
type cluster struct {
	profile.Location

	client *aws.Client
	clock  clock.PassiveClock
	cache  *profileCache
	queue  *queue
	// deleting says that the resource is being deleted, so it must find all of its profiles.
	deleting bool

	// described holds the profiles that this reconcile has read. A nil value means "not found".
	described map[string]*profile.Profile
	// missing says that the cluster does not exist.
	missing bool
	// atHead says that the resource is at the head of the queue, and has not yet sent its change.
	atHead bool
}

// describe returns nil if the profile does not exist.
func (c *cluster) describe(ctx context.Context, name string) (*profile.Profile, error) {
	if p, ok := c.described[name]; ok || c.missing || !profile.Legal(name) {
		return p, nil
	}
	var p *profile.Profile
	switch out, err := c.client.DescribeProfile(ctx, c.Cluster, name); {
	case errors.Is(err, aws.ErrNoCluster), errors.Is(err, aws.ErrNoProfile):
		c.missing = errors.Is(err, aws.ErrNoCluster)
		c.cache.remove(name)
	case err != nil:
		return nil, err
	default:
		p = eks.FromSDK(c.Location, name, out)
		justDeleted := c.cache.recordMark(name, p.Mark(), c.clock.Now())
		if justDeleted && p.Status == profile.Active {
			p.Status = profile.Deleting
		}
	}
	c.described[name] = p
	return p, nil
}

// owned returns the profiles that carry the resource's mark. The likely names are
// always described, because a list can lag.
func (c *cluster) owned(ctx context.Context, want *profile.Desired, likely []string) ([]*profile.Profile, error) {
	claim := want.Claim
	found := false
	for _, name := range likely {
		p, err := c.describe(ctx, name)
		if err != nil {
			return nil, err
		}
		found = found || p != nil
	}
	// A read-only resource must work with no permission but DescribeFargateProfile.
	if !claim.ReadOnly || !found {
		err := c.refresh(ctx, found && !c.deleting)
		tolerated := claim.ReadOnly && errors.Is(err, aws.ErrDenied)
		if err != nil && !tolerated {
			return nil, err
		}
	}

	var owned []*profile.Profile
	for _, name := range c.cache.candidates(claim, want.Name) {
		p, err := c.describe(ctx, name)
		if err != nil {
			return nil, err
		}
		if p != nil && claim.Owns(p.Mark()) {
			owned = append(owned, p)
		}
	}
	return owned, nil
}

// refresh lists the profiles, and describes those that are not in the cache.
func (c *cluster) refresh(ctx context.Context, found bool) error {
	now := c.clock.Now()
	return c.refreshUnless(ctx, func() bool { return c.cache.fresh(now, found) })
}

// refreshUnless does not list if the cache is fresh, or gets so by another reconcile's list.
func (c *cluster) refreshUnless(ctx context.Context, fresh func() bool) error {
	if c.missing || fresh() {
		return nil
	}
	select {
	case c.cache.listing <- struct{}{}:
		defer func() { <-c.cache.listing }()
	case <-ctx.Done():
		return errors.Errorf("cannot list the Fargate profiles of cluster %q: no reply came in time", c.Cluster)
	}
	if fresh() {
		return nil
	}

	began := c.clock.Now()
	names, err := c.client.ListProfiles(ctx, c.Cluster)
	if errors.Is(err, aws.ErrNoCluster) {
		c.missing = true
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range c.cache.unknown(names, c.clock.Now()) {
		_, err := c.describe(ctx, name)
		if errors.Is(err, aws.ErrDenied) {
			c.cache.recordMark(name, unreadable, c.clock.Now())
		} else if err != nil {
			return err
		}
	}
	c.cache.recordList(names, began)
	return nil
}

// awaitQueue joins the queue, and returns a Waiting fault until the profile may be changed.
func (c *cluster) awaitQueue(ctx context.Context, name string) error {
	if c.missing {
		return c.missingWait()
	}
	if err := c.joinQueue(ctx, name); err != nil {
		return err
	}
	// The resource keeps its place while it waits for a change that is not in the queue.
	c.atHead = false
	blocker := c.queue.blocker()
	// An error is ignored here, because the change itself will meet it and report it.
	if other, _ := c.describe(ctx, blocker); other != nil && other.InTransition() {
		scope.From(ctx).RequeueAfter(busyPoll)
		return fault.Waitingf(behindFormat, blocker, c.Cluster)
	}
	c.queue.setBlocker("")
	c.atHead = true
	return nil
}

// joinQueue returns a Waiting fault unless the resource is at the head of the queue.
func (c *cluster) joinQueue(ctx context.Context, name string) error {
	if ahead := c.queue.join(scope.From(ctx), name); ahead != "" {
		return fault.Queuedf(behindFormat, ahead, c.Cluster)
	}
	return nil
}

// afterChange handles EKS's answer to a request to create or delete a profile.
func (c *cluster) afterChange(ctx context.Context, name string, err error) error {
	s := scope.From(ctx)
	c.atHead = false
	busy := new(aws.BusyError)
	switch {
	case err == nil:
		c.queue.markInProgress(s, name, c.clock.Now())
		return nil
	case errors.As(err, &busy) && busy.Profile == "":
		return fault.Waitingf("waiting for cluster %q, which EKS is creating or updating", c.Cluster)
	case errors.As(err, &busy) && busy.Profile != name:
		c.queue.setBlocker(busy.Profile)
		return fault.Waitingf(behindFormat, busy.Profile, c.Cluster)
	}

	// The remaining errors concern only this profile, so other resources need not wait.
	c.queue.Release(s.Resource)
	switch {
	case errors.As(err, &busy):
		return fault.Waitingf("waiting for EKS to accept a change to profile %q, which is not ACTIVE", name)
	case errors.Is(err, aws.ErrExists):
		return fault.Waitingf("EKS already has a profile named %q; waiting to see whose it is", name)
	case errors.Is(err, aws.ErrNoCluster):
		return c.missingWait()
	default:
		return err
	}
}

func (c *cluster) missingWait() error {
	return fault.Missing(fault.Waitingf("waiting for cluster %q to exist in %s; if it does, check the region and the config's account", c.Cluster, c.Region))
}

func (c *cluster) create(ctx context.Context, name string, want *profile.Desired) (*profile.Profile, error) {
	// The mark is cached first, because EKS may create the profile even if its reply is lost.
	c.cache.recordMark(name, want.Claim.Mark, c.clock.Now())
	out, err := c.client.CreateProfile(ctx, createInput(name, want))
	if err := c.afterChange(ctx, name, err); err != nil {
		return nil, err
	}
	return eks.FromSDK(c.Location, name, out), nil
}

func (c *cluster) delete(ctx context.Context, name string) error {
	err := c.client.DeleteProfile(ctx, c.Cluster, name)
	if errors.Is(err, aws.ErrNoProfile) || errors.Is(err, aws.ErrNoCluster) {
		return nil
	}
	if err == nil {
		c.cache.recordDelete(name, c.clock.Now())
	}
	return c.afterChange(ctx, name, err)
}

func (c *cluster) tag(ctx context.Context, p *profile.Profile, plan profile.TagPlan) error {
	err := c.client.Untag(ctx, p.ARN, plan.Remove)
	if err == nil {
		err = c.client.Tag(ctx, p.ARN, plan.Set)
	}
	if errors.Is(err, aws.ErrNoProfile) {
		return fault.Waitingf("EKS cannot find profile %q to tag it; waiting to see whether it is gone", p.Name)
	}
	return err
}
