package target

import "github.com/providerappstack/provider-appstack/internal/core/kube"

// packageRegistryResolver resolves a PackageRegistry of ECK's.
var packageRegistryResolver = componentResolver{
	resource:      kube.Resource{Group: "packageregistry.k8s.elastic.co", Version: "v1alpha1", Resource: "packageregistries"},
	serviceSuffix: "-epr-http",
	port:          8080,
}
