package locate

import (
	"cmp"
	"context"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// URL returns a cluster's address. ownersURL is the one in its SearchCluster's spec, if there is one.
func URL(view *operator.View, ownersURL string) string {
	return strings.TrimRight(cmp.Or(ownersURL, view.Service.URL()), "/")
}

// LogIn returns a client with the login of the cluster's administrator.
func (c *Cluster) LogIn(ctx context.Context, clients *security.Cache, view *operator.View, ownersURL string) (*security.Client, error) {
	endpoint, err := c.endpoint(ctx, view, ownersURL)
	if err != nil {
		return nil, err
	}
	admin := view.Admin
	secret, err := c.Secret(ctx, admin.Secret)
	if secret == nil {
		return nil, cmp.Or(err, fault.Queuedf("waiting for Secret %s/%s, which holds the administrator's login", c.Name, admin.Secret))
	}
	login := security.Login{Username: cmp.Or(admin.User, string(secret.Data[operator.KeyUsername])), Password: string(secret.Data[admin.PasswordKey])}
	return clients.Client(endpoint, login), nil
}

// endpoint reads what a TLS connection to the cluster needs.
func (c *Cluster) endpoint(ctx context.Context, view *operator.View, ownersURL string) (security.Endpoint, error) {
	service := view.Service
	ca, caErr := CA(ctx, c.Namespace, service)
	certificate, err := Certificate(ctx, c.Namespace, service)
	if err := cmp.Or(caErr, err); err != nil {
		return security.Endpoint{}, err
	}
	endpoint := security.Endpoint{URL: URL(view, ownersURL), CA: string(ca), Public: ownersURL != "", OwnCA: service.OwnCA}
	if certificate != nil {
		endpoint.Names = strings.Join(certificate.DNSNames, " ")
	}
	if !operator.DemandsClientCertificate(c.Object) {
		return endpoint, nil
	}

	// ECK trusts no certificate that it has not made itself, so the provider presents ECK's own.
	name := operator.ClientCertificateSecret(c.Object)
	secret, err := c.Secret(ctx, name)
	if secret == nil {
		return endpoint, cmp.Or(err, fault.Queuedf("waiting for Secret %s/%s, which holds ECK's client certificate", c.Name, name))
	}
	endpoint.ClientCertificate = string(secret.Data[operator.KeyCertificate])
	endpoint.ClientKey = string(secret.Data[operator.KeyPrivateKey])
	return endpoint, nil
}
