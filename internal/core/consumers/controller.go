package consumers

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// Changes are batched for longer the more consumers a target has, so that hundreds of new ones
// cost a few writes.
const (
	batchDelay            = 500 * time.Millisecond
	batchDelayPerConsumer = 50 * time.Millisecond
	maxBatchDelay         = 3 * time.Second
)

// keyIndex is the cache's index of targets by Relation.Keys, and of consumers by Relation.Holds.
const keyIndex = "consumers.key"

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

type controller struct {
	Relation

	client client.Client
	shard  labels.Selector
}

// Kinds returns the kinds whose CRDs Setup needs.
func (r Relation) Kinds(scheme *runtime.Scheme) ([]schema.GroupVersionKind, error) {
	target, err := apiutil.GVKForObject(r.Target, scheme)
	if err != nil {
		return nil, errors.Wrap(err, "cannot tell the kind of a target")
	}
	consumer, err := apiutil.GVKForObject(r.Consumer, scheme)
	return []schema.GroupVersionKind{target, consumer}, errors.Wrap(err, "cannot tell the kind of a consumer")
}

// Setup starts the controller for the targets of a shard. Their consumers may be in any shard.
func (r Relation) Setup(ctx context.Context, mgr manager.Manager, shard labels.Selector) error {
	if err := index(ctx, mgr.GetFieldIndexer(), r.Target, r.Keys); err != nil {
		return errors.Wrap(err, "cannot index the targets")
	}
	if err := index(ctx, mgr.GetFieldIndexer(), r.Consumer, r.Holds); err != nil {
		return errors.Wrap(err, "cannot index the consumers")
	}
	c := &controller{Relation: r, client: mgr.GetClient(), shard: shard}
	return builder.ControllerManagedBy(mgr).
		Named("consumers/"+r.Field).
		Watches(r.Target, handler.Funcs{
			CreateFunc: func(_ context.Context, e event.CreateEvent, q queue) { enqueue(q, e.Object) },
			UpdateFunc: func(_ context.Context, e event.UpdateEvent, q queue) { enqueue(q, e.ObjectNew) },
		}).
		Watches(r.Consumer, handler.Funcs{
			CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { c.enqueueTargets(ctx, q, r.Holds(e.Object)) },
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { c.enqueueTargets(ctx, q, r.Holds(e.Object)) },
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
				if before, after := r.Holds(e.ObjectOld), r.Holds(e.ObjectNew); !slices.Equal(before, after) {
					c.enqueueTargets(ctx, q, slices.Concat(before, after))
				}
			},
		}).
		Complete(c)
}

// index adds keyIndex for a kind, and waits while discovery lacks the kind. That can happen even after
// the REST mapper has known it: the mapper remembers a deleted CRD until it next reads the group.
func index(ctx context.Context, indexer client.FieldIndexer, kind client.Object, keys client.IndexerFunc) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		err := indexer.IndexField(ctx, kind, keyIndex, keys)
		discoveryFailed := errors.As(err, new(*apiutil.ErrResourceDiscoveryFailed))
		if discoveryFailed || apimeta.IsNoMatchError(err) {
			log.FromContext(ctx).Info("Waiting for the API server to serve a kind", "cause", err.Error())
			return false, nil
		}
		return true, err
	})
}

func enqueue(q queue, object client.Object) {
	delay := batchDelay
	if target, ok := object.(Target); ok && target.GetConsumers() != nil {
		delay += time.Duration(target.GetConsumers().Count) * batchDelayPerConsumer
	}
	q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)}, min(delay, maxBatchDelay))
}

func (c *controller) enqueueTargets(ctx context.Context, q queue, keys []string) {
	err := c.each(ctx, c.TargetList, keys, func(target client.Object) { enqueue(q, target) })
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot find the target of a consumer")
	}
}

// each visits the cached objects that have one of the keys. visit must not change them.
func (c *controller) each(ctx context.Context, empty client.ObjectList, keys []string, visit func(client.Object)) error {
	for _, key := range keys {
		list := deepCopy(empty)
		if err := c.client.List(ctx, list, client.MatchingFields{keyIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		err := apimeta.EachListItem(list, func(item runtime.Object) error {
			if object, ok := item.(client.Object); ok {
				visit(object)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Reconcile writes a target's list if that has changed.
func (c *controller) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	err := c.update(ctx, req.NamespacedName)
	if ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // The provider is stopping. The next process looks at every target.
	}
	return reconcile.Result{}, errors.Wrapf(client.IgnoreNotFound(err), "cannot update status.atProvider.%s", c.Field)
}

func (c *controller) update(ctx context.Context, key client.ObjectKey) error {
	target := deepCopy(c.Target)
	if err := c.client.Get(ctx, key, target); err != nil {
		return err
	}
	if !c.shard.Matches(labels.Set(target.GetLabels())) || meta.IsPaused(target) {
		return nil
	}
	var all []v1alpha1.Consumer
	err := c.each(ctx, c.ConsumerList, c.Keys(target), func(consumer client.Object) {
		all = append(all, v1alpha1.Consumer{Namespace: consumer.GetNamespace(), Name: consumer.GetName()})
	})
	summary := summarize(all)
	if err != nil || reflect.DeepEqual(summary, target.GetConsumers()) {
		return err
	}
	type atProvider = map[string]*v1alpha1.Consumers
	patch, err := json.Marshal(map[string]map[string]atProvider{"status": {"atProvider": {c.Field: summary}}})
	if err != nil {
		return err
	}
	return c.client.Status().Patch(ctx, target, client.RawPatch(types.MergePatchType, patch))
}

func deepCopy[T runtime.Object](object T) T {
	return object.DeepCopyObject().(T) //nolint:forcetypeassert // A copy has its original's type.
}
