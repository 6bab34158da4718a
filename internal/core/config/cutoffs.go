package config

import (
	"cmp"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// Cutoffs returns the values of revoke-before or rotate-before on the config, on its Others and on
// the target, which cover every credential under them. With an error it still returns the valid ones.
func (c *Config) Cutoffs(annotation string) (rotation.Cutoffs, error) {
	onConfig, configErr := rotation.ParseCutoff(c.annotations, annotation, c.String())
	for _, other := range c.Others {
		// A value that is no time is reported by the resources that use that config.
		onOther, _ := rotation.ParseCutoff(other.annotations, annotation, "")
		onConfig = append(onConfig, onOther...)
	}
	if c.Target == nil {
		return onConfig, configErr
	}
	onTarget, targetErr := rotation.ParseCutoff(c.Target.GetAnnotations(), annotation, "the target "+client.ObjectKeyFromObject(c.Target).String())
	return slices.Concat(onConfig, onTarget), cmp.Or(configErr, targetErr)
}
