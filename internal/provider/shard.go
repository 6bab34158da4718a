package provider

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/providerconfig"
)

// shardPage is how many objects a shard lists at a time.
const shardPage = 200

// cacheFor returns the options of a shard's cache. A shard lists in pages, or it would hold
// the resources and usages of all other shards whole as it starts.
func cacheFor(shard labels.Selector, sync time.Duration) cache.Options {
	transform := transformFor(shard)
	newInformer := func(source toolscache.ListerWatcher, obj runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		if !shard.Empty() {
			source = kube.Paged(source, shardPage, transform)
		}
		return kube.NewInformer(source, obj, resync, indexers)
	}
	return cache.Options{SyncPeriod: &sync, DefaultTransform: transform, NewInformer: newInformer}
}

// transformFor returns the informers' transform for a shard.
func transformFor(shard labels.Selector) toolscache.TransformFunc {
	outlines := &lifecycle.Outlines{Shard: shard, Kinds: Kinds(nil, nil)}
	usages := providerconfig.NewDeduplicator()
	return func(obj any) (any, error) {
		switch typed := obj.(type) {
		case lifecycle.Managed:
			obj = outlines.Of(typed)
		case *v1alpha1.ProviderConfigUsage:
			usages.Deduplicate(typed)
		}
		return kube.Trim(obj)
	}
}

// bindingElsewhere returns a function that reports whether a mark is of a ServiceBinding in another shard.
func bindingElsewhere(env *lifecycle.Env) func(context.Context, owner.Mark) bool {
	return func(ctx context.Context, mark owner.Mark) bool {
		_, namespace, name := mark.Split()
		binding := &btpv1alpha1.ServiceBinding{}
		err := env.Cache.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, binding, client.UnsafeDisableDeepCopy)
		return err == nil && !env.Selects(binding)
	}
}
