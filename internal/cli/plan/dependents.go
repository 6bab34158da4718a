package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/consumers"
)

// consumerKinds leads from a target's kind to the kind that acts through it.
var consumerKinds = map[live.Kind]live.Kind{live.ServiceInstance: live.ServiceBinding, live.SearchCluster: live.Association}

// dependency returns a managed resource's target, or else its config.
func dependency(mg live.Managed) live.Key {
	if target, _ := inventory.TargetOf(mg); inventory.IsOurs(target) {
		return target
	}
	return live.ConfigKey(mg.GetProviderConfigReference(), mg.GetNamespace())
}

// edited reports whether the API server will store another version of the resource.
func (e *edit) edited() bool {
	return e != nil && !e.rejected && e.after != nil && (e.before == nil || len(e.Changes) > 0)
}

// addDependents adds an edit for each resource whose config, target, Secret or grant the files change.
func (p *planner) addDependents(ctx context.Context) error {
	// Each kind comes after those that it depends on, so one round follows a whole chain.
	for _, kind := range live.ManagedKinds {
		candidates, err := p.candidates(ctx, kind)
		if err != nil {
			return err
		}
		for key, o := range candidates {
			mg, isManaged := o.(live.Managed)
			if isManaged && p.edits[key] == nil && !meta.WasDeleted(o) && p.affected(ctx, mg) {
				p.edits[key] = &edit{Item: newItem(key), before: o, after: copyOf(o)}
			}
		}
	}
	return nil
}

// affected reports whether the files change something that a resource depends on.
func (p *planner) affected(ctx context.Context, mg live.Managed) bool {
	editsUsedConfig := slices.ContainsFunc(inventory.UsedConfigs(mg), func(key live.Key) bool { return p.edits[key].edited() })
	if editsUsedConfig || p.changesParameterSecret(ctx, mg) || p.mayChangeAccess(ctx, mg) {
		return true
	}
	used := p.edits[dependency(mg)]
	if used == nil || used.edited() {
		return used != nil
	}
	target, isTarget := used.after.(live.Managed)
	return isTarget && p.affected(ctx, target)
}

// candidates returns the resources of a kind that may depend on what the files change.
func (p *planner) candidates(ctx context.Context, kind live.Kind) (map[live.Key]client.Object, error) {
	var causes []*edit
	for _, e := range p.edits {
		_, isManaged := e.before.(live.Managed)
		usedByKind := !e.key.Kind.Namespaced() || e.key.Kind == live.ProviderConfig || consumerKinds[e.key.Kind] == kind
		mayMatter := e.edited() || (isManaged && !e.inFiles)
		if usedByKind && mayMatter {
			causes = append(causes, e)
		}
	}
	readsSecrets := kind == live.ServiceInstance || kind == live.ServiceBinding
	forSecrets := readsSecrets && len(p.secretsInFiles()) > 0
	forAccess := slices.Contains(inventory.HolderKinds, kind) && p.changeOfRBAC(ctx, "") != rbacUnchanged
	if len(causes) == 0 && !forSecrets && !forAccess {
		return nil, nil
	}
	return p.visible(ctx, kind, causes...)
}

// visible returns all resources of a kind, or for a tenant those in the namespaces of the files.
// It then notes on each of the edits that may have other dependents that those are not shown.
func (p *planner) visible(ctx context.Context, kind live.Kind, causes ...*edit) (map[live.Key]client.Object, error) {
	all, err := p.list(ctx, kind, "")
	if !live.IsForbidden(err) {
		return all, err
	}
	for _, e := range causes {
		if usedElsewhere(e) {
			e.unknownf("Other namespaces use it too. What follows there is not shown, since %s.", err)
		}
	}
	namespaces := slices.Clone(p.namespaces)
	for key := range p.secretsInFiles() {
		namespaces = append(namespaces, key.Namespace)
	}
	all = map[live.Key]client.Object{}
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
		some, err := p.list(ctx, kind, namespace)
		// A tenant's context may name a namespace that the files do not use.
		if live.IsForbidden(err) && !slices.ContainsFunc(p.sortedEdits(), func(e *edit) bool { return e.Namespace == namespace }) {
			continue
		}
		if err != nil {
			return nil, err
		}
		maps.Copy(all, some)
	}
	return all, nil
}

func usedElsewhere(e *edit) bool {
	target, isTarget := e.before.(consumers.Target)
	if !isTarget || target.GetConsumers() == nil {
		return !e.key.Kind.Namespaced()
	}
	listed := target.GetConsumers()
	hasUnlisted := int(listed.Count) > len(listed.First)
	return hasUnlisted || slices.ContainsFunc(listed.First, func(c appstack.Consumer) bool { return c.Namespace != e.Namespace })
}
