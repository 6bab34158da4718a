package watch

import (
	"context"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// A subscriber is a resource that counts how often it is enqueued.
type subscriber struct {
	resource *scope.Resource
	enqueued atomic.Int32
}

func newSubscriber() *subscriber {
	s := &subscriber{}
	s.resource = scope.NewResource(func() { s.enqueued.Add(1) })
	return s
}

func (s *subscriber) reconcile(t *testing.T, subscribe func(context.Context) error) {
	t.Helper()
	ctx, current := s.resource.Begin(t.Context())
	defer current.End()
	if err := subscribe(ctx); err != nil {
		t.Fatal(err)
	}
}

// check compares the number of enqueues since the last check.
func (s *subscriber) check(t *testing.T, what string, want int32) {
	t.Helper()
	if got := s.enqueued.Swap(0); got != want {
		t.Errorf("%s: want %d enqueues, got %d", what, want, got)
	}
}

func watchNothing(context.Context) error { return nil }

type fakeInformers struct {
	cache.Informers

	informer *fakeInformer
}

func (f fakeInformers) GetInformer(context.Context, client.Object, ...cache.InformerGetOption) (cache.Informer, error) {
	return f.informer, nil
}

type fakeInformer struct {
	cache.Informer

	handlers []toolscache.ResourceEventHandler
}

func (f *fakeInformer) AddEventHandler(h toolscache.ResourceEventHandler) (toolscache.ResourceEventHandlerRegistration, error) {
	f.handlers = append(f.handlers, h)
	return nil, nil
}

type event func(toolscache.ResourceEventHandler)

func (f *fakeInformer) send(e event) {
	for _, h := range f.handlers {
		e(h)
	}
}

func created(obj any) event { return func(h toolscache.ResourceEventHandler) { h.OnAdd(obj, false) } }
func deleted(obj any) event { return func(h toolscache.ResourceEventHandler) { h.OnDelete(obj) } }

func updatedTo(uid types.UID, generation int64, resourceVersion string) event {
	after := pod("team-a", "app")
	after.UID = uid
	after.Generation = generation
	after.ResourceVersion = resourceVersion
	return func(h toolscache.ResourceEventHandler) { h.OnUpdate(pod("team-a", "app"), after) }
}

func pod(namespace, name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: "first", Generation: 1, ResourceVersion: "1"}}
}

func newHub() (*Hub, *fakeInformer) {
	informer := &fakeInformer{}
	return NewHub(fakeInformers{informer: informer}, scheme.Scheme), informer
}

var app = client.ObjectKey{Namespace: "team-a", Name: "app"}

func TestEachSubscriberHasItsOwnPredicate(t *testing.T) {
	cases := map[string]struct {
		event        event
		object, spec int32
	}{
		"Created":       {created(pod("team-a", "app")), 1, 1},
		"Deleted":       {deleted(pod("team-a", "app")), 1, 1},
		"SpecChanged":   {updatedTo("first", 2, "2"), 1, 1},
		"Recreated":     {updatedTo("second", 1, "2"), 1, 1},
		"StatusChanged": {updatedTo("first", 1, "2"), 1, 0},
		"Resync":        {updatedTo("first", 1, "1"), 0, 0},
	}
	for name, tc := range cases {
		for _, first := range []string{"Object", "Spec"} {
			t.Run(name+"/"+first+"First", func(t *testing.T) {
				hub, informer := newHub()
				object := newSubscriber()
				spec := newSubscriber()
				watchSpec := func(ctx context.Context) error { return hub.Spec(ctx, &corev1.Pod{}, app) }
				if first == "Spec" {
					spec.reconcile(t, watchSpec)
				}
				object.reconcile(t, func(ctx context.Context) error { return hub.Object(ctx, &corev1.Pod{}, app) })
				spec.reconcile(t, watchSpec)

				informer.send(tc.event)
				object.check(t, "Object", tc.object)
				spec.check(t, "Spec", tc.spec)
			})
		}
	}
}

func TestHubEnqueuesByKey(t *testing.T) {
	wholeNamespace := client.ObjectKey{Namespace: "team-a"}
	cases := map[string]struct {
		key   client.ObjectKey
		event event
		want  int32
	}{
		"SameName":              {app, created(pod("team-a", "app")), 1},
		"OtherName":             {app, created(pod("team-a", "other")), 0},
		"OtherNamespace":        {app, created(pod("team-b", "app")), 0},
		"MissedDeletion":        {app, deleted(toolscache.DeletedFinalStateUnknown{Key: "team-a/app"}), 1},
		"NoNameMatchesAny":      {wholeNamespace, created(pod("team-a", "other")), 1},
		"NoNameKeepsNamespaces": {wholeNamespace, created(pod("team-b", "other")), 0},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			hub, informer := newHub()
			s := newSubscriber()
			s.reconcile(t, func(ctx context.Context) error {
				return hub.Metadata(ctx, corev1.SchemeGroupVersion.WithKind("Pod"), tc.key)
			})
			informer.send(tc.event)
			s.check(t, "after the event", tc.want)
		})
	}
}

func TestSubscriptionEndsWhenNotRepeated(t *testing.T) {
	hub, informer := newHub()
	watchApp := func(ctx context.Context) error { return hub.Object(ctx, &corev1.Pod{}, app) }
	stays := newSubscriber()
	leaves := newSubscriber()
	stays.reconcile(t, watchApp)
	leaves.reconcile(t, watchApp)

	stays.reconcile(t, watchApp)
	leaves.reconcile(t, watchNothing)
	informer.send(deleted(pod("team-a", "app")))
	stays.check(t, "repeated", 1)
	leaves.check(t, "not repeated", 0)
}
