package credentials

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// findOwner returns the target or the config if the selection is all under it, and it lies in the
// scope. An annotation there also reaches paused resources, and those that the user cannot read.
func findOwner(ctx context.Context, v *inventory.Inventory, s Selection, f filter) (client.Object, error) {
	key := cmp.Or(f.target, f.config)
	narrowed := len(s.Names) > 0 || s.HasSelector() || (isSet(f.target) && isSet(f.config))
	if narrowed || !inventory.IsOurs(key) || !s.Contains(key) {
		return nil, nil
	}
	// If it is gone, its consumers may still hold credentials, and each takes the annotation itself.
	return v.Get(ctx, key)
}

func (r *Request) addAllUnderOwner(ctx context.Context, v *inventory.Inventory, f filter) error {
	key := live.KeyOf(r.owner)
	r.Notes = append(r.Notes, fmt.Sprintf("this covers every credential under %s, in all namespaces", key))
	holders, err := Selection{}.holders(ctx, v, f)
	if !live.IsForbidden(err) || key.Namespace == "" {
		r.add(holders...)
		return err
	}

	home := inventory.Scope{Namespace: key.Namespace}
	holders, err = Selection{Scope: home}.holders(ctx, v, f)
	if err != nil {
		return err
	}
	r.add(holders...)
	targets, err := r.targetsUnderOwner(ctx, v, home)
	if err != nil {
		return err
	}
	for _, t := range targets {
		if err := r.addFromStatus(ctx, v, t); err != nil {
			return err
		}
	}
	return nil
}

// A target is a resource whose status lists its consumers.
type target interface {
	live.Managed

	GetConsumers() *v1alpha1.Consumers
}

func (r *Request) targetsUnderOwner(ctx context.Context, v *inventory.Inventory, home inventory.Scope) ([]target, error) {
	if t, isTarget := r.owner.(target); isTarget {
		return []target{t}, nil
	}
	objects, err := v.List(ctx, home, live.ServiceInstance, live.SearchCluster)
	var targets []target
	for _, o := range objects {
		if t, ok := o.(target); ok && live.ConfigKey(t.GetProviderConfigReference(), t.GetNamespace()) == live.KeyOf(r.owner) {
			targets = append(targets, t)
		}
	}
	return targets, err
}

// addFromStatus adds a target's consumers in other namespaces, for a user who may not list those.
func (r *Request) addFromStatus(ctx context.Context, v *inventory.Inventory, t target) error {
	kind := live.ServiceBinding
	if live.KeyOf(t).Kind == live.SearchCluster {
		kind = live.Association
	}
	consumers := cmp.Or(t.GetConsumers(), &v1alpha1.Consumers{})
	unnamed := int(consumers.Count) - r.countAt(t)
	for _, consumer := range consumers.First {
		if consumer.Namespace == t.GetNamespace() {
			continue
		}
		unnamed--
		key := live.Key{Kind: kind, Namespace: consumer.Namespace, Name: consumer.Name}
		o, err := v.Get(ctx, key)
		switch holder, exists := o.(inventory.Holder); {
		case live.IsForbidden(err):
			r.entries = append(r.entries, &entry{key: key, outlook: outlook{state: Planned, text: "is covered too; " + err.Error()}})
		case err != nil:
			return err
		case exists:
			r.add(holder)
		}
	}
	if unnamed > 0 && int(consumers.Count) > len(consumers.First) {
		right := live.Right{Verb: "list", Resource: kind.Resource()}
		r.unseen = errors.Errorf("%s has %d more in other namespaces, and you may not %s", live.KeyOf(t), unnamed, right)
		r.Notes = append(r.Notes, r.unseen.Error())
	}
	return nil
}

// countAt counts the entries that hold a credential on a target, and are in its namespace.
func (r *Request) countAt(t target) int {
	count := 0
	for _, e := range r.entries {
		key, _ := inventory.TargetOf(e.holder)
		if key == live.KeyOf(t) && e.key.Namespace == key.Namespace && e.holder.CredentialStatus().ID != "" {
			count++
		}
	}
	return count
}
