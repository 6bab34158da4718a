package importer

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A Lister lists a cluster's resources.
type Lister interface {
	List(ctx context.Context, q input.Query) ([]input.Resource, error)
	Serves(kind schema.GroupKind) bool
}

// Gather lists the resources to import, and the related ones that their conversion reads. An
// empty namespace means the whole cluster.
func Gather(ctx context.Context, cluster Lister, namespace string) ([]input.Resource, error) {
	var queries []input.Query
	for _, s := range sources() {
		queries = append(queries, input.Query{Kind: s.GroupKind, Namespace: namespace})
	}
	found, err := listAll(ctx, cluster, queries)
	if err != nil {
		return nil, err
	}
	forIstio, err := gatherForIstio(ctx, cluster, namespace)
	if err != nil {
		return nil, err
	}
	found = append(found, forIstio...)
	forACK, err := listAll(ctx, cluster, ackQueries(found))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(found, func(r input.Resource) bool { return r.Group() == sapGroup }) {
		return slices.Concat(found, forACK), nil
	}
	forSAP, err := gatherForSAP(ctx, cluster, namespace)
	return slices.Concat(found, forACK, forSAP), err
}

func listAll(ctx context.Context, cluster Lister, queries []input.Query) ([]input.Resource, error) {
	var all []input.Resource
	for _, query := range queries {
		found, err := cluster.List(ctx, query)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func gatherForSAP(ctx context.Context, cluster Lister, namespace string) ([]input.Resource, error) {
	settings, err := listAll(ctx, cluster, []input.Query{
		{Kind: schema.GroupKind{Kind: "ConfigMap"}, Name: sapConfigMap},
		{Kind: clusterConfigKind},
		{Kind: configKind, Namespace: namespace, Name: sapSecret},
	})
	if err != nil {
		return nil, err
	}
	query := input.Query{Kind: schema.GroupKind{Kind: "Secret"}, OnlyNames: true}
	secrets, err := cluster.List(ctx, query)
	if err == nil && len(secrets) == 0 && namespace != "" {
		// A tenant may be allowed to list only its own Secrets.
		query.Namespace = namespace
		secrets, err = cluster.List(ctx, query)
	}
	secrets = slices.DeleteFunc(secrets, func(r input.Resource) bool { return !isSAPSecret(tree.Read[string](r.Node, "metadata.name")) })
	return slices.Concat(settings, secrets), err
}
