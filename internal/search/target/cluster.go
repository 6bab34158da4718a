package target

import (
	"cmp"
	"context"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// A Cluster is a search cluster that an operator runs.
type Cluster struct {
	*locate.Cluster

	// Title names the cluster in messages.
	Title string

	view *operator.View
	// ownersURL is the address in its SearchCluster's spec, if there is one.
	ownersURL string
}

// A Server is where credentials are issued.
type Server struct {
	Engine operator.Engine
	// Version is the lowest that a node runs.
	Version string
	// Client is logged in as the administrator. It is nil on OpenShift, where the operator issues certificates.
	Client *security.Client
	// Cluster is nil for a server that a Secret describes.
	Cluster *Cluster
}

// Realm returns the server's API for users and roles.
func (s *Server) Realm() security.Realm {
	if s.Engine == operator.OpenSearch {
		return security.OpenSearch{Client: s.Client}
	}
	return security.Elastic{Client: s.Client}
}

// readCluster reads an operator's object. kind and key name it in messages.
func readCluster(ctx context.Context, found *locate.Cluster, kind string, key client.ObjectKey) (*Cluster, error) {
	if err := found.Uninstalled(); err != nil {
		return nil, goneError{error: err}
	}
	if found.Object == nil || meta.WasDeleted(found.Object) {
		return nil, notFound(kind, key)
	}
	view, err := found.View(ctx)
	if err != nil {
		return nil, err
	}
	return &Cluster{Cluster: found, view: view, Title: kind + " " + key.String()}, nil
}

func (c *Cluster) url() string {
	return locate.URL(c.view, c.ownersURL)
}

func (c *Cluster) notServing() error {
	return fault.Queuedf("waiting for %s to have a node that runs", c.Title)
}

// target returns the cluster as a Target that shares the given Secrets of its namespace.
func (c *Cluster) target(ctx context.Context, r Request, sharedSecrets []v1alpha1.SharedSecret) (*Target, error) {
	offer := operator.Offer{Engine: c.Operator.Traits().Engine}
	if !c.view.Serving() {
		return nil, cmp.Or(offer.Check(r.Credential()), c.notServing())
	}
	ca, err := locate.CA(ctx, c.Namespace, c.view.Service)
	if err != nil {
		return nil, err
	}
	connection := sync.OnceValues(func() (Connection, error) {
		connection, err := r.connection(ctx, c.Namespace, c.view.Service, c.url())
		if err == nil {
			connection.Shared, err = r.sharedValues(ctx, c.Title, sharedSecrets)
		}
		return connection, err
	})
	return &Target{
		Name: c.Title, Version: c.view.Running, CA: ca, Offer: offer, Connection: connection,
		cluster: c, demandsClientCertificate: operator.DemandsClientCertificate(c.Object),
	}, nil
}

// admin logs in at the address that the cluster's owner gave. It ignores the consumer's
// serviceName, which must never receive the administrator's password.
func (c *Cluster) admin(ctx context.Context, clients *security.Cache) (*Server, error) {
	server := &Server{Engine: c.Operator.Traits().Engine, Version: c.view.Running, Cluster: c}
	switch {
	case server.Engine == operator.OpenShift:
		return server, nil
	case c.view.Admin.Secret == "":
		return nil, fault.Invalidf("%s has disabled the user elastic, so no credential can be made; enable it, or point to a Secret with another administrator's login", c.Title)
	case !c.view.Serving():
		return nil, c.notServing()
	}
	var err error
	server.Client, err = c.LogIn(ctx, clients, c.view, c.ownersURL)
	if err != nil {
		return nil, err
	}
	return server, nil
}
