package reference

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Check returns the error for which f could not be resolved in any cluster.
func (f Field) Check() error {
	var apiVersions []string
	for _, ref := range f.Refs {
		apiVersions = append(apiVersions, ref.APIVersion)
	}
	if len(f.Refs) == 0 && f.Selector != nil {
		if _, err := parseSelector(f.Selector); err != nil {
			return err
		}
		apiVersions = append(apiVersions, f.Selector.APIVersion)
	}
	for _, apiVersion := range apiVersions {
		if _, err := f.Target.parseAPIVersion(apiVersion); apiVersion != "" && err != nil {
			return err
		}
	}
	return nil
}

func parseSelector(s *v1alpha1.Selector) (labels.Selector, error) {
	selector, err := labels.Set(s.MatchLabels).AsValidatedSelector()
	if err != nil {
		return nil, fault.Invalidf("the selector's matchLabels are not valid Kubernetes labels; correct them")
	}
	return selector, nil
}

func (t Target) parseAPIVersion(apiVersion string) (schema.GroupVersion, error) {
	gv, err := schema.ParseGroupVersion(apiVersion)
	if err != nil || gv.Version == "" || !slices.Contains(t.Groups, gv.Group) {
		return gv, fault.Invalidf("apiVersion is %q; set it to <group>/<version>, with one of the groups %s", apiVersion, strings.Join(t.Groups, ", "))
	}
	return gv, nil
}
