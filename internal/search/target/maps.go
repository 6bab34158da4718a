package target

import "github.com/providerappstack/provider-appstack/internal/core/kube"

// mapsResolver resolves an ElasticMapsServer of ECK's.
var mapsResolver = componentResolver{
	resource:      kube.Resource{Group: "maps.k8s.elastic.co", Version: "v1alpha1", Resource: "elasticmapsservers"},
	serviceSuffix: "-ems-http",
	port:          8080,
	needsLicence:  true,
}
