// Package kube reads and writes objects that are not the provider's own kinds, in any
// cluster. It caches as little as it can.
package kube

import (
	"context"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
)

// SecretKind returns the kind of a Secret.
func SecretKind() schema.GroupVersionKind { return corev1.SchemeGroupVersion.WithKind("Secret") }

// SecretMetadata returns an empty object that stands for a Secret's metadata.
func SecretMetadata() *metav1.PartialObjectMetadata {
	m := &metav1.PartialObjectMetadata{}
	m.SetGroupVersionKind(SecretKind())
	return m
}

// Older reports whether a is an earlier resourceVersion of an object than b.
func Older(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	if err != nil {
		return a != b
	}
	return order < 0
}

// Secrets reads Secrets. It keeps in full only those that some resource's last
// reconcile read, and learns that one is stale from an informer on metadata.
type Secrets struct {
	cached client.Reader
	live   client.Reader
	hub    *watch.Hub

	mu    sync.Mutex
	inUse map[client.ObjectKey]*heldSecret
}

type heldSecret struct {
	secrets *Secrets
	key     client.ObjectKey
	readers int

	// packed is nil until the Secret has been read.
	packed  Packed
	version string
	// absent says that the API server was asked for the Secret, and has never returned it.
	absent bool
}

// A Packed is a Secret in its wire format, which takes a third of the memory.
type Packed []byte

// Pack returns a Secret without its managed fields.
func Pack(secret *corev1.Secret) Packed {
	bare := *secret
	bare.ManagedFields = nil
	packed, _ := bare.Marshal() // Only fields that a Secret lacks can fail.
	return packed
}

// Unpack returns a new copy of the Secret.
func (p Packed) Unpack() *corev1.Secret {
	secret := &corev1.Secret{}
	_ = secret.Unmarshal(p) // Pack wrote it.
	return secret
}

// NewSecrets returns a reader that takes metadata from cached and data from live.
func NewSecrets(cached, live client.Reader, hub *watch.Hub) *Secrets {
	return &Secrets{cached: cached, live: live, hub: hub, inUse: map[client.ObjectKey]*heldSecret{}}
}

// Get returns a copy of a Secret, and enqueues the calling resource when the Secret
// is created, changed or deleted.
func (s *Secrets) Get(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	if err := s.hub.Metadata(ctx, SecretKind(), key); err != nil {
		return nil, err
	}
	if held := s.hold(scope.From(ctx), key); held.packed != nil || held.absent {
		latest := SecretMetadata()
		switch err := s.cached.Get(ctx, key, latest); {
		case client.IgnoreNotFound(err) != nil:
			return nil, errors.Wrap(err, "cannot read the metadata of Secrets")
		case err != nil && held.absent:
			return nil, err
		case err == nil && held.packed != nil && !Older(held.version, latest.ResourceVersion):
			return held.packed.Unpack(), nil
		}
	}
	return s.GetUncached(ctx, key)
}

// In returns Get for the Secrets of one namespace.
func (s *Secrets) In(ctx context.Context, namespace string) func(name string) (*corev1.Secret, error) {
	return func(name string) (*corev1.Secret, error) {
		return s.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name})
	}
}

// GetUncached returns a Secret as the API server has it now.
func (s *Secrets) GetUncached(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	if err := s.live.Get(ctx, key, secret); err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if held := s.inUse[key]; held != nil && held.packed == nil {
			held.absent = kerrors.IsNotFound(err)
		}
		return nil, err
	}
	s.Remember(secret)
	return secret, nil
}

// Remember caches a Secret as the API server returned it, so that a write is read back
// before the informer has it.
func (s *Secrets) Remember(secret *corev1.Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.inUse[client.ObjectKeyFromObject(secret)]
	if held == nil {
		return
	}
	if held.packed == nil || !Older(secret.ResourceVersion, held.version) {
		held.packed = Pack(secret)
		held.version = secret.ResourceVersion
		held.absent = false
	}
}

// hold returns what is known of a Secret now.
func (s *Secrets) hold(p *scope.Scope, key client.ObjectKey) heldSecret {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.inUse[key]
	if held == nil {
		held = &heldSecret{secrets: s, key: key}
		s.inUse[key] = held
	}
	if p.Hold(held) {
		held.readers++
	}
	return *held
}

// Release implements scope.Holding.
func (h *heldSecret) Release(*scope.Resource) {
	h.secrets.mu.Lock()
	defer h.secrets.mu.Unlock()
	h.readers--
	if h.readers == 0 {
		delete(h.secrets.inUse, h.key)
	}
}
