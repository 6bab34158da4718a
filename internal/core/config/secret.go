package config

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// SecretKey returns the Secret that ref names in a config of the given namespace.
// A tenant's config reads its own namespace whatever ref says.
func SecretKey(configNamespace string, ref v1alpha1.SecretRef) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(configNamespace, ref.Namespace), Name: ref.Name}
}

// Secret reads a credentials Secret and protects it. That way the finalizer is in place
// before anything is created whose deletion would need the Secret.
func (c *Config) Secret(ctx context.Context, ref v1alpha1.SecretRef) (*corev1.Secret, error) {
	key := SecretKey(c.Namespace, ref)
	secret, err := c.resolver.secrets.Get(ctx, key)
	if kerrors.IsNotFound(err) {
		return nil, attributed{fault.Invalidf("Secret %s, which %s names, does not exist; create it", key, c)}
	}
	if err != nil {
		return nil, errors.Wrapf(err, "cannot get Secret %s", key)
	}
	return secret, c.Protect(ctx, secret)
}

// Protect adds a finalizer to a Secret, because a resource needs it for its own deletion.
func (c *Config) Protect(ctx context.Context, secret *corev1.Secret) error {
	if !c.tracked || meta.WasDeleted(secret) || meta.FinalizerExists(secret, v1alpha1.FinalizerCredentials) {
		return nil
	}
	// A strategic merge adds to the list, so resources that race here do not conflict.
	patch := fmt.Appendf(nil, `{"metadata":{"finalizers":[%q]}}`, v1alpha1.FinalizerCredentials)
	if err := c.resolver.client.Patch(ctx, secret, client.RawPatch(types.StrategicMergePatchType, patch)); err != nil {
		return errors.Wrapf(err, "cannot add a finalizer to Secret %s", client.ObjectKeyFromObject(secret))
	}
	c.resolver.secrets.Remember(secret)
	return nil
}

// SecretValue reads one key of a credentials Secret.
func (c *Config) SecretValue(ctx context.Context, ref *v1alpha1.SecretRef) ([]byte, error) {
	if ref == nil {
		return nil, fault.Invalidf("%s has the source Secret but no secretRef; add one", c)
	}
	secret, err := c.Secret(ctx, *ref)
	if err != nil {
		return nil, err
	}
	return c.ValueIn(secret, *ref)
}

// ValueIn returns the key that ref names, from its Secret.
func (c *Config) ValueIn(secret *corev1.Secret, ref v1alpha1.SecretRef) ([]byte, error) {
	value, ok := secret.Data[ref.Key]
	if !ok {
		return nil, attributed{fault.Invalidf("Secret %s has no key %q, only [%s]; add the key, or correct secretRef.key in %s",
			client.ObjectKeyFromObject(secret), ref.Key, strings.Join(slices.Sorted(maps.Keys(secret.Data)), ", "), c)}
	}
	return value, nil
}

// Unusable returns the fault for a Secret, or a key of one, that cannot be parsed.
func (c *Config) Unusable(ref v1alpha1.SecretRef, err error) error {
	what := "Secret " + SecretKey(c.Namespace, ref).String()
	if ref.Key != "" {
		what = fmt.Sprintf("key %q of %s", ref.Key, what)
	}
	return attributed{fault.Invalidf("%s cannot use %s: %w", c, what, err)}
}
