package operator

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

var targetResources = map[v1alpha1.TargetKind]schema.GroupVersionResource{
	v1alpha1.TargetSearchCluster:     v1alpha1.GroupVersion.WithResource("searchclusters"),
	v1alpha1.TargetElasticsearch:     For(v1alpha1.OperatorECK).Traits().Resources[0],
	v1alpha1.TargetKibana:            KibanaResource(),
	v1alpha1.TargetAPMServer:         {Group: "apm.k8s.elastic.co", Version: "v1", Resource: "apmservers"},
	v1alpha1.TargetAgent:             {Group: "agent.k8s.elastic.co", Version: "v1alpha1", Resource: "agents"},
	v1alpha1.TargetEnterpriseSearch:  {Group: "enterprisesearch.k8s.elastic.co", Version: "v1", Resource: "enterprisesearches"},
	v1alpha1.TargetElasticMapsServer: {Group: "maps.k8s.elastic.co", Version: "v1alpha1", Resource: "elasticmapsservers"},
	v1alpha1.TargetPackageRegistry:   {Group: "packageregistry.k8s.elastic.co", Version: "v1alpha1", Resource: "packageregistries"},
}

// TargetResource returns the resource behind a kind of targetRef. It is empty for a Secret, which needs no grant.
func TargetResource(kind v1alpha1.TargetKind) schema.GroupVersionResource {
	return targetResources[kind]
}
