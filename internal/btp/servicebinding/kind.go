// Package servicebinding reconciles ServiceBindings, as an issuer for package credential.
package servicebinding

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
)

type resource = btpv1alpha1.ServiceBinding

// Kind registers ServiceBinding. It shares its clients with ServiceInstance.
func Kind(clients *sm.Cache) lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		References:  references,
		Target:      target,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			return (&connector{env: env, clients: clients, spreads: credential.NewSpreads()}).connect
		},
	}
}

func references(mg *resource) []reference.Field {
	p := &mg.Spec.ForProvider
	// The reference is immutable, so a selector has nothing more to say once it is set.
	if p.ServiceInstanceSelector == nil || p.ServiceInstanceRef != nil {
		return nil
	}
	return []reference.Field{{
		Name:     "serviceInstanceRef",
		Target:   reference.Target{Kind: btpv1alpha1.ServiceInstanceKind, Groups: []string{btpv1alpha1.Group}, Value: (*unstructured.Unstructured).GetName},
		Selector: &v1alpha1.Selector{Selector: *p.ServiceInstanceSelector},
		Fill:     func(v []string) { p.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: v[0]} },
	}}
}

func target(mg *resource) *lifecycle.Target {
	p := mg.Spec.ForProvider
	if p.ServiceInstanceRef == nil {
		return nil
	}
	instance := &btpv1alpha1.ServiceInstance{}
	instance.SetGroupVersionKind(btpv1alpha1.GroupVersion.WithKind(btpv1alpha1.ServiceInstanceKind))
	instance.Namespace, instance.Name = cmp.Or(p.ServiceInstanceRef.Namespace, mg.Namespace), p.ServiceInstanceRef.Name
	link := lifecycle.Link{Verb: access.Use, Resource: btpv1alpha1.GroupVersion.WithResource("serviceinstances").GroupResource(), Key: client.ObjectKeyFromObject(instance)}
	return &lifecycle.Target{Object: instance, ServiceAccount: p.ServiceAccountName, Links: []lifecycle.Link{link}}
}

type connector struct {
	env     *lifecycle.Env
	clients *sm.Cache
	// spreads has one for each config, since rate limits go by credentials.
	spreads credential.Spreads
}

func (c *connector) connect(ctx context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
	manager, err := btp.Client(ctx, cfg, c.clients)
	if err != nil {
		return nil, err
	}
	i := &issuer{client: manager, mg: mg, cfg: cfg, claim: cfg.Claim(mg), secrets: c.env.Secrets, poll: c.env.MaxAge(mg)}
	return credential.NewExternal[*resource](i, c.env, i.claim, c.spreads.For(cfg.Namespace+"/"+cfg.Name)), nil
}
