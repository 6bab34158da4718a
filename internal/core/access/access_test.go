package access

import (
	"context"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/test"
	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"
	authorizationv1 "k8s.io/api/authorization/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestReview(t *testing.T) {
	// The API server grants a link by the first word of its name.
	link := func(name string) Link { return Link{Verb: Use, Key: client.ObjectKey{Namespace: "other", Name: name}} }
	old := func(name string) Link {
		l := link(name)
		l.ForOldCredential = true
		return l
	}
	type summary struct {
		Asked                    []string
		Granted                  int
		Denied, OnlyOld, Errored bool
	}
	cases := map[string]struct {
		links, more []Link
		want        summary
	}{
		"OwnNamespace":           {links: []Link{{Verb: Use, Key: client.ObjectKey{Namespace: "shop", Name: "denied"}}}},
		"EachRightIsAskedOnce":   {links: []Link{old("granted"), link("granted")}, more: []Link{link("granted-2")}, want: summary{Asked: []string{"granted", "granted-2"}, Granted: 2}},
		"DenialHidesTheRest":     {links: []Link{link("denied"), link("granted")}, more: []Link{link("granted-2")}, want: summary{Asked: []string{"denied"}, Denied: true}},
		"LaterLinkIsDenied":      {links: []Link{link("granted")}, more: []Link{link("denied")}, want: summary{Asked: []string{"granted", "denied"}, Granted: 1, Denied: true}},
		"OldCredentialGoesOn":    {links: []Link{old("denied"), link("granted")}, want: summary{Asked: []string{"denied", "granted"}, Granted: 1, Denied: true, OnlyOld: true}},
		"OldAndCurrentAreDenied": {links: []Link{old("denied"), link("denied-2")}, want: summary{Asked: []string{"denied", "denied-2"}, Denied: true}},
		"FailureIsNoDenial":      {links: []Link{link("failing"), link("denied")}, want: summary{Asked: []string{"failing"}, Errored: true}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got summary
			server := &test.MockClient{MockCreate: func(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
				review, _ := obj.(*authorizationv1.SubjectAccessReview)
				name := review.Spec.ResourceAttributes.Name
				got.Asked = append(got.Asked, name)
				review.Status.Allowed = strings.HasPrefix(name, "granted")
				if name == "failing" {
					return errors.New("timeout")
				}
				return nil
			}}
			target := &Target{Links: tc.links, MoreLinks: func(context.Context) ([]Link, error) { return tc.more, nil }}
			review := NewReviewer(server, server).Review(t.Context(), "shop", target)

			got = summary{Asked: got.Asked, Granted: len(review.Granted), Denied: review.Denial != nil, OnlyOld: review.OnlyOldCredential, Errored: review.Err != nil}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("review (-want +got):\n%s", diff)
			}
		})
	}
}
