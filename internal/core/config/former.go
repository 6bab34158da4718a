package config

import (
	"context"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Is reports whether c is the config that a status names. A nil c is none.
func (c *Config) Is(used v1alpha1.UsedConfig) bool {
	return c != nil && c.Namespace == used.Namespace && c.Name == used.Name
}

// Former reads and watches the configs that a status names. It leaves out current, and those that are deleted.
func (r *Resolver) Former(ctx context.Context, used []v1alpha1.UsedConfig, current *Config) ([]*Config, error) {
	var all []*Config
	for _, u := range slices.DeleteFunc(slices.Clone(used), current.Is) {
		switch cfg, _, err := r.find(ctx, u.Reference(), u.Namespace, u.Namespace); {
		case err == nil:
			all = append(all, cfg)
		case !fault.Is(err, fault.Invalid):
			return all, err
		}
	}
	return all, nil
}

// MovingFrom returns the config that a resource used last, if it has yet to reach its credentials
// through c, and otherwise nil. The result is only for revoking, and has the same cutoffs as c.
func (c *Config) MovingFrom(used []v1alpha1.UsedConfig) *Config {
	for _, other := range c.Others {
		if other.Is(used[len(used)-1]) {
			other.Target = c.Target
			other.Others = append([]*Config{c}, c.Others...)
			return other.deny(fault.Invalidf("this resource no longer uses %s", other))
		}
	}
	return nil
}
