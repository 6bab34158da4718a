// Package fargateprofile reconciles FargateProfiles.
package fargateprofile

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/eks"
	"github.com/providerappstack/provider-appstack/internal/eks/aws"
)

type resource = eksv1alpha1.FargateProfile

// Kind registers FargateProfile.
func Kind() lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: eksv1alpha1.AddToScheme,
		References:  references,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			c := &connector{clients: aws.NewCache(env.Outbound), rosters: newRosters(), queues: newQueues()}
			return c.connect
		},
	}
}

// A connector holds what all FargateProfiles share.
type connector struct {
	clients *aws.Cache
	rosters *rosters
	queues  *queues
}

func (c *connector) connect(ctx context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
	access, err := eks.Access(ctx, cfg)
	if err != nil {
		return nil, err
	}
	e := &external{claim: cfg.Claim(mg), defaultTags: cfg.AWS.DefaultTags}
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
			deleting: meta.WasDeleted(mg),
			roster:   c.rosters.of(client, at.Cluster),
			// Configs that lead to one cluster share its queue.
			queue: c.queues.of(fmt.Sprint(access.Endpoint, " ", e.account, " ", at)),
		})
	}
	return e, nil
}
