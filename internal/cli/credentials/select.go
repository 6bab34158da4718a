// Package credentials lists the published credentials, and asks the provider to rotate or revoke
// them. It never reads a Secret. Start reading at List, and at Prepare.
package credentials

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// A Selection is the user's choice of credentials. Each part that is set narrows it.
type Selection struct {
	inventory.Scope

	// Home is the namespace of a name that gives none. It is set even if the scope is all namespaces.
	Home string
	// Names are each KIND/NAME or NAME.
	Names []string
	// Target is KIND/NAME or KIND/NAMESPACE/NAME. Without names or labels, it selects in all namespaces.
	Target string
	// Config is NAME or KIND/NAME.
	Config string
}

// picksHolders reports whether the user has chosen holders by name or by label. Those stay within the scope.
func (s Selection) picksHolders() bool { return len(s.Names) > 0 || s.HasSelector() }

// A filter keeps the credentials under a target and a config. A zero key keeps all.
type filter struct{ target, config live.Key }

func (s Selection) filter(ctx context.Context, v *inventory.Inventory) (filter, error) {
	var f filter
	var err error
	if s.Target != "" {
		f.target, err = parseTarget(s.Target, s.Home)
	}
	if s.Config != "" && err == nil {
		f.config, err = findConfig(ctx, v, s.Config, s.Home)
	}
	return f, err
}

func (f filter) apply(ctx context.Context, v *inventory.Inventory, holders []inventory.Holder) ([]inventory.Holder, error) {
	var kept []inventory.Holder
	for _, holder := range holders {
		if target, _ := inventory.TargetOf(holder); isSet(f.target) && target != f.target {
			continue
		}
		if isSet(f.config) {
			config, err := v.ConfigOf(ctx, holder)
			if err != nil {
				return nil, err
			}
			if config != f.config && !slices.Contains(inventory.UsedConfigs(holder), f.config) {
				continue
			}
		}
		kept = append(kept, holder)
	}
	return kept, nil
}

func isSet(key live.Key) bool { return key != live.Key{} }

// holders returns the selected resources, in the order of their keys.
func (s Selection) holders(ctx context.Context, v *inventory.Inventory, f filter) ([]inventory.Holder, error) {
	if len(s.Names) == 0 {
		if isSet(f.config) {
			// This saves a call for each target. After a failure, each is read alone.
			_, _ = v.List(ctx, inventory.Scope{Namespace: s.Namespace}, live.ServiceInstance, live.SearchCluster)
		}
		objects, err := v.List(ctx, s.Scope, inventory.HolderKinds...)
		if err != nil {
			return nil, err
		}
		return f.apply(ctx, v, inventory.Holders(objects))
	}
	if s.Namespace == "" || s.HasSelector() {
		return nil, errors.New("names do not go with -A or -l; give their namespace as -n")
	}
	var named []inventory.Holder
	for _, name := range s.Names {
		holder, err := findHolder(ctx, v, name, s.Home)
		if err != nil {
			return nil, err
		}
		named = append(named, holder)
	}
	// The inventory has one object for a name that is given twice.
	slices.SortFunc(named, func(a, b inventory.Holder) int { return live.KeyOf(a).Compare(live.KeyOf(b)) })
	return f.apply(ctx, v, slices.Compact(named))
}

func findHolder(ctx context.Context, v *inventory.Inventory, word, namespace string) (inventory.Holder, error) {
	keys := []live.Key{{Kind: live.ServiceBinding, Namespace: namespace, Name: word}, {Kind: live.Association, Namespace: namespace, Name: word}}
	if strings.Contains(word, "/") {
		key, err := live.ParseKey(word, namespace)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(inventory.HolderKinds, key.Kind) {
			return nil, errors.Errorf("%s holds no credential; name a ServiceBinding or an Association, or use --target or --config", key)
		}
		keys = []live.Key{key}
	}
	var found []inventory.Holder
	for _, key := range keys {
		o, err := v.Get(ctx, key)
		if err != nil {
			return nil, err
		}
		if holder, exists := o.(inventory.Holder); exists {
			found = append(found, holder)
		}
	}
	switch len(found) {
	case 0:
		return nil, errors.Errorf("namespace %s has no ServiceBinding or Association %q; see appstack credentials list", namespace, word)
	case 1:
		return found[0], nil
	default:
		return nil, errors.Errorf("%[1]q is both a ServiceBinding and an Association; give servicebinding/%[1]s or association/%[1]s", word)
	}
}

// otherTargets are the kinds in a targetRef that are not the provider's own.
var otherTargets = []searchv1alpha1.TargetKind{
	searchv1alpha1.TargetElasticsearch, searchv1alpha1.TargetKibana, searchv1alpha1.TargetSecret, searchv1alpha1.TargetAPMServer,
	searchv1alpha1.TargetAgent, searchv1alpha1.TargetEnterpriseSearch, searchv1alpha1.TargetElasticMapsServer, searchv1alpha1.TargetPackageRegistry,
}

func parseTarget(word, namespace string) (live.Key, error) {
	parts := strings.Split(word, "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return live.Key{}, errors.Errorf("--target %q is not KIND/NAME or KIND/NAMESPACE/NAME; give for example serviceinstance/db", word)
	}
	key := live.Key{Namespace: namespace, Name: parts[len(parts)-1]}
	if len(parts) == 3 {
		key.Namespace = parts[1]
	}
	for _, other := range otherTargets {
		if strings.EqualFold(parts[0], string(other)) {
			key.Kind = inventory.TargetKind(other)
			return key, nil
		}
	}
	key.Kind, _ = live.ParseKind(parts[0])
	if key.Kind != live.ServiceInstance && key.Kind != live.SearchCluster {
		return live.Key{}, errors.Errorf("--target: %q is no kind of target; give ServiceInstance, SearchCluster or one of %v", parts[0], otherTargets)
	}
	return key, nil
}

// findConfig takes a bare name for the namespace's ProviderConfig if that exists, and else for a ClusterProviderConfig.
func findConfig(ctx context.Context, v *inventory.Inventory, word, namespace string) (live.Key, error) {
	if strings.Contains(word, "/") {
		key, err := live.ParseKey(word, namespace)
		if err == nil && key.Kind != live.ProviderConfig && key.Kind != live.ClusterProviderConfig {
			err = errors.Errorf("%s is no config; give providerconfig/NAME or clusterproviderconfig/NAME", key)
		}
		return key, errors.Wrap(err, "--config")
	}
	own, shared := live.Key{Kind: live.ProviderConfig, Namespace: namespace, Name: word}, live.Key{Kind: live.ClusterProviderConfig, Name: word}
	ownConfig, err := v.Get(ctx, own)
	if err != nil {
		return live.Key{}, err
	}
	sharedConfig, err := v.Get(ctx, shared)
	hidden := live.IsForbidden(err)
	switch {
	case err != nil && !hidden:
		return live.Key{}, err
	case ownConfig != nil && sharedConfig != nil:
		return live.Key{}, errors.Errorf("--config %[1]s is both a ProviderConfig and a ClusterProviderConfig; give providerconfig/%[1]s or clusterproviderconfig/%[1]s", word)
	case ownConfig != nil:
		return own, nil
	case sharedConfig != nil, hidden:
		return shared, nil
	default:
		return live.Key{}, errors.Errorf("--config: there is no ClusterProviderConfig %q, and no such ProviderConfig in namespace %s", word, namespace)
	}
}
