package grant

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
)

// References lists the field of an Association that a selector can fill.
func References(mg *v1alpha1.Association) []reference.Field {
	p := &mg.Spec.ForProvider
	// targetRef is immutable, so the selector is ignored once it is set.
	if p.TargetSelector == nil || p.TargetRef != nil {
		return nil
	}
	return []reference.Field{{
		Name:     "targetRef",
		Target:   reference.Target{Kind: v1alpha1.SearchClusterKind, Groups: []string{v1alpha1.Group}, Value: (*unstructured.Unstructured).GetName},
		Selector: &appstack.Selector{Selector: *p.TargetSelector},
		Fill: func(v []string) {
			p.TargetRef = &v1alpha1.TargetReference{Kind: v1alpha1.TargetSearchCluster, Name: v[0]}
		},
	}}
}
