// Package association reconciles Associations, as an issuer for package credential.
package association

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

type resource = v1alpha1.Association

// state is what a resource remembers between reconciles.
type state struct {
	credential   credential.State
	newest       newest
	swept        bool
	unused       unused
	missingSince time.Time
}

// Kind registers Association.
func Kind() lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: v1alpha1.AddToScheme,
		References:  references,
		Target:      links,
		Reasons:     &lifecycle.Reasons{Ready: v1alpha1.ReasonEstablished, Pending: v1alpha1.ReasonPending, Failed: v1alpha1.ReasonFailed},
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			servers, limiters := api.NewCache(env.Outbound), credential.NewLimiters()
			return func(_ context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
				mg, cfg := req.Resource, req.Config
				i := &issuer{finder: finder{env: env, servers: servers, mg: mg, cfg: cfg, access: req.Access, state: req.State}, claim: cfg.Claim(mg), want: mg.Spec.ForProvider.Credential, stored: mg.Status.AtProvider}
				return credential.NewExternal(env, req, credential.Options{
					Issuer:    i,
					Limiter:   limiters.For(targetKey(mg).Namespace),
					State:     &req.State.credential,
					ShownOnce: i.shownOnce(),
					SetStatus: i.setStatus,
				}), nil
			}
		},
	}
}

func references(mg *resource) []reference.Field {
	p := &mg.Spec.ForProvider
	// The reference is immutable, so a selector has nothing more to say once it is set.
	if p.TargetSelector == nil || p.TargetRef != nil {
		return nil
	}
	return []reference.Field{{
		Name:     "targetRef",
		Target:   reference.Target{Kind: v1alpha1.SearchClusterKind, Groups: []string{v1alpha1.Group}, Value: (*unstructured.Unstructured).GetName},
		Selector: &appstack.Selector{Selector: *p.TargetSelector},
		Fill: func(v []string) {
			p.TargetRef = &v1alpha1.TargetReference{Kind: v1alpha1.TargetSearchCluster, Name: v[0]}
		},
	}}
}

func targetKey(mg *resource) client.ObjectKey {
	ref := mg.Spec.ForProvider.TargetRef
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, mg.Namespace), Name: ref.Name}
}
