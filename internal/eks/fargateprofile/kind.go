// Package fargateprofile reconciles FargateProfiles.
package fargateprofile

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/utils/clock"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
	"github.com/providerappstack/provider-appstack/internal/eks/profile"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

// maxClusters bounds the number of profile caches, of queues and of censuses.
const maxClusters = 16384

type resource = eksv1alpha1.FargateProfile

// state is what a resource remembers between reconciles.
type state struct {
	// deleteBackoff spaces out the deletes of a profile that is DELETE_FAILED.
	deleteBackoff scope.Backoff
	lastRead      lastRead
	reconciles    uint64
}

// Kind registers FargateProfile.
func Kind() lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: eksv1alpha1.AddToScheme,
		References:  eks.References,
		Outline:     outline,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			c := &connector{
				clock:    env.Clock,
				poll:     env.Poll,
				censuses: memo.New[string, *census](maxClusters),
				clients:  aws.NewCache(env.Outbound),
				caches:   memo.New[cacheKey, *profileCache](maxClusters),
				queues:   memo.New[queueKey, *queue](maxClusters),
			}
			return c.connect
		},
	}
}

// A connector holds what all FargateProfiles share.
type connector struct {
	clock    clock.PassiveClock
	poll     time.Duration
	censuses *memo.Cache[string, *census]
	clients  *aws.Cache
	caches   *memo.Cache[cacheKey, *profileCache]
	queues   *memo.Cache[queueKey, *queue]
}

// A cacheKey includes the client, because IAM may show a profile to one identity and not to another.
type cacheKey struct {
	client  *aws.Client
	cluster string
}

// A queueKey identifies a cluster, so that all configs that lead to it share one queue.
type queueKey struct {
	endpoint, account string
	location          profile.Location
}

func (c *connector) connect(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
	mg, cfg := req.Resource, req.Config
	access, err := eks.Access(ctx, cfg)
	if err != nil {
		return nil, err
	}
	e := &external{state: req.State, clock: c.clock, claim: cfg.Claim(mg), defaultTags: cfg.AWS.DefaultTags}
	e.limits = profile.Limits{Config: cfg.String(), AWS: cfg.AWS, Namespace: mg.Namespace}
	e.poll = c.poll
	e.goesByList = c.mayGoByList(ctx, req)
	for _, at := range locations(mg) {
		client, err := c.clients.Client(ctx, access, at.Region)
		if err != nil {
			return nil, err
		}
		e.account, err = client.Account(ctx)
		if err != nil {
			return nil, err
		}
		e.clusters = append(e.clusters, &cluster{
			Location:  at,
			client:    client,
			clock:     c.clock,
			deleting:  meta.WasDeleted(mg),
			cache:     c.caches.Get(cacheKey{client, at.Cluster}, newProfileCache),
			queue:     c.queues.Get(queueKey{access.Endpoint, e.account, at}, func() *queue { return &queue{} }),
			described: map[string]*profile.Profile{},
		})
	}
	return e, nil
}
