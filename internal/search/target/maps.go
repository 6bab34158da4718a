package target

import (
	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// mapsResolver resolves an ElasticMapsServer of ECK's.
var mapsResolver = componentResolver{
	resource:      operator.TargetResource(v1alpha1.TargetElasticMapsServer),
	serviceSuffix: "-ems-http",
	port:          8080,
	needsLicence:  true,
}
