// Package operatorsim simulates ECK, the OpenSearch operator and OpenShift's Elasticsearch
// operator on a real API server. It rewrites specs, reports status and publishes Secrets
// as they do, and runs a searchsim.Server in place of each cluster's pods.
package operatorsim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

const (
	workers = 4
	timeout = time.Minute
)

// Options describe the Operators.
type Options struct {
	// Namespaces are the ones to watch; empty means all.
	Namespaces []string
	// StartTime is how long nodes take to run, at first and after a Hold.
	StartTime time.Duration
	Observe   searchsim.Observer
}

// Operators are the running operators.
type Operators struct {
	options Options
	client  client.Client
	kinds   []*kind
	queue   workqueue.TypedRateLimitingInterface[key]
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	clusters map[key]*cluster
	holds    map[client.ObjectKey]int
	stalls   map[client.ObjectKey]int
	failures map[key]error
}

type key struct {
	client.ObjectKey

	kind *kind
}

// Start starts the operators whose CRDs are installed. The caller must Stop them.
func Start(cfg *rest.Config, options Options) (*Operators, error) {
	cfg = rest.CopyConfig(cfg)
	// The OpenSearch operator's finalizer draws a warning with each write.
	cfg.QPS, cfg.WarningHandlerWithContext = -1, rest.NoWarnings{}
	o := &Operators{options: options, clusters: map[key]*cluster{}, holds: map[client.ObjectKey]int{}, stalls: map[client.ObjectKey]int{}, failures: map[key]error{}}
	var err error
	o.kinds, err = installed(cfg)
	if err != nil {
		return nil, fmt.Errorf("cannot discover the operators' kinds: %w", err)
	}
	o.client, err = client.New(cfg, client.Options{})
	if err != nil {
		return nil, fmt.Errorf("cannot create a client: %w", err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	o.cancel = cancel
	o.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[key](5*time.Millisecond, 2*time.Second))
	if err := o.watch(ctx, cfg); err != nil {
		o.Stop()
		return nil, fmt.Errorf("cannot watch the operators' kinds: %w", err)
	}
	for range workers {
		o.running.Go(func() { o.work(ctx) })
	}
	return o, nil
}

func installed(cfg *rest.Config) ([]*kind, error) {
	api, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return nil, err
	}
	var found []*kind
	for _, k := range kinds {
		list, err := api.ServerResourcesForGroupVersion(k.resource().GroupVersion().String())
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == k.plural }) {
			found = append(found, k)
		}
	}
	return found, nil
}

func (o *Operators) watch(ctx context.Context, cfg *rest.Config) error {
	api, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return err
	}
	handlers := map[schema.GroupVersionResource]func(client.ObjectKey){corev1.SchemeGroupVersion.WithResource("secrets"): o.secretChanged}
	for _, k := range o.kinds {
		handlers[k.resource()] = func(name client.ObjectKey) { o.queue.Add(key{name, k}) }
	}
	namespaces := o.options.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	var synced []cache.InformerSynced
	for _, namespace := range namespaces {
		for resource, handle := range handlers {
			informer := dynamicinformer.NewFilteredDynamicInformer(api, resource, namespace, 0, nil, nil).Informer()
			if _, err := informer.AddEventHandler(onAnyEvent(handle)); err != nil {
				return err
			}
			o.running.Go(func() { informer.RunWithContext(ctx) })
			synced = append(synced, informer.HasSynced)
		}
	}
	syncCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if !cache.WaitForCacheSync(syncCtx.Done(), synced...) {
		return syncCtx.Err()
	}
	return nil
}

func onAnyEvent(handle func(client.ObjectKey)) cache.ResourceEventHandler {
	notify := func(object any) {
		if name, err := cache.DeletionHandlingObjectToName(object); err == nil {
			handle(name.AsNamespacedName())
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: notify, UpdateFunc: func(_, object any) { notify(object) }, DeleteFunc: notify}
}

func (o *Operators) secretChanged(secret client.ObjectKey) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for k, c := range o.clusters {
		if k.Namespace == secret.Namespace && c.secrets[secret.Name] {
			o.queue.Add(k)
		}
	}
}

func (o *Operators) work(ctx context.Context) {
	for {
		k, stopped := o.queue.Get()
		if stopped || ctx.Err() != nil {
			return
		}
		// Stop does not cancel a reconcile, because a canceled write could still add a
		// finalizer after Stop has removed them.
		reconcileCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		err := o.reconcile(reconcileCtx, k)
		cancel()

		o.mu.Lock()
		delete(o.failures, k)
		if err != nil && !kerrors.IsConflict(err) {
			o.failures[k] = fmt.Errorf("%s.%s %s: %w", k.kind.plural, k.kind.group, k.ObjectKey, err)
		}
		o.mu.Unlock()
		if err != nil {
			o.queue.AddRateLimited(k)
		} else {
			o.queue.Forget(k)
		}
		o.queue.Done(k)
	}
}

func (o *Operators) reconcile(ctx context.Context, k key) error {
	object := k.kind.object()
	err := o.client.Get(ctx, k.ObjectKey, object)
	switch {
	case kerrors.IsNotFound(err):
		o.forget(k)
		return nil
	case err != nil:
		return err
	case object.GetDeletionTimestamp() != nil:
		return o.removeFinalizer(ctx, k)
	}
	return k.kind.reconcile(ctx, &reconciliation{
		Client: client.WithFieldOwner(o.client, k.kind.manager), key: k, cluster: o.track(k, object.GetUID()), operators: o, object: object,
	})
}

func (o *Operators) removeFinalizer(ctx context.Context, k key) error {
	if k.kind.finalizer == "" {
		return nil
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object := k.kind.object()
		if err := o.client.Get(ctx, k.ObjectKey, object); err != nil || !controllerutil.RemoveFinalizer(object, k.kind.finalizer) {
			return err
		}
		return o.client.Update(ctx, object, client.FieldOwner(k.kind.manager))
	}))
}

// Stop closes the servers, and removes the finalizers that nothing would remove later.
func (o *Operators) Stop() {
	o.cancel()
	o.queue.ShutDown()
	o.running.Wait()

	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	o.mu.Lock()
	keys := slices.Collect(maps.Keys(o.clusters))
	o.mu.Unlock()
	for _, k := range keys {
		// The API server may be gone already.
		_ = o.removeFinalizer(ctx, k)
		o.forget(k)
	}
}

// Sync reconciles a cluster again, as after its server's RotateCA.
func (o *Operators) Sync(namespace, name string) {
	if len(o.options.Namespaces) > 0 && !slices.Contains(o.options.Namespaces, namespace) {
		return
	}
	for _, k := range o.kinds {
		o.queue.Add(key{client.ObjectKey{Namespace: namespace, Name: name}, k})
	}
}

// Err says which objects' latest reconciles failed, to explain a wait that never ends.
func (o *Operators) Err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return errors.Join(slices.Collect(maps.Values(o.failures))...)
}
