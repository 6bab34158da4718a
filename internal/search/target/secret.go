package target

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// secretResolver resolves a Secret that describes a cluster that is run elsewhere.
type secretResolver struct{}

// Links returns none, because the CRD allows only a Secret in the Association's own namespace.
func (secretResolver) Links(*lifecycle.Env, *v1alpha1.Association) access.Target {
	return access.Target{}
}

// Account is the host in the Secret. It ignores errors, because Resolve reports them.
func (secretResolver) Account(ctx context.Context, r Request) string {
	described, _, _ := readDescribed(ctx, r.localNamespace(), r.key().Name)
	return cmp.Or(described.Host, r.Association.Annotations[appstack.AnnotationAccount])
}

func (secretResolver) Resolve(ctx context.Context, r Request) (*Target, error) {
	described, secret, err := readDescribed(ctx, r.localNamespace(), r.key().Name)
	switch {
	case !IsGone(err):
		r.State.secretMissingSince = time.Time{}
	case r.State.secretMissingSince.IsZero():
		r.State.secretMissingSince = r.Env.Clock.Now()
	}
	if err != nil {
		return nil, err
	}
	if operator.IsIssued(r.Credential().Type) {
		if err := r.Config.Protect(ctx, secret); err != nil {
			return nil, err
		}
	}

	login := described.Login()
	endpoint := security.Endpoint{URL: described.URL, CA: string(described.CA), ClientCertificate: described.ClientCertificate, ClientKey: described.ClientKey}
	admin := r.Clients.Client(endpoint, login)
	info, err := admin.Info(ctx)
	if err != nil && described.UnusableKey {
		return nil, fmt.Errorf("%w (tls.crt and tls.key in Secret %s are not a certificate and its unencrypted key in PEM, and so are not presented)", err, r.key())
	}
	if err != nil {
		return nil, err
	}
	engine := operator.Elasticsearch
	switch {
	case info.OpenSearch:
		engine = operator.OpenSearch
	case info.Serverless:
		engine = operator.Serverless
	}
	return &Target{
		Name:       "the cluster of Secret " + r.key().String(),
		Version:    info.Version,
		Serverless: info.Serverless,
		CA:         described.CA,
		Offer:      operator.Offer{Engine: engine, HasLogin: true, KeyOnly: login.Username == "" && login.APIKey != ""},
		Login:      login,
		Connection: func() (Connection, error) { return Connection{URL: described.URL}, nil },
		server:     &Server{Engine: engine, Version: info.Version, Client: admin},

		demandsClientCertificate: described.ClientKey != "",
	}, nil
}

// Admin gives a missing Secret the revocation delay to come back, because its cluster may still exist.
func (s secretResolver) Admin(ctx context.Context, r Request) (*Server, error) {
	t, err := s.Resolve(ctx, r)
	if err == nil {
		return t.server, nil
	}
	if !IsGone(err) {
		return nil, err
	}
	if deadline := r.State.secretMissingSince.Add(r.Env.RevocationDelay); r.Env.Clock.Now().Before(deadline) {
		scope.From(ctx).RequeueAt(deadline)
		// This does not wrap err, because the target must not count as gone yet.
		return nil, fault.Queuedf("%s, to revoke the credentials; they are left on the cluster when this has lasted %s", err.Error(), r.Env.RevocationDelay)
	}
	if id := r.Association.Status.AtProvider.ID; operator.IsIssued(operator.TypeOf(id)) {
		log.FromContext(ctx).Info("Leaving a credential on a cluster whose Secret is gone; delete it there", "credential", id)
	}
	return nil, err
}

// readDescribed reads a Secret that describes a cluster.
func readDescribed(ctx context.Context, ns kube.Namespace, name string) (operator.Described, *corev1.Secret, error) {
	key := client.ObjectKey{Namespace: ns.Name, Name: name}
	secret, err := ns.Secret(ctx, name)
	if secret == nil {
		return operator.Described{}, nil, cmp.Or[error](err, goneError{error: fault.Missing(awaitExistence("Secret", key))})
	}
	described, err := operator.ParseDescribed(secret.Data)
	if err != nil {
		return described, nil, fault.Invalidf("cannot use Secret %s: %w", key, err)
	}
	return described, secret, nil
}

// UsersOfSecret reports whether any Association's target is a Secret that describes a
// search cluster, and whether any of those Associations is being deleted.
func UsersOfSecret(ctx context.Context, c client.Reader, secret client.ObjectKey) (used, deleting bool, err error) {
	all := &v1alpha1.AssociationList{}
	if err := c.List(ctx, all, client.InNamespace(secret.Namespace), client.UnsafeDisableDeepCopy); err != nil && !apimeta.IsNoMatchError(err) {
		return false, false, errors.Wrap(err, "cannot list Associations")
	}
	for i := range all.Items {
		ref := all.Items[i].Spec.ForProvider.TargetRef
		if ref != nil && ref.Kind == v1alpha1.TargetSecret && ref.Name == secret.Name {
			used = true
			deleting = deleting || meta.WasDeleted(&all.Items[i])
		}
	}
	return used, deleting, nil
}
