package providerconfig

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
)

const (
	// deletionGracePeriod is how long a deleted Secret waits for its users to be
	// deleted too, as they are when their namespace is deleted.
	deletionGracePeriod = 30 * time.Second
	// pollInterval is the time between reconciles of a deleted Secret that is kept.
	pollInterval = 5 * time.Second
	// usageCacheDelay lets the cache catch up with a usage, which is created just
	// before the finalizer is added.
	usageCacheDelay = 2 * time.Second
)

// A secretUse holds the facts that decide whether a Secret keeps its finalizer.
type secretUse struct {
	used bool
	// usersDeleted is true if one of the users, or its config, is being deleted.
	usersDeleted bool
	// deletedFor is zero unless the Secret is being deleted.
	deletedFor time.Duration
}

// keepFinalizer protects a Secret that is in use, because its users need it to
// finish their own deletion. A Secret that is deleted without them is released
// after a grace period, so that it can be replaced.
func keepFinalizer(use secretUse) bool {
	inGracePeriod := use.deletedFor < deletionGracePeriod
	return use.used && (use.usersDeleted || inGracePeriod)
}

// DirectUsers are resources that name a credentials Secret themselves, and not through a config.
type DirectUsers struct {
	Kind string
	// Find reports whether any of them uses the Secret, and whether any of those is being deleted.
	Find func(ctx context.Context, c client.Reader, secret client.ObjectKey) (used, deleted bool, err error)
}

// A releaser removes our finalizer from credentials Secrets. Package config adds
// the finalizer when it reads a Secret.
type releaser struct {
	client client.Client
	clock  clock.PassiveClock
	direct DirectUsers
}

func setupReleaser(mgr manager.Manager, clock clock.PassiveClock, direct DirectUsers) error {
	r := &releaser{client: mgr.GetClient(), clock: clock, direct: direct}
	delay := func(context.Context, reconcile.Request) time.Duration { return usageCacheDelay }
	deletions := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	// A config's status counts its users, so it also changes when the last one is deleted.
	return builder.ControllerManagedBy(mgr).
		Named("credentials").
		Watches(kube.SecretMetadata(), enqueueAfter(delay, requestFor), builder.WithPredicates(predicate.NewPredicateFuncs(protected))).
		Watches(&v1alpha1.ProviderConfig{}, handler.EnqueueRequestsFromMapFunc(secretsOf)).
		Watches(&v1alpha1.ClusterProviderConfig{}, handler.EnqueueRequestsFromMapFunc(secretsOf)).
		Watches(&v1alpha1.ProviderConfigUsage{}, enqueueAfter(delay, r.secretsOfDirectUser), builder.WithPredicates(deletions)).
		Complete(ignoreShutdown(r))
}

func protected(secret client.Object) bool {
	return meta.FinalizerExists(secret, v1alpha1.FinalizerCredentials)
}

// secretsOfDirectUser returns every protected Secret in the namespace of a direct
// user's usage, because the usage does not say which of them was used.
func (r *releaser) secretsOfDirectUser(ctx context.Context, o client.Object) []reconcile.Request {
	usage, ok := o.(*v1alpha1.ProviderConfigUsage)
	if !ok || usage.ResourceReference.Kind != r.direct.Kind {
		return nil
	}
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(kube.SecretKind())
	if err := r.client.List(ctx, secrets, client.InNamespace(usage.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil
	}
	var requests []reconcile.Request
	for _, secret := range secrets.Items {
		if protected(&secret) {
			requests = append(requests, requestFor(ctx, &secret)...)
		}
	}
	return requests
}

func secretsOf(_ context.Context, o client.Object) []reconcile.Request {
	var refs []v1alpha1.SecretRef
	switch c := o.(type) {
	case *v1alpha1.ProviderConfig:
		refs = c.Spec.SecretRefs()
	case *v1alpha1.ClusterProviderConfig:
		refs = c.Spec.SecretRefs()
	}
	requests := make([]reconcile.Request, len(refs))
	for i, ref := range refs {
		requests[i].NamespacedName = config.SecretKey(o.GetNamespace(), ref)
	}
	return requests
}

func (r *releaser) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	secret := kube.SecretMetadata()
	if err := r.client.Get(ctx, req.NamespacedName, secret); err != nil || !protected(secret) {
		return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot get Secret")
	}
	deleted := meta.WasDeleted(secret)
	use, err := r.findUsers(ctx, req, deleted)
	if err != nil {
		return reconcile.Result{}, err
	}
	var result reconcile.Result
	if deleted {
		use.deletedFor = r.clock.Since(secret.DeletionTimestamp.Time)
		result.RequeueAfter = pollInterval
	}
	if keepFinalizer(use) {
		return result, nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"$deleteFromPrimitiveList/finalizers":[%q]}}`, v1alpha1.FinalizerCredentials)
	err = r.client.Patch(ctx, secret, client.RawPatch(types.StrategicMergePatchType, patch))
	return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot remove the finalizer")
}

// findUsers finds the resources that use a Secret. Whether they are being deleted
// matters only for a deleted Secret, so for any other it stops at the first user.
func (r *releaser) findUsers(ctx context.Context, secret reconcile.Request, secretDeleted bool) (use secretUse, err error) {
	use.used, use.usersDeleted, err = r.direct.Find(ctx, r.client, secret.NamespacedName)
	if err != nil || use.usersDeleted {
		return use, err
	}
	configs, err := r.configsNaming(ctx, secret)
	if err != nil {
		return use, err
	}
	for _, c := range configs {
		usages := &v1alpha1.ProviderConfigUsageList{}
		ofConfig := client.MatchingLabels{xpv2.LabelKeyProviderName: c.GetName(), xpv2.LabelKeyProviderKind: c.GetObjectKind().GroupVersionKind().Kind}
		if err := r.client.List(ctx, usages, client.InNamespace(c.GetNamespace()), ofConfig, client.UnsafeDisableDeepCopy); err != nil {
			return use, errors.Wrap(err, "cannot list usages")
		}
		for i := range usages.Items {
			use.used = true
			if !secretDeleted {
				return use, nil
			}
			userDeleted, err := r.userDeleted(ctx, &usages.Items[i])
			use.usersDeleted = userDeleted || meta.WasDeleted(c)
			if err != nil || use.usersDeleted {
				return use, err
			}
		}
	}
	return use, nil
}

func (r *releaser) configsNaming(ctx context.Context, secret reconcile.Request) ([]client.Object, error) {
	tenants := &v1alpha1.ProviderConfigList{}
	if err := r.client.List(ctx, tenants, client.InNamespace(secret.Namespace)); err != nil {
		return nil, errors.Wrap(err, "cannot list ProviderConfigs")
	}
	clusters := &v1alpha1.ClusterProviderConfigList{}
	if err := r.client.List(ctx, clusters); err != nil {
		return nil, errors.Wrap(err, "cannot list ClusterProviderConfigs")
	}
	var all []client.Object
	for i := range tenants.Items {
		all = append(all, &tenants.Items[i])
	}
	for i := range clusters.Items {
		all = append(all, &clusters.Items[i])
	}
	return slices.DeleteFunc(all, func(c client.Object) bool { return !slices.Contains(secretsOf(ctx, c), secret) }), nil
}

// userDeleted reports whether the resource that a usage names is being deleted.
func (r *releaser) userDeleted(ctx context.Context, usage *v1alpha1.ProviderConfigUsage) (bool, error) {
	obj, _ := r.client.Scheme().New(usage.ResourceReference.GroupVersionKind())
	// Tenants can write usages, so one may name any kind. Only our kinds are cached.
	mg, ok := obj.(lifecycle.Managed)
	if !ok {
		return false, nil
	}
	err := r.client.Get(ctx, client.ObjectKey{Namespace: usage.Namespace, Name: usage.ResourceReference.Name}, mg)
	if kerrors.IsNotFound(err) || apimeta.IsNoMatchError(err) {
		return false, nil
	}
	return meta.WasDeleted(mg), errors.Wrap(err, "cannot get the resource behind a usage")
}
