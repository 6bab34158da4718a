package target

import (
	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// packageRegistryResolver resolves a PackageRegistry of ECK's.
var packageRegistryResolver = componentResolver{
	resource:      operator.TargetResource(v1alpha1.TargetPackageRegistry),
	serviceSuffix: "-epr-http",
	port:          8080,
}
