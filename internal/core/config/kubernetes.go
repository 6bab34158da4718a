package config

import (
	"context"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
)

// Cluster returns the Kubernetes cluster that the config points to. Clusters are cached.
func (c *Config) Cluster(ctx context.Context, clusters *kube.Clusters) (*kube.Cluster, error) {
	if err := c.Use(Kubernetes); err != nil {
		return nil, err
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

// CheckCluster logs in with the kubernetes section.
func (c *Config) CheckCluster(ctx context.Context, clusters *kube.Clusters) (Login, error) {
	cluster, err := c.Cluster(ctx, clusters)
	if err != nil {
		return Login{}, err
	}
	if cluster.Local() {
		// The provider has read this config with that identity, so it works.
		return Login{Identity: "the provider itself"}, nil
	}
	identity, err := cluster.Identity(ctx)
	return Login{Identity: identity, Expires: cluster.Expires()}, err
}
