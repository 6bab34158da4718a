package watch

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
)

var pods = Scope{Resource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: "team-a"}

// newScoped returns a Scoped for an empty cluster, and the source of its events.
func newScoped(t *testing.T) (*Scoped, *kwatch.RaceFreeFakeWatcher) {
	t.Helper()
	events := kwatch.NewRaceFreeFake()
	client := fake.NewSimpleMetadataClient(fake.NewTestScheme())
	client.PrependWatchReactor("*", clienttesting.DefaultWatchReactor(events, nil))
	return NewScoped(client, t.Context().Done()), events
}

func watchPods(s *Scoped, nameOrLabel string) func(context.Context) error {
	return func(ctx context.Context) error {
		s.Expect(ctx, pods, nameOrLabel)
		s.Start(ctx, pods)
		return nil
	}
}

func labelled(team, resourceVersion string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		Namespace: "team-a", Name: "app", ResourceVersion: resourceVersion, Labels: map[string]string{"team": team},
	}}
}

// The pod is created with the label team=a, relabelled team=b, and deleted.
func TestScopedEnqueuesByNameOrLabel(t *testing.T) {
	cases := map[string]struct {
		filter                       string
		created, relabelled, deleted bool
	}{
		"Name":       {"app", true, true, true},
		"Anything":   {Anything, true, true, true},
		"OldLabel":   {"team=a", true, true, false},
		"NewLabel":   {"team=b", false, true, true},
		"OtherName":  {"other", false, false, false},
		"OtherLabel": {"team=c", false, false, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				scoped, events := newScoped(t)
				s := newSubscriber()
				check := func(what string, want bool) {
					t.Helper()
					synctest.Wait()
					if got := s.enqueued.Swap(0) > 0; got != want {
						t.Errorf("%s: want enqueued %t, got %t", what, want, got)
					}
				}
				s.reconcile(t, watchPods(scoped, tc.filter))
				// The wait for the first list polls, so this advances synctest's fake clock.
				time.Sleep(time.Second)
				check("first list", true)
				events.Add(labelled("a", "1"))
				check("created", tc.created)
				events.Modify(labelled("b", "2"))
				check("relabelled", tc.relabelled)
				events.Delete(labelled("b", "3"))
				check("deleted", tc.deleted)
			})
		})
	}
}

func TestScopedStopsWithItsLastSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		scoped, events := newScoped(t)
		subscribers := []*subscriber{newSubscriber(), newSubscriber()}
		for _, s := range subscribers {
			s.reconcile(t, watchPods(scoped, "app"))
		}
		for _, s := range subscribers {
			synctest.Wait()
			if events.IsStopped() {
				t.Fatal("the watch stopped while it had a subscriber")
			}
			s.reconcile(t, watchNothing)
		}
		synctest.Wait()
		if !events.IsStopped() {
			t.Error("the watch still runs with no subscriber")
		}
	})
}
