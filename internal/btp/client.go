// Package btp turns a provider config into a client for Service Manager. Its subpackages
// manage service instances and bindings.
package btp

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/config"
)

// Client returns the config's client, from a cache.
func Client(ctx context.Context, c *config.Config, cache *servicemanager.Cache) (*servicemanager.Client, error) {
	access, err := readAccess(ctx, c)
	if err != nil {
		return nil, err
	}
	return cache.Client(access)
}

func readAccess(ctx context.Context, c *config.Config) (servicemanager.Access, error) {
	if err := c.Use(config.ServiceManager); err != nil {
		return servicemanager.Access{}, err
	}
	ref := c.ServiceManager.Credentials.SecretRef
	secret, err := c.Secret(ctx, ref)
	if err != nil {
		return servicemanager.Access{}, err
	}
	return AccessIn(c, secret)
}

// AccessIn reads the Secret that a config's serviceManager section names.
func AccessIn(c *config.Config, secret *corev1.Secret) (servicemanager.Access, error) {
	ref := c.ServiceManager.Credentials.SecretRef
	fields := secret.Data
	if ref.Key != "" {
		key, err := c.ValueIn(secret, ref)
		if err != nil {
			return servicemanager.Access{}, err
		}
		fields = map[string][]byte{ref.Key: key}
	}
	access, err := servicemanager.ParseAccess(fields)
	if err != nil {
		return access, c.Unusable(ref, err)
	}
	access.Tenant = c.Tenant()
	return access, nil
}

// ClusterID returns the value of the label by which SAP's operator identifies a cluster.
func ClusterID(c *config.Config) string { return cmp.Or(c.ServiceManager.ClusterID, c.OwnerID) }
