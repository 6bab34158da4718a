package config

import (
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// ignoredReference returns a warning if a resource names another config than its target's, which
// it acts through. The CRD's default cannot be told from a choice, so that gives none.
func ignoredReference(own, used *xpv2.ProviderConfigReference, target string) []string {
	byDefault := xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: "default"}
	if own == nil || *own == byDefault || *own == *used {
		return nil
	}
	return []string{fmt.Sprintf("providerConfigRef names %s %q, which is not used: this resource acts through %s %q, the config of %s; remove providerConfigRef",
		own.Kind, own.Name, used.Kind, used.Name, target)}
}
