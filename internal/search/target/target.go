package target

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// A Target is what an application connects to, whatever its credential.
type Target struct {
	// Name names the target in messages.
	Name       string
	Version    string
	Serverless bool
	CA         []byte
	Offer      operator.Offer
	// Login is what PassThrough publishes.
	Login security.Login
	// Connection reads the rest of what the Secret needs, once. It is separate from Resolve,
	// because its failure keeps the Secret from being written, but must not stop a revocation.
	Connection func() (Connection, error)

	// Credentials are issued on cluster or on server, if either is set.
	cluster *Cluster
	server  *Server

	demandsClientCertificate bool
}

// Warnings returns what may keep an application from connecting with its Secret alone.
func (t *Target) Warnings() []string {
	var warnings []string
	if connection, _ := t.Connection(); connection.warning != "" {
		warnings = append(warnings, connection.warning)
	}
	if t.demandsClientCertificate {
		warnings = append(warnings, t.Name+" is set up for client certificates, and this Secret holds none; give the application one from a CA that the server trusts")
	}
	return warnings
}

// A Connection is a target's address, and the values that its owner shares with consumers.
type Connection struct {
	URL    string
	Shared map[string][]byte

	// warning is set if the target's certificate is not valid for URL.
	warning string
}

// Admin returns the server on which the target's credentials are issued, or nil if there is none.
func (t *Target) Admin(ctx context.Context, r Request) (*Server, error) {
	if t.cluster == nil {
		return t.server, nil
	}
	return t.cluster.admin(ctx, r.Clients)
}

// connection returns the address that is published for the operator's own Service.
func (r Request) connection(ctx context.Context, ns kube.Namespace, service operator.Service, defaultURL string) (Connection, error) {
	url, err := r.consumerURL(ctx, ns, service, defaultURL)
	if err != nil {
		return Connection{}, err
	}
	warning, err := locate.CertificateWarning(ctx, ns, service, url)
	return Connection{URL: url, warning: warning}, err
}

// consumerURL returns the address of the Service in targetRef.serviceName, or else defaultURL.
// service is the operator's own Service.
func (r Request) consumerURL(ctx context.Context, ns kube.Namespace, service operator.Service, defaultURL string) (string, error) {
	name := r.Association.Spec.ForProvider.TargetRef.ServiceName
	if name == "" {
		return defaultURL, nil
	}
	named, err := kube.Read[corev1.Service](ctx, ns, corev1.SchemeGroupVersion.WithResource("services"), name)
	if named == nil {
		return "", cmp.Or(err, fault.Missing(fault.Queuedf("waiting for Service %s/%s to exist", ns.Name, name)))
	}

	ports := named.Spec.Ports
	i := slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Name == service.Scheme })
	if i < 0 {
		// The OpenSearch operator calls its port http even under TLS.
		i = slices.IndexFunc(ports, func(p corev1.ServicePort) bool { return p.Port == service.Port || len(ports) == 1 })
	}
	if i < 0 {
		return "", fault.Invalidf("Service %s/%s has no port named %s; name one so", ns.Name, name, service.Scheme)
	}
	service.Name = name
	service.Port = ports[i].Port
	return service.URL(), nil
}
