package target

import "github.com/providerappstack/provider-appstack/internal/core/kube"

// enterpriseSearchResolver resolves an EnterpriseSearch of ECK's.
var enterpriseSearchResolver = componentResolver{
	resource:      kube.Resource{Group: "enterprisesearch.k8s.elastic.co", Version: "v1", Resource: "enterprisesearches"},
	serviceSuffix: "-ent-http",
	port:          3002,
}
