package plan

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// A once remembers the result for each key, failures included. It serves one goroutine.
type once[K comparable, V any] map[K]result[V]

type result[V any] struct {
	value V
	err   error
}

func (o once[K, V]) get(key K, read func() (V, error)) (V, error) {
	r, known := o[key]
	if !known {
		r.value, r.err = read()
		o[key] = r
	}
	return r.value, r.err
}

// reads are the cluster as it is now. Each is made once, so that the calls grow with the
// namespaces and not with the resources.
type reads struct {
	from *live.Cluster

	lists           once[live.Key, map[live.Key]client.Object]
	objects         once[live.Key, client.Object]
	secretLists     once[string, map[string]*metav1.ObjectMeta]
	secrets         once[client.ObjectKey, *corev1.Secret]
	snapshots       once[string, rollout.Snapshot]
	reviews         once[string, access.Review]
	rbacChanges     once[string, rbacChange]
	kubernetes      once[struct{}, *kube.Cluster]
	releases        once[releaseKey, *release.Release]
	appliedSecrets  once[client.ObjectKey, *corev1.Secret]
	usersByKind     once[live.Kind, map[live.Key][]string]
	secretManifests map[client.ObjectKey]*unstructured.Unstructured
}

func newReads(cluster *live.Cluster) reads {
	return reads{
		from:           cluster,
		lists:          once[live.Key, map[live.Key]client.Object]{},
		objects:        once[live.Key, client.Object]{},
		secretLists:    once[string, map[string]*metav1.ObjectMeta]{},
		secrets:        once[client.ObjectKey, *corev1.Secret]{},
		snapshots:      once[string, rollout.Snapshot]{},
		reviews:        once[string, access.Review]{},
		rbacChanges:    once[string, rbacChange]{},
		kubernetes:     once[struct{}, *kube.Cluster]{},
		releases:       once[releaseKey, *release.Release]{},
		appliedSecrets: once[client.ObjectKey, *corev1.Secret]{},
		usersByKind:    once[live.Kind, map[live.Key][]string]{},
	}
}

// list returns a kind's objects in a namespace, or in all if that is empty.
func (r *reads) list(ctx context.Context, kind live.Kind, namespace string) (map[live.Key]client.Object, error) {
	return r.lists.get(live.Key{Kind: kind, Namespace: namespace}, func() (map[live.Key]client.Object, error) {
		objects, err := r.from.Objects(ctx, kind, namespace, nil)
		byKey := map[live.Key]client.Object{}
		for _, o := range objects {
			byKey[live.Key{Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}] = o
		}
		return byKey, err
	})
}

// object returns nil if there is none.
func (r *reads) object(ctx context.Context, key live.Key) (client.Object, error) {
	all, err := r.list(ctx, key.Kind, key.Namespace)
	if live.IsForbidden(err) {
		// A role may name single objects.
		return r.objects.get(key, func() (client.Object, error) { return r.from.Object(ctx, key) })
	}
	return all[key], err
}

// secretMeta returns nil if the Secret does not exist.
func (r *reads) secretMeta(ctx context.Context, key client.ObjectKey) (*metav1.ObjectMeta, error) {
	all, err := r.secretLists.get(key.Namespace, func() (map[string]*metav1.ObjectMeta, error) {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
		err := r.from.List(ctx, list, client.InNamespace(key.Namespace))
		byName := map[string]*metav1.ObjectMeta{}
		for _, item := range list.Items {
			byName[item.Name] = &item.ObjectMeta
		}
		return byName, r.from.Explain(err, live.Right{Verb: "list", Resource: corev1.Resource("secrets"), Namespace: key.Namespace})
	})
	return all[key.Name], err
}

// secret returns the API server's NotFound as it is.
func (r *reads) secret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	return r.secrets.get(key, func() (*corev1.Secret, error) {
		s := &corev1.Secret{}
		err := r.from.Get(ctx, key, s)
		if client.IgnoreNotFound(err) != nil {
			err = r.from.Explain(err, live.Right{Verb: "get", Resource: corev1.Resource("secrets"), Namespace: key.Namespace})
		}
		return s, err
	})
}

// workloads returns those with pods that would miss a change of a Secret now.
func (r *reads) workloads(ctx context.Context, secret client.ObjectKey, now time.Time) ([]rollout.Workload, error) {
	pods := rollout.New(r.from, nil)
	snapshot, err := r.snapshots.get(secret.Namespace, func() (rollout.Snapshot, error) {
		return pods.Pods(ctx, secret.Namespace, now)
	})
	if err != nil {
		return nil, err
	}
	return pods.Workloads(ctx, secret.Namespace, snapshot.Stale(rollout.Switch{Secret: secret.Name, At: now}))
}
