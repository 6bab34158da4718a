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
	// aloneAfter is how long a deleted Secret waits to see whether its users are
	// being deleted too, as when a namespace goes.
	aloneAfter = 30 * time.Second
	// recheck is the poll of a deleted Secret that is held.
	recheck = 5 * time.Second
	// usageLags lets the cache catch up with the usage that preceded a finalizer.
	usageLags = 2 * time.Second
)

// DirectUsers are resources that name a credentials Secret themselves, and not through a config.
type DirectUsers struct {
	Kind string
	// Find reports whether any of them uses the Secret, and whether any of those is being deleted.
	Find func(ctx context.Context, c client.Reader, secret client.ObjectKey) (used, leaving bool, err error)
}

// A releaser removes our finalizer from credentials Secrets. It is added where a
// Secret is read, in package config.
type releaser struct {
	client client.Client
	direct DirectUsers
}

func setupRelease(mgr manager.Manager, direct DirectUsers) error {
	r := &releaser{client: mgr.GetClient(), direct: direct}
	protected := predicate.NewPredicateFuncs(func(o client.Object) bool {
		return meta.FinalizerExists(o, v1alpha1.FinalizerCredentials)
	})
	lag := func(context.Context, reconcile.Request) time.Duration { return usageLags }
	deletions := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false },
		UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	// A config's status counts its users, so it also changes when the last one goes.
	return builder.ControllerManagedBy(mgr).
		Named("credentials").
		Watches(kube.SecretMetadata(), delayed(lag, itself), builder.WithPredicates(protected)).
		Watches(&v1alpha1.ProviderConfig{}, handler.EnqueueRequestsFromMapFunc(secretsOf)).
		Watches(&v1alpha1.ClusterProviderConfig{}, handler.EnqueueRequestsFromMapFunc(secretsOf)).
		Watches(&v1alpha1.ProviderConfigUsage{}, delayed(lag, r.describing), builder.WithPredicates(deletions)).
		Complete(untilStopped(r))
}

// describing returns the Secrets that the direct user behind a usage may have held.
func (r *releaser) describing(ctx context.Context, o client.Object) []reconcile.Request {
	usage, ok := o.(*v1alpha1.ProviderConfigUsage)
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(kube.SecretKind())
	if !ok || usage.ResourceReference.Kind != r.direct.Kind || r.client.List(ctx, secrets, client.InNamespace(usage.Namespace), client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	var requests []reconcile.Request
	for _, secret := range secrets.Items {
		if meta.FinalizerExists(&secret, v1alpha1.FinalizerCredentials) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&secret)})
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
	if err := r.client.Get(ctx, req.NamespacedName, secret); err != nil || !meta.FinalizerExists(secret, v1alpha1.FinalizerCredentials) {
		return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot get Secret")
	}
	used, leaving, err := r.users(ctx, req, meta.WasDeleted(secret))
	switch {
	case err != nil:
		return reconcile.Result{}, err
	case used && !meta.WasDeleted(secret):
		return reconcile.Result{}, nil
	case used && (leaving || time.Since(secret.DeletionTimestamp.Time) < aloneAfter):
		return reconcile.Result{RequeueAfter: recheck}, nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"$deleteFromPrimitiveList/finalizers":[%q]}}`, v1alpha1.FinalizerCredentials)
	err = r.client.Patch(ctx, secret, client.RawPatch(types.StrategicMergePatchType, patch))
	return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot remove the finalizer")
}

// users reports whether any resource uses the Secret and, if asked, whether any
// of them, or its config, is being deleted.
func (r *releaser) users(ctx context.Context, secret reconcile.Request, askLeaving bool) (used, leaving bool, err error) {
	used, leaving, err = r.direct.Find(ctx, r.client, secret.NamespacedName)
	if leaving || err != nil {
		return used, leaving, err
	}
	configs, err := r.configs(ctx, secret)
	if err != nil {
		return false, false, err
	}
	for _, c := range configs {
		usages := &v1alpha1.ProviderConfigUsageList{}
		ofConfig := client.MatchingLabels{xpv2.LabelKeyProviderName: c.GetName(), xpv2.LabelKeyProviderKind: c.GetObjectKind().GroupVersionKind().Kind}
		if err := r.client.List(ctx, usages, client.InNamespace(c.GetNamespace()), ofConfig, client.UnsafeDisableDeepCopy); err != nil {
			return false, false, errors.Wrap(err, "cannot list usages")
		}
		for i := range usages.Items {
			if used = true; !askLeaving {
				return true, false, nil
			}
			if leaving, err := r.leaving(ctx, &usages.Items[i]); err != nil || leaving || meta.WasDeleted(c) {
				return true, true, err
			}
		}
	}
	return used, false, nil
}

// configs returns the configs that name a Secret.
func (r *releaser) configs(ctx context.Context, secret reconcile.Request) ([]client.Object, error) {
	tenants, clusters := &v1alpha1.ProviderConfigList{}, &v1alpha1.ClusterProviderConfigList{}
	if err := r.client.List(ctx, tenants, client.InNamespace(secret.Namespace)); err != nil {
		return nil, errors.Wrap(err, "cannot list ProviderConfigs")
	}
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

// leaving reports whether the resource behind a usage is being deleted.
func (r *releaser) leaving(ctx context.Context, usage *v1alpha1.ProviderConfigUsage) (bool, error) {
	obj, _ := r.client.Scheme().New(usage.ResourceReference.GroupVersionKind())
	// Tenants can write usages, so one may name any kind; only ours are cached.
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
