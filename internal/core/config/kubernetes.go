package config

import (
	"context"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Cluster returns the Kubernetes cluster that the config points to. Clusters are cached.
func (c *Config) Cluster(ctx context.Context, clusters *kube.Clusters) (*kube.Cluster, error) {
	if c.Kubernetes == nil {
		return nil, fault.Invalidf("%s has no kubernetes section; add one, or name another config in providerConfigRef", c)
	}
	creds := c.Kubernetes.Credentials
	if creds.Source == v1alpha1.SourceInjectedIdentity {
		return clusters.Local, c.MayUseProvider("identity")
	}
	kubeconfig, err := c.SecretValue(ctx, creds.SecretRef)
	if err != nil {
		return nil, err
	}
	cluster, err := clusters.For(kubeconfig, c.Tenant())
	if err != nil {
		return nil, c.Unusable(*creds.SecretRef, err)
	}
	return cluster, nil
}
