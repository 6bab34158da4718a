package istiod

import (
	meshv1alpha1 "istio.io/api/mesh/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const wantSelector = "must be a label selector: valid label keys and values, In or NotIn with values, and Exists or DoesNotExist with none"

func checkSelectors(r *report, config *meshv1alpha1.MeshConfig) {
	for i, selector := range config.GetDiscoverySelectors() {
		if !isSelector(asKubernetes(selector)) {
			r.add(Harmful, tree.Item("discoverySelectors", i), wantSelector+"; "+dropsSelectors)
		}
	}
	for i, scope := range config.GetServiceScopeConfigs() {
		path := tree.Item("serviceScopeConfigs", i)
		if !isSelector(asKubernetes(scope.GetNamespaceSelector())) {
			r.invalidf(path+".namespaceSelector", wantSelector)
		}
		if !isSelector(asKubernetes(scope.GetServicesSelector())) {
			r.invalidf(path+".servicesSelector", wantSelector)
		}
	}
}

func asKubernetes(selector *meshv1alpha1.LabelSelector) metav1.LabelSelector {
	converted := metav1.LabelSelector{MatchLabels: selector.GetMatchLabels()}
	for _, e := range selector.GetMatchExpressions() {
		requirement := metav1.LabelSelectorRequirement{Key: e.GetKey(), Operator: metav1.LabelSelectorOperator(e.GetOperator()), Values: e.GetValues()}
		converted.MatchExpressions = append(converted.MatchExpressions, requirement)
	}
	return converted
}

func isSelector(selector metav1.LabelSelector) bool {
	_, err := metav1.LabelSelectorAsSelector(&selector)
	return err == nil
}
