// Package servicebinding reconciles ServiceBindings, as an issuer for package credential.
package servicebinding

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

type resource = btpv1alpha1.ServiceBinding

// state is what a resource remembers between reconciles.
type state struct {
	credential     credential.State
	serviceManager sm.State
}

// Kind registers ServiceBinding. It shares its clients with ServiceInstance.
func Kind(clients *sm.Cache) lifecycle.Kind[*resource, state] {
	return lifecycle.Kind[*resource, state]{
		Object:      &resource{},
		AddToScheme: btpv1alpha1.AddToScheme,
		References:  references,
		Target:      func(_ *lifecycle.Env, mg *resource) *access.Target { return target(mg) },
		Connector: func(env *lifecycle.Env) lifecycle.Connect[*resource, state] {
			// Each config has its own limiter, since rate limits apply to its credentials.
			limiters := credential.NewLimiters()
			return func(ctx context.Context, req lifecycle.Request[*resource, state]) (lifecycle.External[*resource], error) {
				req.Resource.Status.AtProvider.Warnings = v1alpha1.NewWarnings(credential.ConfigWarnings(req.Resource, req.Config))
				manager, err := btp.Client(ctx, req.Config, clients)
				if err != nil {
					return nil, err
				}
				i := newIssuer(ctx, env, req, manager)
				return credential.NewExternal(env, req, credential.Options{
					Issuer:      i,
					Limiter:     limiters.For(req.Config.Namespace + "/" + req.Config.Name),
					State:       &req.State.credential,
					SetStatus:   i.setStatus,
					BeforeIssue: func(stamp rotation.Stamp) { i.bindings.AnnotateCreate(i.bindingName(stamp)) },
				}), nil
			}
		},
	}
}

func references(mg *resource) []reference.Field {
	p := &mg.Spec.ForProvider
	// The reference is immutable, so a selector is ignored once it is set.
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

func target(mg *resource) *access.Target {
	if mg.Spec.ForProvider.ServiceInstanceRef == nil {
		return nil
	}
	key := instanceKey(mg)
	instance := &btpv1alpha1.ServiceInstance{}
	instance.SetGroupVersionKind(btpv1alpha1.GroupVersion.WithKind(btpv1alpha1.ServiceInstanceKind))
	instance.Namespace, instance.Name = key.Namespace, key.Name
	link := access.Link{Verb: access.Use, Resource: btpv1alpha1.GroupVersion.WithResource("serviceinstances").GroupResource(), Key: key}
	return &access.Target{Object: instance, ServiceAccount: mg.Spec.ForProvider.ServiceAccountName, Links: []access.Link{link}}
}

// instanceKey names the ServiceInstance of a binding whose reference is set.
func instanceKey(mg *resource) client.ObjectKey {
	ref := mg.Spec.ForProvider.ServiceInstanceRef
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, mg.Namespace), Name: ref.Name}
}
