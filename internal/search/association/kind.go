// Package association reconciles Associations, as an issuer for package credential.
package association

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

type resource = v1alpha1.Association

// Kind registers Association.
func Kind() lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: v1alpha1.AddToScheme,
		References:  references,
		Target:      links,
		Reasons:     &lifecycle.Reasons{Ready: v1alpha1.ReasonEstablished, Pending: v1alpha1.ReasonPending, Failed: v1alpha1.ReasonFailed},
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			servers, spreads := api.NewCache(env.Outbound), credential.NewSpreads()
			return func(_ context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
				i := &issuer{finder: finder{env: env, servers: servers, mg: mg, cfg: cfg}, claim: cfg.Claim(mg), want: mg.Spec.ForProvider.Credential, stored: mg.Status.AtProvider}
				return credential.NewExternal[*resource](i, env, i.claim, spreads.For(targetKey(mg).Namespace)), nil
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
