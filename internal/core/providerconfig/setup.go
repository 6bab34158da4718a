// Package providerconfig keeps configs, and the Secrets that they name, for as
// long as resources need them.
package providerconfig

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
)

// A pass lists all of a config's usages, so the more it has, the longer events are gathered.
const (
	coalesce        = 500 * time.Millisecond
	coalescePerUser = time.Millisecond
)

// Kinds returns the kinds whose CRDs Setup needs.
func Kinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{
		v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderConfigKind),
		v1alpha1.GroupVersion.WithKind(v1alpha1.ClusterProviderConfigKind),
		v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderConfigUsageKind),
	}
}

// Setup starts the controllers that count each config's users, and the one that
// lets go of credentials Secrets.
func Setup(ctx context.Context, mgr manager.Manager, log logging.Logger, direct DirectUsers) error {
	lifecycle.Warm(ctx, mgr, &v1alpha1.ProviderConfig{}, &v1alpha1.ClusterProviderConfig{}, &v1alpha1.ProviderConfigUsage{}, kube.SecretMetadata())
	for kind, obj := range map[string]client.Object{
		v1alpha1.ProviderConfigKind:        &v1alpha1.ProviderConfig{},
		v1alpha1.ClusterProviderConfigKind: &v1alpha1.ClusterProviderConfig{},
	} {
		if err := setupCounter(mgr, log, kind, obj); err != nil {
			return errors.Wrapf(err, "cannot start the %s controller", kind)
		}
	}
	return errors.Wrap(setupRelease(mgr, direct), "cannot start the credentials controller")
}

func setupCounter(mgr manager.Manager, log logging.Logger, kind string, obj client.Object) error {
	gv := v1alpha1.GroupVersion
	name := providerconfig.ControllerName(gv.WithKind(kind).GroupKind().String())
	r := providerconfig.NewReconciler(lifecycle.WithClient(mgr, quietClient{mgr.GetClient()}),
		resource.ProviderConfigKinds{
			Config:    gv.WithKind(kind),
			Usage:     gv.WithKind(v1alpha1.ProviderConfigUsageKind),
			UsageList: gv.WithKind(v1alpha1.ProviderConfigUsageKind + "List"),
		},
		providerconfig.WithLogger(log.WithValues("controller", name)),
		providerconfig.WithRecorder(event.NewAPIRecorder(mgr.GetEventRecorderFor(name))),
	)
	gathered := func(ctx context.Context, req reconcile.Request) time.Duration {
		config := copyOf(obj)
		if counted, ok := config.(resource.UserCounter); ok && mgr.GetClient().Get(ctx, req.NamespacedName, config, client.UnsafeDisableDeepCopy) == nil {
			return coalesce + time.Duration(counted.GetUsers())*coalescePerUser
		}
		return coalesce
	}
	return builder.ControllerManagedBy(mgr).
		Named(name).
		For(obj, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		// Our own count comes back this way, and would keep passes running back to back.
		Watches(obj, delayed(gathered, itself), builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})).
		Watches(&v1alpha1.ProviderConfigUsage{}, delayed(gathered, func(_ context.Context, o client.Object) []reconcile.Request {
			if usage, ok := o.(*v1alpha1.ProviderConfigUsage); ok && usage.ProviderConfigReference.Kind == kind {
				return []reconcile.Request{{NamespacedName: configOf(usage)}}
			}
			return nil
		})).
		Complete(untilStopped(r))
}

// configOf returns the key of the config that a usage names.
func configOf(usage *v1alpha1.ProviderConfigUsage) client.ObjectKey {
	key := client.ObjectKey{Name: usage.ProviderConfigReference.Name}
	if usage.ProviderConfigReference.Kind == v1alpha1.ProviderConfigKind {
		key.Namespace = usage.Namespace
	}
	return key
}
