package target

import (
	"cmp"
	"context"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// apmServerResolver resolves an ApmServer of ECK's. All of its clients share one token.
var apmServerResolver = componentResolver{
	resource:      operator.TargetResource(v1alpha1.TargetAPMServer),
	serviceSuffix: "-apm-http",
	port:          8200,
	token:         apmToken,
}

func apmToken(ctx context.Context, ns kube.Namespace, server string) (string, error) {
	const key = "secret-token"
	name := server + "-apm-token"
	secret, err := ns.Secret(ctx, name)
	if secret == nil || len(secret.Data[key]) == 0 {
		return "", cmp.Or(err, fault.Queuedf("waiting for Secret %s/%s to have the key %s", ns.Name, name, key))
	}
	return string(secret.Data[key]), nil
}
