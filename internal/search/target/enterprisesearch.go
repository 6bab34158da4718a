package target

import (
	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// enterpriseSearchResolver resolves an EnterpriseSearch of ECK's.
var enterpriseSearchResolver = componentResolver{
	resource:      operator.TargetResource(v1alpha1.TargetEnterpriseSearch),
	serviceSuffix: "-ent-http",
	port:          3002,
}
