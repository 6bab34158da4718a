package access

import (
	"context"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/test"
	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
	authorizationv1 "k8s.io/api/authorization/v1"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestSharedGrants(t *testing.T) {
	const maxAge = 30 * time.Second
	type outcome struct{ Asked, Granted, Denied, Shared, Unconfirmed bool }
	type step struct {
		after time.Duration
		// server is what the API server would answer: denied, failing, or else granted.
		server, namespace, account string
		fresh, confirm             bool
		want                       outcome
	}
	var (
		granted = outcome{Asked: true, Granted: true}
		denied  = outcome{Asked: true, Denied: true}
		shared  = outcome{Granted: true, Shared: true}
	)
	// Each case begins with a grant.
	cases := map[string][]step{
		"SharedUntilTooOld":   {{after: maxAge, want: shared}, {after: time.Second, server: "denied", want: denied}},
		"NotAcrossNamespaces": {{namespace: "bank", server: "denied", want: denied}, {want: shared}},
		"NotAcrossAccounts":   {{account: "admin", server: "denied", want: denied}, {want: shared}},
		"DenialEndsSharing":   {{fresh: true, server: "denied", want: denied}, {server: "denied", want: denied}, {want: granted}},
		"FailureEndsSharing":  {{fresh: true, server: "failing", want: outcome{Asked: true}}, {server: "failing", want: outcome{Asked: true}}},
		"Confirmed":           {{confirm: true, want: outcome{Asked: true, Granted: true, Shared: true}}},
		"Withdrawn": {
			{confirm: true, server: "denied", want: outcome{Asked: true, Granted: true, Shared: true, Unconfirmed: true}},
			{server: "denied", want: denied},
		},
		"FailureConfirmsNothing": {{confirm: true, server: "failing", want: outcome{Asked: true, Granted: true, Shared: true, Unconfirmed: true}}},
	}
	for name, steps := range cases {
		t.Run(name, func(t *testing.T) {
			var current step
			var got outcome
			server := &test.MockClient{MockCreate: func(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
				got.Asked = true
				if current.server == "failing" {
					return errors.New("timeout")
				}
				review, _ := obj.(*authorizationv1.SubjectAccessReview)
				review.Status.Allowed = current.server != "denied"
				return nil
			}}
			clock := clocktesting.NewFakeClock(time.Now())
			reviewer := NewReviewer(server, server).WithClock(clock)
			for i, s := range append([]step{{want: granted}}, steps...) {
				current, got = s, outcome{}
				clock.Step(s.after)
				age := maxAge
				if s.fresh {
					age = 0
				}
				target := &Target{ServiceAccount: s.account, Links: []Link{{Verb: Use, Key: client.ObjectKey{Namespace: "other", Name: "db"}}}}
				review := reviewer.ReviewSharing(t.Context(), "team-"+s.namespace, target, age)
				got.Granted = len(review.Granted) > 0
				got.Denied = review.Denial != nil
				got.Shared = !review.SharedFrom.IsZero()
				if s.confirm {
					got.Unconfirmed = !reviewer.Confirm(t.Context(), &review)
				}
				if diff := cmp.Diff(s.want, got); diff != "" {
					t.Errorf("step %d (-want +got):\n%s", i, diff)
				}
			}
		})
	}
}

func TestLateGrantDoesNotUndoADenial(t *testing.T) {
	a, now := newLastAnswer(), time.Now()
	a.record(now, false)
	a.record(now.Add(-time.Second), true)
	if _, granted := a.get(); granted {
		t.Error("the earlier question's grant is shared")
	}
}
