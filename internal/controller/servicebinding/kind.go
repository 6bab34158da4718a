// Package servicebinding reconciles ServiceBindings, as an issuer for package credential.
package servicebinding

import (
	"cmp"
	"context"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/config"
	"github.com/providerappstack/provider-appstack/internal/credential"
	"github.com/providerappstack/provider-appstack/internal/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/reference"
)

type resource = btpv1alpha1.ServiceBinding

// Kind registers ServiceBinding.
func Kind() lifecycle.Kind[*resource] {
	return lifecycle.Kind[*resource]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		References:  references,
		Target:      target,
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource] {
			return (&connector{env: env, spreads: map[string]*credential.Spread{}}).connect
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
	return &lifecycle.Target{Object: instance, Resource: btpv1alpha1.GroupVersion.WithResource("serviceinstances").GroupResource(), ServiceAccount: p.ServiceAccountName}
}

type connector struct {
	env *lifecycle.Env

	mu sync.Mutex
	// spreads has one for each config, since rate limits go by credentials.
	spreads map[string]*credential.Spread
}

func (c *connector) connect(ctx context.Context, mg *resource, cfg *config.Config) (managed.TypedExternalClient[*resource], error) {
	client, err := cfg.ServiceManagerClient(ctx, c.env.ServiceManager)
	if err != nil {
		return nil, err
	}
	i := &issuer{client: client, mg: mg, cfg: cfg, claim: cfg.Claim(mg), secrets: c.env.Secrets, poll: c.env.MaxAge(mg)}
	return credential.NewExternal[*resource](i, c.env.Writer, i.claim, c.spread(cfg.Namespace+"/"+cfg.Name)), nil
}

func (c *connector) spread(config string) *credential.Spread {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.spreads[config] == nil {
		c.spreads[config] = credential.NewSpread()
	}
	return c.spreads[config]
}
