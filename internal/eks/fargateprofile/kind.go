// Package fargateprofile reconciles FargateProfiles.
package fargateprofile

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/utils/clock"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
)

type resource = eksv1alpha1.FargateProfile

// state is what a resource remembers between reconciles.
type state struct {
	// deleteBackoff spaces out the deletes of a profile that is DELETE_FAILED.
	deleteBackoff scope.Backoff
}

// Kind registers FargateProfile.
func Kind() lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: eksv1alpha1.AddToScheme,
		References:  references,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			c := &connector{clock: env.Clock, clients: aws.NewCache(env.Outbound), rosters: newRosters(), queues: newQueues()}
			return c.connect
		},
	}
}

// A connector holds what all FargateProfiles share.
type connector struct {
	clock   clock.PassiveClock
	clients *aws.Cache
	rosters *rosters
	queues  *queues
}

func (c *connector) connect(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
	mg, cfg := req.Resource, req.Config
	access, err := eks.Access(ctx, cfg)
	if err != nil {
		return nil, err
	}
	e := &external{state: req.State, clock: c.clock, claim: cfg.Claim(mg), defaultTags: cfg.AWS.DefaultTags}
	for _, at := range locations(mg) {
		client, err := c.clients.Client(ctx, access, at.Region)
		if err != nil {
			return nil, err
		}
		if e.account, err = client.Account(ctx); err != nil {
			return nil, err
		}
		e.clusters = append(e.clusters, &cluster{
			Location: at,
			client:   client,
			clock:    c.clock,
			deleting: meta.WasDeleted(mg),
			roster:   c.rosters.of(client, at.Cluster),
			// Configs that lead to one cluster share its queue.
			queue: c.queues.of(fmt.Sprint(access.Endpoint, " ", e.account, " ", at)),
		})
	}
	return e, nil
}
