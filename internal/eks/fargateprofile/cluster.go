package fargateprofile

import (
	"context"
	"strconv"

	"github.com/pkg/errors"
	"k8s.io/utils/clock"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A cluster is one EKS cluster as one pass sees it.
type cluster struct {
	profile.Location

	client *aws.Client
	clock  clock.PassiveClock
	roster *roster
	queue  queue
	// deleting says that the resource is, and so must miss none of its profiles.
	deleting bool

	// described holds this pass's answers; nil stands for "not found".
	described map[string]*profile.Profile
	// missing says that EKS knows no such cluster, and so no profile of it.
	missing bool
	// hasTurn says that this pass may make a change, and has not yet asked for it.
	hasTurn bool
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
		c.roster.gone(name)
	case err != nil:
		return nil, err
	default:
		p = fromSDK(c.Location, name, out)
		if c.roster.saw(name, p.Mark(), c.clock.Now()) && p.Status == profile.Active {
			p.Status = profile.Deleting
		}
	}
	if c.described == nil {
		c.described = map[string]*profile.Profile{}
	}
	c.described[name] = p
	return p, nil
}

// owned returns the profiles that carry claim's mark. The likely names are
// described whatever the list says, since absence from a list proves nothing.
func (c *cluster) owned(ctx context.Context, claim owner.Claim, base string, likely []string) ([]*profile.Profile, error) {
	found := false
	for _, name := range likely {
		p, err := c.describe(ctx, name)
		if err != nil {
			return nil, err
		}
		found = found || p != nil
	}
	// An observer is promised that it needs no permission but Describe.
	if !claim.ReadOnly || !found {
		if err := c.refresh(ctx, found && !c.deleting); err != nil && (!claim.ReadOnly || !errors.Is(err, aws.ErrDenied)) {
			return nil, err
		}
	}

	var owned []*profile.Profile
	for _, name := range c.roster.claimed(claim, base) {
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

// refresh adds to the roster the profiles that it does not know.
func (c *cluster) refresh(ctx context.Context, found bool) error {
	if c.missing || c.roster.fresh(c.clock.Now(), found) {
		return nil
	}
	select {
	case c.roster.refreshing <- struct{}{}:
		defer func() { <-c.roster.refreshing }()
	case <-ctx.Done():
		return errors.Errorf("cannot list the Fargate profiles of cluster %q: no reply came in time", c.Cluster)
	}
	if c.roster.fresh(c.clock.Now(), found) {
		return nil
	}

	names, err := c.client.ListProfiles(ctx, c.Cluster)
	if errors.Is(err, aws.ErrNoCluster) {
		c.missing = true
		return nil
	}
	if err != nil {
		return err
	}
	for _, name := range c.roster.unknown(names, c.clock.Now()) {
		_, err := c.describe(ctx, name)
		if errors.Is(err, aws.ErrDenied) {
			c.roster.saw(name, unreadable, c.clock.Now())
		} else if err != nil {
			return err
		}
	}
	c.roster.refreshed(c.clock.Now())
	return nil
}

// awaitTurn returns a wait unless the cluster is free for a change to a profile.
func (c *cluster) awaitTurn(ctx context.Context, name string) error {
	if c.missing {
		return c.absent()
	}
	p := scope.From(ctx)
	if ahead := c.queue.join(p, name); ahead != "" {
		return fault.Queuedf("%s", c.behind(ahead))
	}
	blocker := c.queue.blocker()
	// Whatever else is wrong, the change itself will report it.
	if other, _ := c.describe(ctx, blocker); other != nil && other.InTransition() {
		p.RequeueAfter(followWithin)
		return fault.Waitingf("%s", c.behind(blocker))
	}
	c.queue.block("")
	c.hasTurn = true
	return nil
}

// started handles EKS's answer to a request to create or delete a profile.
func (c *cluster) started(ctx context.Context, name string, err error) error {
	p := scope.From(ctx)
	c.hasTurn = false
	busy := new(aws.BusyError)
	switch {
	case err == nil:
		c.queue.occupy(p, name)
		return nil
	case errors.As(err, &busy) && busy.Profile == "":
		return fault.Waitingf("waiting for cluster %q, which EKS is creating or updating", c.Cluster)
	case errors.As(err, &busy) && busy.Profile != name:
		c.queue.block(busy.Profile)
		return fault.Waitingf("%s", c.behind(busy.Profile))
	}

	// Siblings are not held up by trouble that is this profile's own.
	c.queue.Release(p.Resource)
	switch {
	case errors.As(err, &busy):
		return fault.Waitingf("waiting for EKS to accept a change to profile %q, which is not ACTIVE", name)
	case errors.Is(err, aws.ErrExists):
		return fault.Waitingf("EKS already has a profile named %q; waiting to see whose it is", name)
	case errors.Is(err, aws.ErrNoCluster):
		return c.absent()
	default:
		return err
	}
}

func (c *cluster) behind(name string) string {
	return "waiting for profile " + strconv.Quote(name) + ": EKS changes one profile of cluster " + strconv.Quote(c.Cluster) + " at a time"
}

func (c *cluster) absent() error {
	return fault.Waitingf("waiting for cluster %q to exist in %s; if it does, check the region and the config's account", c.Cluster, c.Region)
}

func (c *cluster) create(ctx context.Context, name string, want *profile.Desired, tags map[string]string) (*profile.Profile, error) {
	// Noted first, since the profile may come to exist even if no reply does.
	c.roster.saw(name, owner.Mark(tags[profile.OwnerTag]), c.clock.Now())
	out, err := c.client.CreateProfile(ctx, createInput(name, want, tags))
	if err := c.started(ctx, name, err); err != nil {
		return nil, err
	}
	return fromSDK(c.Location, name, out), nil
}

func (c *cluster) delete(ctx context.Context, name string) error {
	err := c.client.DeleteProfile(ctx, c.Cluster, name)
	if errors.Is(err, aws.ErrNoProfile) || errors.Is(err, aws.ErrNoCluster) {
		return nil
	}
	if err == nil {
		c.roster.deleting(name, c.clock.Now())
	}
	return c.started(ctx, name, err)
}

func (c *cluster) retag(ctx context.Context, p *profile.Profile, plan profile.TagPlan) error {
	err := c.client.Untag(ctx, p.ARN, plan.Remove)
	if err == nil {
		err = c.client.Tag(ctx, p.ARN, plan.Set)
	}
	if errors.Is(err, aws.ErrNoProfile) {
		return fault.Waitingf("EKS cannot find profile %q to tag it; waiting to see whether it is gone", p.Name)
	}
	return err
}
