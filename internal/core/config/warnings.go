package config

import (
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/xhit/go-str2duration/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// IgnoredReference returns a warning if a resource names another config than its target's, which
// it acts through. The CRD's default cannot be told from a choice, so that gives none.
func IgnoredReference(own, used *xpv2.ProviderConfigReference, target string) []string {
	byDefault := xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: "default"}
	if own == nil || *own == byDefault || *own == *used {
		return nil
	}
	return []string{fmt.Sprintf("providerConfigRef names %s %q, which is not used: this resource acts through %s %q, the config of %s; remove providerConfigRef",
		own.Kind, own.Name, used.Kind, used.Name, target)}
}

// CredentialWarnings returns the settings of mg that the config overrides.
func (c *Config) CredentialWarnings(mg rotation.Resource) []string {
	own, err := rotation.ParsePolicy(mg.RotationPolicy(), mg.ConsumerSettings())
	used := own.Within(rotation.MaxAge(c.Rotation))
	askedForNothing := mg.RotationPolicy() == nil && used.MaxWait == own.MaxWait
	if err != nil || askedForNothing || used == own {
		return c.Warnings
	}
	shortened := fmt.Sprintf("%s has a rotation.maxAge of %s, so the credential is replaced every %s, with an overlap of %s",
		c, c.Rotation.MaxAge, str2duration.String(used.Every), str2duration.String(used.Overlap))
	if used.MaxWait != own.MaxWait {
		shortened += " and a maxWait of " + str2duration.String(used.MaxWait)
	}
	return append(slices.Clone(c.Warnings), shortened)
}
