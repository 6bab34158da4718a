package migrate

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/input"
	"github.com/providerappstack/provider-appstack/internal/istio/tree"
)

// A Lister lists a cluster's resources.
type Lister interface {
	List(ctx context.Context, q input.Query) ([]input.Resource, error)
}

// Gather returns what a namespace, or with none the whole cluster, has to import.
func Gather(ctx context.Context, cluster Lister, namespace string) ([]input.Resource, error) {
	var all []input.Resource
	for _, s := range sources() {
		found, err := cluster.List(ctx, input.Query{Kind: s.GroupKind, Namespace: namespace})
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	if !slices.ContainsFunc(all, func(r input.Resource) bool { return r.Group() == sapGroup }) {
		return all, nil
	}

	settings, err := cluster.List(ctx, input.Query{Kind: schema.GroupKind{Kind: "ConfigMap"}, Name: sapConfigMap})
	if err != nil {
		return nil, err
	}
	query := input.Query{Kind: schema.GroupKind{Kind: "Secret"}, OnlyNames: true}
	secrets, err := cluster.List(ctx, query)
	if query.Namespace = namespace; err == nil && len(secrets) == 0 && namespace != "" {
		// A tenant may list only its own.
		secrets, err = cluster.List(ctx, query)
	}
	secrets = slices.DeleteFunc(secrets, func(r input.Resource) bool { return !isSAPSecret(tree.Get[string](r.Value, "metadata.name")) })
	return slices.Concat(all, settings, secrets), err
}
