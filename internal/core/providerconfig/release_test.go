package providerconfig

import (
	"context"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/test"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

func TestKeepFinalizer(t *testing.T) {
	cases := map[string]struct {
		use  secretUse
		keep bool
	}{
		"Unused":           {secretUse{}, false},
		"UnusedAndDeleted": {secretUse{deletedFor: time.Second}, false},
		"Used":             {secretUse{used: true}, true},
		"InGracePeriod":    {secretUse{used: true, deletedFor: 29 * time.Second}, true},
		"DeletedAlone":     {secretUse{used: true, deletedFor: 30 * time.Second}, false},
		"UsersDeletedToo":  {secretUse{used: true, usersDeleted: true, deletedFor: time.Hour}, true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := keepFinalizer(tc.use); got != tc.keep {
				t.Errorf("want %t, got %t", tc.keep, got)
			}
		})
	}
}

func TestGracePeriodFollowsTheClock(t *testing.T) {
	deletedAt := metav1.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	cases := map[string]struct {
		elapsed  time.Duration
		released bool
		requeue  time.Duration
	}{
		"Within": {elapsed: time.Second, requeue: pollInterval},
		"After":  {elapsed: time.Minute, released: true},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			released := false
			r := &releaser{
				clock: clocktesting.NewFakePassiveClock(deletedAt.Add(tc.elapsed)),
				client: &test.MockClient{
					MockList: test.NewMockListFn(nil),
					MockGet: test.NewMockGetFn(nil, func(secret client.Object) error {
						secret.SetFinalizers([]string{v1alpha1.FinalizerCredentials})
						secret.SetDeletionTimestamp(&deletedAt)
						return nil
					}),
					MockPatch: test.NewMockPatchFn(nil, func(client.Object) error {
						released = true
						return nil
					}),
				},
				direct: DirectUsers{Find: func(context.Context, client.Reader, client.ObjectKey) (bool, bool, error) {
					return true, false, nil
				}},
			}
			result, err := r.Reconcile(t.Context(), reconcile.Request{})
			if err != nil || released != tc.released || result.RequeueAfter != tc.requeue {
				t.Errorf("want released %t and a requeue after %s; got %t, %s, %v", tc.released, tc.requeue, released, result.RequeueAfter, err)
			}
		})
	}
}
