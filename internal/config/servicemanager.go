package config

import (
	"cmp"
	"context"

	"github.com/providerappstack/provider-appstack/internal/clients/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/fault"
)

// ServiceManagerClient returns the config's client, from a cache.
func (c *Config) ServiceManagerClient(ctx context.Context, cache *servicemanager.Cache) (*servicemanager.Client, error) {
	access, err := c.serviceManagerAccess(ctx)
	if err != nil {
		return nil, err
	}
	return cache.Client(access)
}

func (c *Config) serviceManagerAccess(ctx context.Context) (servicemanager.Access, error) {
	if c.ServiceManager == nil {
		return servicemanager.Access{}, fault.Invalidf("%s has no serviceManager section; add one, or name another config in providerConfigRef", c)
	}
	ref := c.ServiceManager.Credentials.SecretRef
	secret, err := c.secret(ctx, ref)
	if err != nil {
		return servicemanager.Access{}, err
	}
	fields := secret.Data
	if ref.Key != "" {
		key, err := c.secretValue(ctx, &ref)
		if err != nil {
			return servicemanager.Access{}, err
		}
		fields = map[string][]byte{ref.Key: key}
	}
	access, err := servicemanager.ParseAccess(fields)
	if err != nil {
		return access, fault.Invalidf("cannot use Secret %s: %w", SecretKey(c.Namespace, ref), err)
	}
	access.Tenant = c.Tenant()
	return access, nil
}

// ClusterID returns the value of the label that SAP's operator knows a cluster by.
func (c *Config) ClusterID() string { return cmp.Or(c.ServiceManager.ClusterID, c.OwnerID) }
