// Package providerconfig checks that the credentials of configs work. It also keeps
// configs, and the Secrets that they name, for as long as resources need them.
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
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
)

// Events are batched for longer the more users a config has, because each
// reconcile lists all of its usages.
const (
	batchDelay        = 500 * time.Millisecond
	batchDelayPerUser = time.Millisecond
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
// removes the finalizer from credentials Secrets.
func Setup(ctx context.Context, mgr manager.Manager, log logging.Logger, clock clock.PassiveClock, direct DirectUsers) error {
	lifecycle.Warm(ctx, mgr, &v1alpha1.ProviderConfig{}, &v1alpha1.ClusterProviderConfig{}, &v1alpha1.ProviderConfigUsage{}, kube.SecretMetadata())
	for kind, obj := range map[string]resource.ProviderConfig{
		v1alpha1.ProviderConfigKind:        &v1alpha1.ProviderConfig{},
		v1alpha1.ClusterProviderConfigKind: &v1alpha1.ClusterProviderConfig{},
	} {
		if err := setupCounter(mgr, log, kind, obj); err != nil {
			return errors.Wrapf(err, "cannot start the %s controller", kind)
		}
	}
	return errors.Wrap(setupReleaser(mgr, clock, direct), "cannot start the credentials controller")
}

func setupCounter(mgr manager.Manager, log logging.Logger, kind string, obj resource.ProviderConfig) error {
	gv := v1alpha1.GroupVersion
	name := providerconfig.ControllerName(gv.WithKind(kind).GroupKind().String())
	r := providerconfig.NewReconciler(lifecycle.WithClient(mgr, minimalWriteClient{mgr.GetClient()}),
		resource.ProviderConfigKinds{
			Config:    gv.WithKind(kind),
			Usage:     gv.WithKind(v1alpha1.ProviderConfigUsageKind),
			UsageList: gv.WithKind(v1alpha1.ProviderConfigUsageKind + "List"),
		},
		providerconfig.WithLogger(log.WithValues("controller", name)),
		providerconfig.WithRecorder(event.NewAPIRecorder(mgr.GetEventRecorderFor(name))),
	)
	delay := func(ctx context.Context, req reconcile.Request) time.Duration {
		config := deepCopy(obj)
		if err := mgr.GetClient().Get(ctx, req.NamespacedName, config, client.UnsafeDisableDeepCopy); err != nil {
			return batchDelay
		}
		return batchDelay + time.Duration(config.GetUsers())*batchDelayPerUser
	}
	return builder.ControllerManagedBy(mgr).
		Named(name).
		For(obj, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		// Status changes are delayed too, or each write of the count would start another reconcile at once.
		Watches(obj, enqueueAfter(delay, requestFor), builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})).
		Watches(&v1alpha1.ProviderConfigUsage{}, enqueueAfter(delay, configOfUsage(kind))).
		Complete(ignoreShutdown(r))
}

// configOfUsage maps a usage to its config, if that is of the given kind.
func configOfUsage(kind string) handler.MapFunc {
	return func(_ context.Context, o client.Object) []reconcile.Request {
		usage, ok := o.(*v1alpha1.ProviderConfigUsage)
		if !ok || usage.ProviderConfigReference.Kind != kind {
			return nil
		}
		key := client.ObjectKey{Name: usage.ProviderConfigReference.Name}
		if kind == v1alpha1.ProviderConfigKind {
			key.Namespace = usage.Namespace
		}
		return []reconcile.Request{{NamespacedName: key}}
	}
}
