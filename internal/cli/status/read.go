package status

import (
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// Read reports on a scope, and on the targets and configs that its resources lead to. If only is not
// nil, it reports on that object, on what that leads to, and on the scope's resources that lead to it.
func Read(ctx context.Context, cluster *live.Cluster, scope inventory.Scope, only *live.Key) (*Report, error) {
	now, err := cluster.Now(ctx)
	if err != nil {
		return nil, err
	}
	r := &reader{inventory: inventory.New(cluster), nodes: map[live.Key]*node{}}
	if only != nil {
		err = r.addWithDependents(ctx, scope, *only)
	} else {
		err = r.addScope(ctx, scope)
	}
	if err != nil {
		return nil, err
	}
	if err := r.addWorkloads(ctx); err != nil {
		return nil, err
	}
	report := newReport(slices.Collect(maps.Values(r.nodes)), now)
	report.Notes = r.inventory.Notes()
	report.Incomplete = r.incomplete
	return report, nil
}

type reader struct {
	inventory  *inventory.Inventory
	nodes      map[live.Key]*node
	incomplete bool
}

func (r *reader) addScope(ctx context.Context, scope inventory.Scope) error {
	kinds := append([]live.Kind{live.ProviderConfig}, live.ManagedKinds...)
	if scope.Namespace == "" {
		kinds = live.Kinds
	}
	objects, err := r.list(ctx, scope, kinds)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if _, err := r.add(ctx, live.KeyOf(o)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addWithDependents(ctx context.Context, scope inventory.Scope, key live.Key) error {
	o, err := r.inventory.Get(ctx, key)
	if err != nil {
		return err
	}
	if o == nil {
		return errors.Errorf("%s does not exist; check its name, and give its namespace as -n", key)
	}
	if _, err := r.add(ctx, key); err != nil {
		return err
	}
	candidates, err := r.list(ctx, scope, dependentKinds(key.Kind))
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		depends, err := r.dependsOn(ctx, candidate, key)
		if depends {
			_, err = r.add(ctx, live.KeyOf(candidate))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func dependentKinds(kind live.Kind) []live.Kind {
	switch kind {
	case live.ProviderConfig, live.ClusterProviderConfig:
		return live.ManagedKinds
	case live.ServiceInstance:
		return []live.Kind{live.ServiceBinding}
	case live.SearchCluster:
		return []live.Kind{live.Association}
	default:
		return nil
	}
}

func (r *reader) dependsOn(ctx context.Context, o client.Object, key live.Key) (bool, error) {
	mg, isManaged := o.(live.Managed)
	if !isManaged || slices.Contains(live.ManagedKinds, key.Kind) {
		target, _ := inventory.TargetOf(o)
		return target == key, nil
	}
	config, err := r.inventory.ConfigOf(ctx, mg)
	return config == key || slices.Contains(inventory.UsedConfigs(mg), key), err
}

// list goes on past a kind that the user may not list.
func (r *reader) list(ctx context.Context, scope inventory.Scope, kinds []live.Kind) ([]client.Object, error) {
	var all []client.Object
	for _, kind := range kinds {
		objects, err := r.inventory.List(ctx, scope, kind)
		// A config that any resource uses is still followed.
		if live.IsForbidden(err) && slices.Contains(live.ManagedKinds, kind) {
			r.incomplete = true
		}
		if err := r.inventory.Tolerate(err, "those are left out"); err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// add returns an object's node, with those of its target and its config.
func (r *reader) add(ctx context.Context, key live.Key) (*node, error) {
	if known := r.nodes[key]; known != nil {
		return known, nil
	}
	o, hidden, err := r.inventory.Follow(ctx, key)
	n := &node{key: key, object: o, hidden: hidden}
	r.nodes[key] = n
	mg, isManaged := o.(live.Managed)
	if !isManaged {
		return n, err
	}

	for _, used := range inventory.UsedConfigs(mg) {
		config, _, err := r.inventory.Follow(ctx, used)
		if err != nil {
			return n, err
		}
		n.usedConfigs = append(n.usedConfigs, &node{key: used, object: config})
	}
	config, err := r.inventory.ConfigOf(ctx, mg)
	if config != (live.Key{}) && err == nil {
		n.config, err = r.add(ctx, config)
	}
	target, hasTarget := inventory.TargetOf(mg)
	if !hasTarget || err != nil {
		return n, err
	}
	n.target, err = r.add(ctx, target)
	if n.target.object == nil && n.target.config == nil {
		// A target that was not read is drawn under its first consumer's config.
		n.target.config = n.config
	}
	return n, err
}

func (r *reader) addWorkloads(ctx context.Context) error {
	var objects []client.Object
	for _, n := range r.nodes {
		objects = append(objects, n.object)
	}
	workloads, err := r.inventory.Workloads(ctx, inventory.Holders(objects))
	for key, names := range workloads {
		r.nodes[key].workloads = names
	}
	return err
}
